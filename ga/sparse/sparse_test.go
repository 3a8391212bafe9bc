package sparse_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/sparse"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func TestAgainstDenseModel(t *testing.T) {
	count := 2
	if jobtest.Heavy() {
		count = 30
	}
	programs := []func(trial){program[int32], program[int64], program[float32], program[float64], program[complex64], program[complex128]}
	for ranks := 1; ranks <= 7; ranks++ {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			jobtest.Each(t, ranks, func(r *jobtest.Rank) {
				for seed := ranks * count; seed < (ranks+1)*count; seed++ {
					rt := r.Runtime()
					programs[seed%len(programs)](trial{r, rt, gatest.Rand(seed), seed})
					r.NoError(rt.Close())
				}
			})
		})
	}
}

type trial struct {
	*jobtest.Rank
	rt   *armci.Runtime
	rng  *rand.Rand
	seed int
}

// length is as likely to leave ranks without rows as to make long runs of columns.
func (t trial) length() int { return t.rng.IntN([]int{5, 100, 100}[t.rng.IntN(3)]) }

// random makes a matrix whose entries, some for the same place, come from any rank.
func random[T ga.Number](t trial, rows, cols int) (*sparse.Matrix[T], *gatest.Model[T]) {
	b, model := sparse.NewBuilder[T](t.rt, rows, cols), &gatest.Model[T]{Shape: []int{rows, cols}, Data: make([]T, rows*cols)}
	for _, value := range gatest.Values[T](t.rng, rows*cols>>t.rng.IntN(6)) {
		i, j := t.rng.IntN(rows), t.rng.IntN(cols)
		if j > cols/2 && j%9 != 0 {
			continue // so that there are single columns too
		}
		if *model.At(i, j) += value; t.rng.IntN(t.Size()) == t.rt.Rank() {
			b.Add(i, j, value)
		}
	}
	m, err := b.Assemble()
	t.NoError(err)
	return m, model
}

func dense[T ga.Number](t trial, shape ...int) (*ga.Array[T], *gatest.Model[T]) {
	model := gatest.NewModel[T](t.rng, shape)
	switch {
	case slices.Contains(shape, 0):
		return model.Distribute(t.Rank, t.rt), model
	case t.rng.IntN(5) == 0:
		return model.Distribute(t.Rank, t.rt, ga.Mirrored()), model
	case t.rng.IntN(3) == 0:
		box := gatest.Whole(shape)
		box.Lo[0], box.Hi[0] = 2, shape[0]+2
		outer, values := gatest.New[T](t.Rank, t.rt, t.rng, box.Hi)
		model.Data = values.Get(box)
		return outer.Patch(box), model
	}
	return gatest.New[T](t.Rank, t.rt, t.rng, shape)
}

func times[T ga.Number](a, b []T, rows, inner, cols int) []T {
	c := make([]T, rows*cols)
	for i := range c {
		for k := range inner {
			c[i] += a[i/cols*inner+k] * b[k*cols+i%cols]
		}
	}
	return c
}

func holds[T ga.Number](t trial, what string, a *ga.Array[T], want []T) {
	if got := gatest.Contents(t.Rank, a); !slices.Equal(want, got) {
		t.Equal(want, got, "seed %d: %s", t.seed, what)
	}
}

// equals compares a box of a matrix, which it reads by itself, with the model.
func equals[T ga.Number](t trial, what string, m *sparse.Matrix[T], model *gatest.Model[T], box ga.Box) {
	entries, err := m.Entries(box)
	t.NoError(err)
	got, last := make([]T, box.Len()), -1
	for _, e := range entries {
		at := (e.Row-box.Lo[0])*box.Shape()[1] + e.Col - box.Lo[1]
		t.True(at > last, "the entries ascend")
		got[at], last = e.Value, at
	}
	if want := model.Get(box); !slices.Equal(want, got) {
		t.Equal(want, got, "seed %d: %s", t.seed, what)
	}
}

func program[T ga.Number](t trial) {
	rows, cols, n := t.length(), t.length(), 1+t.rng.IntN(20)
	m, model := random[T](t, rows, cols)
	whole := gatest.Whole(model.Shape)
	equals(t, "Entries", m, model, gatest.Box(t.rng, model.Shape))

	x, xs := dense[T](t, cols)
	y, _ := dense[T](t, rows)
	t.NoError(sparse.Multiply(y, m, x))
	ys := times(model.Data, xs.Data, rows, cols, 1)
	holds(t, "Multiply by a vector", y, ys)
	left, lefts := dense[T](t, rows)
	z, _ := dense[T](t, cols)
	t.NoError(sparse.MultiplyLeft(z, left, m))
	holds(t, "MultiplyLeft by a vector", z, times(lefts.Data, model.Data, 1, rows, cols))

	b, bs := dense[T](t, cols, n)
	c, _ := dense[T](t, rows, n)
	t.NoError(sparse.Multiply(c, m, b))
	holds(t, "Multiply", c, times(model.Data, bs.Data, rows, cols, n))
	b, bs = dense[T](t, n, rows)
	c, _ = dense[T](t, n, cols)
	t.NoError(sparse.MultiplyLeft(c, b, m))
	holds(t, "MultiplyLeft", c, times(bs.Data, model.Data, n, rows, cols))

	other, others := random[T](t, cols, n)
	product, err := sparse.Product(m, other)
	t.NoError(err)
	want := &gatest.Model[T]{Shape: []int{rows, n}, Data: times(model.Data, others.Data, rows, cols, n)}
	equals(t, "Product", product, want, gatest.Whole(want.Shape))
	transposed, err := sparse.Transpose(m)
	t.NoError(err)
	want = &gatest.Model[T]{Shape: []int{cols, rows}, Data: make([]T, rows*cols)}
	for i, value := range model.Data {
		*want.At(i%cols, i/cols) = value
	}
	equals(t, "Transpose", transposed, want, gatest.Whole(want.Shape))

	twin, err := m.Duplicate()
	t.NoError(err)
	t.NoError(sparse.ScaleRows(twin, left))
	t.NoError(sparse.ScaleColumns(twin, x))
	t.NoError(sparse.ShiftDiagonal(twin, 5))
	t.NoError(sparse.Scale(twin, 3))
	t.NoError(sparse.ShiftDiagonal(twin, 1))
	want = &gatest.Model[T]{Shape: model.Shape, Data: make([]T, rows*cols)}
	diagonal := make([]T, min(rows, cols))
	for i, value := range model.Data {
		if want.Data[i] = 3 * lefts.Data[i/cols] * value * xs.Data[i%cols]; i/cols == i%cols {
			want.Data[i] += 16
			diagonal[i/cols] = want.Data[i]
		}
	}
	equals(t, "scaling and shifting", twin, want, whole)
	d, _ := dense[T](t, len(diagonal))
	t.NoError(sparse.GetDiagonal(d, twin))
	holds(t, "GetDiagonal", d, diagonal)

	full, _ := dense[T](t, rows, cols)
	t.NoError(sparse.ToDense(full, m))
	holds(t, "ToDense", full, model.Data)
	back, err := sparse.FromDense(full)
	t.NoError(err)
	equals(t, "FromDense", back, model, whole)
	t.Equal(len(slices.DeleteFunc(slices.Clone(model.Data), func(v T) bool { return v == 0 })), back.Len())
	t.NoError(m.Destroy())
}

func TestProductsInSeveralPanels(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		const n, vectors = 200, 1500
		rt := r.Runtime()
		b := sparse.NewBuilder[complex128](rt, n, n)
		for i := r.Rank(); i < n; i += r.Size() {
			b.Add(i, n-1-i, 2)
		}
		m, err := b.Assemble()
		r.NoError(err)
		scope := ga.NewScope(rt)
		tall, wide := []int{n, vectors}, []int{vectors, n}
		x, y := ga.Temp[complex128](scope, tall), ga.Temp[complex128](scope, tall)
		u, v := ga.Temp[complex128](scope, wide), ga.Temp[complex128](scope, wide)
		scope.Keep(ga.Randomize(x, 1))
		scope.Keep(sparse.Multiply(y, m, x))
		scope.Keep(ga.Transpose(u, y))
		scope.Keep(sparse.MultiplyLeft(v, u, m))
		scope.Keep(ga.Transpose(y, v))
		scope.Keep(ga.Add(y, 1, y, -4, x))
		worst, err := ga.MaxAbs(y)
		r.NoError(err)
		r.Zero(worst, "reversing twice gives back the rows")
		r.NoError(scope.Close())
	})
}

func TestErrorsReachAllRanks(t *testing.T) {
	jobtest.Each(t, 3, func(r *jobtest.Rank) {
		rt, odd := r.Runtime(), r.Rank()%2
		second := func(_ any, err error) error { return err }
		r.ErrorIs(second(sparse.NewBuilder[int32](rt, -1, 3).Assemble()), comm.ErrArgument)
		r.ErrorIs(second(sparse.NewBuilder[int32](rt, 1<<55, 3).Assemble()), comm.ErrNoMemory)
		r.ErrorIs(second(sparse.NewBuilder[int32](rt, 3+odd, 3).Assemble()), comm.ErrMismatch)
		b := sparse.NewBuilder[int32](rt, 4, 4)
		b.Add(3+odd, 0, 1)
		r.ErrorContains(second(b.Assemble()), "entry [4 0] in shape [4 4]")

		trial := trial{r, rt, gatest.Rand(1), 1}
		m, model := random[int32](trial, 6, 6)
		narrow, _ := random[int32](trial, 5, 2)
		x, _ := dense[int32](trial, 6)
		y, _ := dense[int32](trial, 6)
		short, _ := dense[int32](trial, 5)
		r.ErrorContains(sparse.Multiply(x, m, x), "overlaps")
		r.ErrorContains(sparse.Multiply(y, m, []*ga.Array[int32]{x, short}[odd]), "needs [6]")
		r.ErrorIs(sparse.MultiplyLeft(y, nil, m), comm.ErrArgument)
		r.ErrorIs(sparse.ScaleRows(m, []*ga.Array[int32]{x, y}[odd]), comm.ErrMismatch)
		r.ErrorIs(sparse.ShiftDiagonal(m, int32(odd)), comm.ErrMismatch)
		r.ErrorIs(sparse.ToDense(x, m), comm.ErrArgument)
		r.ErrorIs(sparse.WriteMatrixMarket(nil, m), comm.ErrArgument)
		r.ErrorIs(second(sparse.FromDense(x)), comm.ErrArgument)
		r.ErrorContains(second(sparse.FromDense[int32](nil)), "the array is nil")
		r.ErrorContains(second(sparse.NewBuilder[int32](nil, 1, 1).Assemble()), "the runtime is nil")
		r.ErrorIs(second(sparse.Product(m, narrow)), comm.ErrArgument)
		r.ErrorIs(second(m.Entries(gatest.Whole([]int{6, 7}))), comm.ErrRange)
		r.ErrorIs(second(m.Entries(gatest.Whole([]int{6}))), comm.ErrArgument)
		equals(trial, "a refused call changes nothing", m, model, gatest.Whole(model.Shape))

		r.NoError(m.Destroy())
		r.ErrorIs(sparse.Multiply(y, m, x), comm.ErrFreed)
		r.ErrorIs(second(m.Entries(gatest.Whole(model.Shape))), comm.ErrFreed)
		r.ErrorIs(m.Access(nil), comm.ErrFreed)
		r.ErrorIs(m.Destroy(), comm.ErrFreed)
	})
}

func TestFailedAssemblyLeaksNothing(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		rt := r.Runtime()
		before, err := ga.MemoryUse(rt)
		r.NoError(err)
		b := sparse.NewBuilder[float64](rt, 10, 100_000)
		for j := range 100_000 {
			b.Add(0, j, 1)
		}
		_, err = b.Assemble()
		r.ErrorIs(err, comm.ErrNoMemory)
		after, err := ga.MemoryUse(rt)
		r.NoError(err)
		r.Equal(before.Used, after.Used)
	}, comm.Set("PGAS_MEMORY_LIMIT", "4000000"))
}

func TestMatrixMarketOfComplexEntries(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		b := sparse.NewBuilder[complex64](r.Runtime(), 3, 1<<40)
		b.Add(2*r.Rank(), r.Rank()<<39, 0.1-2i)
		m, err := b.Assemble()
		r.NoError(err)
		var text strings.Builder
		r.NoError(sparse.WriteMatrixMarket(&text, m))
		want := "%%MatrixMarket matrix coordinate complex general\n3 1099511627776 2\n1 1 0.1 -2\n3 549755813889 0.1 -2\n"
		r.Equal([]string{want, ""}[r.Rank()], text.String())
	})
}

// BenchmarkMultiply multiplies a vector by the five-point Laplacian of a 512 x 512 grid.
func BenchmarkMultiply(b *testing.B) {
	const side, n = 512, 512 * 512
	jobtest.Run(b, 2, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		x, y := ga.Temp[float64](scope, []int{n}), ga.Temp[float64](scope, []int{n})
		builder := sparse.NewBuilder[float64](x.Runtime(), n, n)
		for i := r.Rank(); i < n; i += r.Size() {
			for _, step := range []int{-side, -1, 0, 1, side} {
				builder.Add(i, (i+step+n)%n, 1)
			}
		}
		m, err := builder.Assemble()
		r.NoError(err)
		if scope.Keep(x.Fill(1)); r.Rank() == 0 {
			b.ResetTimer()
		}
		for range b.N {
			scope.Keep(sparse.Multiply(y, m, x))
		}
		r.NoError(scope.Close())
	})
}
