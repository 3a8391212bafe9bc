package linalg_test

import (
	"fmt"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

var transposes = []blas.Transpose{linalg.NoTrans, linalg.Trans, linalg.ConjTrans}

// dense is the serial model of a matrix of any type.
type dense struct {
	rows, cols int
	data       []complex128
}

func fill(rows, cols int, at func(i, j int) complex128) dense {
	m := dense{rows, cols, make([]complex128, rows*cols)}
	for n := range m.data {
		m.data[n] = at(n/cols, n%cols)
	}
	return m
}

func identity(n int) dense {
	m := fill(n, n, func(int, int) complex128 { return 0 })
	for i := range n {
		m.set(i, i, 1)
	}
	return m
}

// whole returns a matrix of small whole numbers, whose products are exact.
func whole[T linalg.Float](rng *rand.Rand, rows, cols int) dense {
	return dense{rows, cols, convert[complex128](gatest.Values[T](rng, rows*cols))}
}

// random returns a matrix of values that T holds exactly.
func random[T linalg.Float](rng *rand.Rand, rows, cols int) dense {
	m := fill(rows, cols, func(int, int) complex128 { return complex(rng.NormFloat64(), rng.NormFloat64()) })
	return dense{rows, cols, convert[complex128](convert[T](m.data))}
}

// definite returns a positive definite matrix that T holds exactly.
func definite[T linalg.Float](rng *rand.Rand, n int) dense {
	m := whole[T](rng, n, n)
	return m.times(m.op(linalg.ConjTrans)).plus(1, identity(n))
}

func (m dense) at(i, j int) complex128     { return m.data[i*m.cols+j] }
func (m dense) set(i, j int, v complex128) { m.data[i*m.cols+j] = v }

// withUpper returns a copy that has v above the diagonal.
func (m dense) withUpper(v complex128) dense {
	return fill(m.rows, m.cols, func(i, j int) complex128 {
		if j > i {
			return v
		}
		return m.at(i, j)
	})
}

func (m dense) op(trans blas.Transpose) dense {
	switch trans {
	case linalg.Trans:
		return fill(m.cols, m.rows, func(i, j int) complex128 { return m.at(j, i) })
	case linalg.ConjTrans:
		return fill(m.cols, m.rows, func(i, j int) complex128 { return cmplx.Conj(m.at(j, i)) })
	}
	return m
}

func (m dense) times(b dense) dense {
	c := dense{m.rows, b.cols, make([]complex128, m.rows*b.cols)}
	for n, x := range m.data {
		row := c.data[n/m.cols*c.cols:]
		for j, y := range b.data[n%m.cols*b.cols:][:b.cols] {
			row[j] += x * y
		}
	}
	return c
}

func (m dense) scaled(scale complex128) dense {
	return fill(m.rows, m.cols, func(i, j int) complex128 { return scale * m.at(i, j) })
}

func (m dense) plus(scale complex128, b dense) dense {
	return fill(m.rows, m.cols, func(i, j int) complex128 { return m.at(i, j) + scale*b.at(i, j) })
}

// norm is the largest sum of magnitudes in a row.
func (m dense) norm() (most float64) {
	for i := range m.rows {
		var sum float64
		for j := range m.cols {
			sum += cmplx.Abs(m.at(i, j))
		}
		most = max(most, sum)
	}
	return most
}

// convert drops imaginary parts if U has none.
func convert[U, T linalg.Float](values []T) []U {
	result := make([]U, len(values))
	for i := range values {
		var z complex128
		switch v := any(&values[i]).(type) {
		case *float32:
			z = complex(float64(*v), 0)
		case *float64:
			z = complex(*v, 0)
		case *complex64:
			z = complex128(*v)
		case *complex128:
			z = *v
		}
		switch v := any(&result[i]).(type) {
		case *float32:
			*v = float32(real(z))
		case *float64:
			*v = real(z)
		case *complex64:
			*v = complex64(z)
		case *complex128:
			*v = z
		}
	}
	return result
}

func epsilon[T linalg.Float]() float64 {
	if convert[complex128](convert[T]([]float64{1 + 0x1p-30}))[0] == 1 {
		return 0x1p-23
	}
	return 0x1p-52
}

// trial is one rank's view of a random test. All ranks draw the same values.
type trial struct {
	*jobtest.Rank
	rt     *armci.Runtime
	rng    *rand.Rand
	checks []func()
}

func newTrial(r *jobtest.Rank) *trial {
	return &trial{Rank: r, rt: r.Runtime(), rng: gatest.Rand(r.Size())}
}

// each runs a body on some ranks under every mix.
func each(t *testing.T, ranks int, body func(*trial)) {
	jobtest.Each(t, ranks, func(r *jobtest.Rank) {
		x := newTrial(r)
		body(x)
		x.finish()
	})
}

// everywhere runs rounds of the bodies on 1 to 7 ranks. The default run gives large jobs one mix.
func everywhere(t *testing.T, rounds int, bodies ...func(*trial)) {
	if jobtest.Heavy() {
		rounds *= 20
	}
	for ranks := 1; ranks <= 7; ranks++ {
		for n, mix := range jobtest.Mixes(ranks) {
			if ranks > 3 && n != ranks%3 && !jobtest.Heavy() {
				continue
			}
			t.Run(fmt.Sprint(ranks, mix), func(t *testing.T) {
				jobtest.Run(t, ranks, func(r *jobtest.Rank) {
					x := newTrial(r)
					if x.rng = gatest.Rand(10*ranks + n); ranks == 6 { // two groups at once, in reverse order
						var err error
						x.rt, err = x.rt.Split(min(r.Rank(), 2)/2, -r.Rank())
						r.NoError(err)
					}
					for _, body := range slices.Repeat(bodies, rounds) {
						body(x)
						x.finish()
					}
				}, mix.Options()...)
			})
		}
	}
}

// length draws a length that is sometimes 0 or 1.
func (x *trial) length(most int) int {
	if x.rng.IntN(8) == 0 {
		return x.rng.IntN(2)
	}
	return 1 + x.rng.IntN(most)
}

func (x *trial) transpose() blas.Transpose { return transposes[x.rng.IntN(3)] }

func (x *trial) finish() {
	for _, check := range x.checks {
		check()
	}
	x.checks = nil
}

// plain makes an array that holds a matrix.
func plain[T linalg.Float](x *trial, m dense, options ...ga.Option) *ga.Array[T] {
	model := gatest.Model[T]{Shape: []int{m.rows, m.cols}, Data: convert[T](m.data)}
	return model.Distribute(x.Rank, x.rt, options...)
}

// spread puts a matrix in an array of a random layout, or in a patch of one. At the end of the
// trial the elements around the patch must be as they were.
func spread[T linalg.Float](x *trial, m dense) *ga.Array[T] {
	box, shape := gatest.Whole([]int{m.rows, m.cols}), []int{m.rows, m.cols}
	isPatch := x.rng.IntN(2) == 0
	for axis := 0; axis < 2 && isPatch; axis++ {
		box.Lo[axis] = x.rng.IntN(9)
		box.Hi[axis] += box.Lo[axis]
		shape[axis] = box.Hi[axis] + x.rng.IntN(9)
	}
	model := gatest.NewModel[T](x.rng, shape)
	model.Put(box, convert[T](m.data))
	layout := gatest.Layout(x.rng, shape, x.rt.Size())
	if x.rng.IntN(6) == 0 {
		layout = []ga.Option{ga.Mirrored(), gatest.Cut(x.rng, shape)}[:1+x.rng.IntN(2)]
	}
	a := model.Distribute(x.Rank, x.rt, layout...)
	x.checks = append(x.checks, func() {
		if isPatch {
			model.Put(box, make([]T, box.Len()))
			x.NoError(a.Patch(box).Fill(0))
			model.Check(x.Rank, a, "around the patch")
		}
		x.NoError(a.Destroy())
	})
	if isPatch {
		return a.Patch(box)
	}
	return a
}

// contents reads a matrix with no synchronisation before, since the call under test must end with one.
func contents[T linalg.Float](x *trial, a *ga.Array[T]) dense {
	values := make([]T, a.Bounds().Len())
	x.NoError(a.Get(a.Bounds(), values))
	x.NoError(x.rt.Barrier())
	return dense{a.Shape()[0], append(a.Shape(), 1)[1], convert[complex128](values)}
}

func (x *trial) same(want, got dense, context ...any) {
	if !slices.Equal(want.data, got.data) {
		x.Equal(want, got, context...)
	}
}

// isProduct asserts that a*b is c, within the rounding of a stable algorithm.
func isProduct[T linalg.Float](x *trial, a, b, c dense, context string) {
	limit := 4 * float64(a.cols+1) * epsilon[T]() * a.norm() * b.norm()
	x.LessOrEqual(a.times(b).plus(-1, c).norm(), limit, "%s of order %d in %T", context, a.rows, *new(T))
}
