package conformance

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
)

// The values are small whole numbers, so that every result here is exact in every type.

func allTrials[T ga.Number](s *mathSetting) mathTrial[T] {
	t := mathTrial[T]{s}
	t.arithmetic()
	t.functions()
	t.reductions()
	t.copies()
	t.transposes()
	t.diagonals()
	t.scans()
	t.packing()
	return t
}

func (t mathTrial[T]) arithmetic() {
	c := t.make(t.shape...)
	a, b := t.makeLike(c), t.makeLike(c)
	x, y, alpha, beta := a.values(), b.values(), t.scalar(), t.scalar()
	var want T
	for i := range x {
		want += x[i] * y[i]
	}
	got, err := ga.Dot(a.Array, b.Array)
	t.NoError(err)
	t.True(want == got, "%s: Dot is %v, not %v", t.name, got, want)
	t.expect("Add", ga.Add(c.Array, alpha, a.Array, beta, b.Array), c, func(i int) T { return alpha*x[i] + beta*y[i] })
	x, y = c.values(), b.values()
	t.expect("Add in place", ga.Add(c.Array, 1, c.Array, beta, b.Array), c, func(i int) T { return x[i] + beta*y[i] })
	t.destroy(a, b, c)
}

func (t mathTrial[T]) functions() {
	c := t.make(t.shape...)
	a, b := t.makeLike(c), t.makeLike(c)
	x, y, alpha := a.values(), b.values(), t.scalar()
	t.expect("ElemMultiply", ga.ElemMultiply(c.Array, a.Array, b.Array), c, func(i int) T { return x[i] * y[i] })
	x = c.values()
	t.expect("Scale", ga.Scale(c.Array, alpha), c, func(i int) T { return alpha * x[i] })
	t.expect("AddConstant", ga.AddConstant(c.Array, 3), c, func(i int) T { return alpha*x[i] + 3 })

	x, y, z := a.values(), b.values(), c.values()
	err := ga.Apply(c.Array, func(out []T, in [][]T) error {
		for i := range out {
			out[i] += in[0][i] - 2*in[1][i] + in[2][i]
		}
		return nil
	}, a.Array, b.Array, c.Array)
	t.expect("Apply", err, c, func(i int) T { return 2*z[i] + x[i] - 2*y[i] })

	other := newSubject[int32](t.mathSetting, t.shape)
	ints, convert := other.values(), func(n int32) T { return gatest.Narrow[T](complex(float64(n), 1)) }
	t.expect("Map", ga.Map(c.Array, convert, other.Array), c, func(i int) T { return convert(ints[i]) })
	t.NoError(other.whole.Destroy())

	x = a.values()
	t.expect("Abs", ga.Abs(c.Array, a.Array), c, func(i int) T { return gatest.Narrow[T](complex(cmplx.Abs(gatest.Widen(x[i])), 0)) })
	number := func(i int) T { return gatest.Narrow[T](complex(float64(i), 0)) }
	t.expect("Enumerate", ga.Enumerate(a.Array, 7, alpha), a, func(i int) T { return 7 + alpha*number(i) })
	divisors := t.make(t.shape...)
	powers := &gatest.Model[T]{Shape: t.shape, Data: make([]T, len(x))}
	for i := range powers.Data {
		powers.Data[i] = []T{1, -2, 4}[t.rng.IntN(3)]
	}
	err = ga.Generate(divisors.Array, func(index []int) T { return *powers.At(index...) })
	t.expect("Generate", err, divisors, func(i int) T { return powers.Data[i] })
	x = a.values()
	t.expect("ElemDivide", ga.ElemDivide(c.Array, a.Array, divisors.Array), c, func(i int) T { return x[i] / powers.Data[i] })

	alone, err := ga.New[T](t.rt, []int{len(x)}, ga.Restrict(0))
	t.NoError(err)
	t.NoError(ga.Randomize(alone, 5))
	x = gatest.Contents(t.Rank, alone)
	t.expect("Randomize", ga.Randomize(c.Array, 5), c, func(i int) T { return x[i] })
	t.NoError(alone.Destroy())
	t.destroy(a, b, c, divisors)
}

func (t mathTrial[T]) reductions() {
	a := t.make(t.shape...)
	b := t.makeLike(a)
	var sum, inner complex128
	var sumAbs, maxAbs, squares float64
	y := b.values()
	for i, v := range a.values() {
		x := gatest.Widen(v)
		sum, inner = sum+x, inner+cmplx.Conj(x)*gatest.Widen(y[i])
		sumAbs, maxAbs, squares = sumAbs+cmplx.Abs(x), max(maxAbs, cmplx.Abs(x)), squares+real(cmplx.Conj(x)*x)
	}
	exactly := func(got T, err error) complex128 { t.NoError(err); return gatest.Widen(got) }
	t.Equal(sum, exactly(ga.Sum(a.Array)), t.name)
	t.Equal(inner, exactly(ga.DotConj(a.Array, b.Array)), t.name)
	nearly := func(got float64, err error) float64 { t.NoError(err); return got }
	t.InDelta(sumAbs, nearly(ga.SumAbs(a.Array)), 1e-9, t.name)
	t.InDelta(maxAbs, nearly(ga.MaxAbs(a.Array)), 1e-14, t.name)
	t.InDelta(math.Sqrt(squares), nearly(ga.FrobeniusNorm(a.Array)), 1e-12, t.name)
	t.destroy(a, b)
}

func (t mathTrial[T]) copies() {
	a := t.make(t.shape...)
	b := t.makeLike(a)
	x := b.values()
	t.expect("Copy", ga.Copy(a.Array, b.Array), a, func(i int) T { return x[i] })

	shape := []int{1, 1, 1}[t.rng.IntN(3):]
	for factor, n := 2, len(x); n > 1; factor++ {
		for ; n%factor == 0; n /= factor {
			shape[t.rng.IntN(len(shape))] *= factor
		}
	}
	c := t.make(shape...)
	t.expect("Reshape", ga.Reshape(c.Array, a.Array), c, func(i int) T { return x[i] })
	d := t.alias(c, shape)
	t.expect("Reshape within an array", ga.Reshape(d.Array, c.Array), d, func(i int) T { return x[i] })
	t.destroy(a, b, c)
}

func (t mathTrial[T]) transposes() {
	rows, cols := t.matrix[0], t.matrix[1]
	a, b := t.make(rows, cols), t.make(cols, rows)
	x := b.values()
	t.expect("Transpose", ga.Transpose(a.Array, b.Array), a, func(i int) T { return x[i%cols*rows+i/cols] })
	n := min(rows, cols)
	c, d := t.alias(b, []int{n, n}), t.alias(b, []int{n, n})
	x = d.values()
	t.expect("Transpose within an array", ga.Transpose(c.Array, d.Array), c, func(i int) T { return x[i%n*n+i/n] })
	t.destroy(a, b)
}

func (t mathTrial[T]) diagonals() {
	rows, cols := t.matrix[0], t.matrix[1]
	a, u, v, d := t.make(rows, cols), t.make(rows), t.make(cols), t.make(min(rows, cols))
	x, left, right := a.values(), u.values(), v.values()
	t.expect("ScaleRows", ga.ScaleRows(a.Array, u.Array), a, func(i int) T { return left[i/cols] * x[i] })
	t.expect("ScaleColumns", ga.ScaleColumns(a.Array, v.Array), a, func(i int) T { return left[i/cols] * x[i] * right[i%cols] })
	x = a.values()
	diagonal := d.values()
	on := func(f func(k int) T) func(int) T {
		return func(i int) T {
			if i/cols == i%cols {
				return f(i / cols)
			}
			return x[i]
		}
	}
	t.expect("AddDiagonal", ga.AddDiagonal(a.Array, d.Array), a, on(func(k int) T { return x[k*cols+k] + diagonal[k] }))
	t.expect("SetDiagonal", ga.SetDiagonal(a.Array, d.Array), a, on(func(k int) T { return diagonal[k] }))
	t.expect("ShiftDiagonal", ga.ShiftDiagonal(a.Array, 9), a, on(func(k int) T { return diagonal[k] + 9 }))
	t.expect("GetDiagonal", ga.GetDiagonal(d.Array, a.Array), d, func(k int) T { return diagonal[k] + 9 })
	t.expect("FillDiagonal", ga.FillDiagonal(a.Array, 2), a, on(func(int) T { return 2 }))
	t.destroy(a, u, v, d)
}

// mask returns marks that are sparse enough for some ranks to have none.
func (t mathTrial[T]) mask() (*subject[int32], []int32) {
	m := newSubject[int32](t.mathSetting, t.shape)
	marks := &gatest.Model[int32]{Shape: t.shape, Data: make([]int32, m.box.Len())}
	for range t.rng.IntN(1 + len(marks.Data)>>t.rng.IntN(6)) {
		marks.Data[t.rng.IntN(len(marks.Data))] = -3
	}
	t.NoError(ga.Generate(m.Array, func(index []int) int32 { return *marks.At(index...) }))
	return m, marks.Data
}

func (t mathTrial[T]) scans() {
	a, b := t.make(t.shape...), t.make(t.shape...)
	mask, marks := t.mask()
	x := b.values()
	sums, firsts, all := slices.Clone(x), slices.Clone(x), slices.Clone(x)
	for i := 1; i < len(x); i++ {
		if all[i] += all[i-1]; marks[i] == 0 {
			sums[i], firsts[i] = sums[i-1]+x[i], firsts[i-1]
		}
	}
	t.expect("ScanAdd", ga.ScanAdd(a.Array, b.Array, mask.Array), a, func(i int) T { return sums[i] })
	t.expect("ScanAddExclusive", ga.ScanAddExclusive(a.Array, b.Array, mask.Array), a, func(i int) T { return sums[i] - x[i] })
	t.expect("ScanCopy", ga.ScanCopy(a.Array, b.Array, mask.Array), a, func(i int) T { return firsts[i] })
	t.expect("ScanAdd in place", ga.ScanAdd(b.Array, b.Array, nil), b, func(i int) T { return all[i] })
	t.NoError(mask.whole.Destroy())
	t.destroy(a, b)
}

func (t mathTrial[T]) packing() {
	a, b := t.make(t.shape...), t.make(t.shape...)
	mask, marks := t.mask()
	x, spread := a.values(), b.values()
	var chosen []T
	for i, mark := range marks {
		if mark != 0 {
			chosen, spread[i] = append(chosen, x[i]), x[i]
		}
	}
	packed := t.make(len(chosen) + 1)
	want := append(chosen, packed.values()[len(chosen)])
	n, err := ga.Pack(packed.Array, a.Array, mask.Array)
	t.expect("Pack", err, packed, func(i int) T { return want[i] })
	t.Equal(len(chosen), n, t.name)
	n, err = ga.Unpack(b.Array, packed.Array, mask.Array)
	t.expect("Unpack", err, b, func(i int) T { return spread[i] })
	t.Equal(len(chosen), n, t.name)
	t.NoError(mask.whole.Destroy())
	t.destroy(a, b, packed)
}

func orderedTrials[T ga.Ordered](t mathTrial[T]) mathTrial[T] {
	c := t.make(t.shape...)
	a, b := t.makeLike(c), t.makeLike(c)
	x, y := a.values(), b.values()
	t.expect("ElemMin", ga.ElemMin(c.Array, a.Array, b.Array), c, func(i int) T { return min(x[i], y[i]) })
	x, y = a.values(), b.values()
	t.expect("ElemMax", ga.ElemMax(c.Array, a.Array, b.Array), c, func(i int) T { return max(x[i], y[i]) })
	x = a.values()
	first := func(want, got T, index []int, err error) {
		t.NoError(err)
		t.Equal(want, got, t.name)
		model := gatest.Model[T]{Shape: a.Shape(), Data: x}
		t.Same(&x[slices.Index(x, want)], model.At(index...), "%s: index %v", t.name, index)
	}
	got, index, err := ga.Min(a.Array)
	first(slices.Min(x), got, index, err)
	got, index, err = ga.Max(a.Array)
	first(slices.Max(x), got, index, err)
	t.destroy(a, b, c)
	return t
}

func inexactTrials[T ga.Inexact](t mathTrial[T]) {
	n := t.matrix[0]
	a := t.make(n, n)
	x := a.values()
	t.expect("Symmetrize", ga.Symmetrize(a.Array), a, func(i int) T { return (x[i] + x[i%n*n+i/n]) / 2 })
	t.expect("AddConstant", ga.AddConstant(a.Array, 8), a, func(i int) T { return (x[i]+x[i%n*n+i/n])/2 + 8 })
	x = a.values()
	t.expect("Reciprocal", ga.Reciprocal(a.Array, a.Array), a, func(i int) T { return 1 / x[i] })
	t.destroy(a)
}
