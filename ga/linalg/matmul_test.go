package linalg_test

import (
	"math/cmplx"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// checkMatMul compares an m x n x k product with the model. What must not be read holds NaN.
func checkMatMul[T linalg.Float](x *trial, m, n, k int, options ...linalg.Option[T]) {
	transA, transB := x.transpose(), x.transpose()
	a, b, c, factors := whole[T](x.rng, m, k), whole[T](x.rng, k, n), whole[T](x.rng, m, n), whole[T](x.rng, 1, 2).data
	if x.rng.IntN(3) == 0 {
		factors[1] = 0
	}
	want := c.scaled(factors[1]).plus(factors[0], a.times(b))
	if factors[0] == 0 {
		a = a.scaled(cmplx.NaN())
	}
	if factors[1] == 0 {
		c = c.scaled(cmplx.NaN())
	}
	result, scales := spread[T](x, c), convert[T](factors)
	x.NoError(linalg.MatMul(transA, transB, scales[0], spread[T](x, a.op(transA)), spread[T](x, b.op(transB)), scales[1], result, options...))
	x.same(want, contents(x, result), "%T %d x %d x %d %c%c", scales[0], m, n, k, transA, transB)
}

func randomMatMul[T linalg.Float](x *trial) {
	checkMatMul[T](x, x.length(30), x.length(30), x.length(30))
}

func TestMatMul(t *testing.T) {
	everywhere(t, 3, randomMatMul[float32], randomMatMul[float64], randomMatMul[complex64], randomMatMul[complex128])
}

func TestMatMulInManyTilesAndSteps(t *testing.T) {
	each(t, 3, func(x *trial) {
		checkMatMul[complex128](x, 3100, 2, 9)
		checkMatMul[float32](x, 3, 3100, 4)
		checkMatMul[complex128](x, 2, 600, 140)
		checkMatMul[float64](x, 170, 165, 160) // large enough to be balanced
		for range 3 {
			checkMatMul[complex64](x, 3, 4, 1500) // cut along the depth
		}
	})
}

func TestMatMulTakesVectorsAsColumns(t *testing.T) {
	each(t, 3, func(x *trial) {
		vector := func(v dense) *ga.Array[float64] {
			model := gatest.Model[float64]{Shape: []int{v.rows}, Data: convert[float64](v.data)}
			return model.Distribute(x.Rank, x.rt, gatest.Layout(x.rng, model.Shape, x.rt.Size())...)
		}
		for _, size := range [][2]int{{9, 7}, {1, 5}, {20, 1}, {0, 3}, {2, 1100}} {
			a, u, v := whole[float64](x.rng, size[0], size[1]), whole[float64](x.rng, size[0], 1), whole[float64](x.rng, size[1], 1)
			y, outer := vector(u), spread[float64](x, a)
			x.NoError(linalg.MatMul(linalg.NoTrans, linalg.NoTrans, 2, spread[float64](x, a), vector(v), 1, y))
			x.same(u.plus(2, a.times(v)), contents(x, y), "a matrix times a vector")
			x.NoError(linalg.MatMul(linalg.NoTrans, linalg.Trans, 1, vector(u), vector(v), 0, outer))
			x.same(u.times(v.op(linalg.Trans)), contents(x, outer), "an outer product")
		}
	})
}

func TestMatMulWithinOneArray(t *testing.T) {
	each(t, 3, func(x *trial) {
		m := whole[float64](x.rng, 6, 12)
		all := plain[float64](x, m)
		cols := func(lo int) *ga.Array[float64] { return all.Patch(ga.Box{Lo: []int{0, lo}, Hi: []int{6, lo + 6}}) }
		left := contents(x, cols(0))
		for _, c := range []*ga.Array[float64]{cols(0), cols(5)} {
			err := linalg.MatMul(linalg.NoTrans, linalg.Trans, 1, cols(0), cols(0), 0, c)
			x.ErrorIs(err, comm.ErrArgument)
			x.ErrorContains(err, "shares elements")
		}
		x.same(m, contents(x, all))
		x.NoError(linalg.MatMul(linalg.NoTrans, linalg.Trans, 1, cols(0), cols(0), 0, cols(6)))
		x.same(left.times(left.op(linalg.Trans)), contents(x, cols(6)))
	})
}

func TestMatMulSeesUnwaitedWrites(t *testing.T) {
	each(t, 3, func(x *trial) {
		m := whole[float64](x.rng, 9, 9)
		a, b, c := plain[float64](x, m.scaled(0)), plain[float64](x, identity(9)), plain[float64](x, m)
		x.NoError(a.NbAcc(nil, a.Bounds(), 1, convert[float64](m.data)))
		x.NoError(linalg.MatMul(linalg.NoTrans, linalg.NoTrans, 1, a, b, 0, c))
		x.same(m.scaled(3), contents(x, c))
	})
}

func TestMatMulRefuses(t *testing.T) {
	each(t, 2, func(x *trial) {
		m, scope := whole[float64](x.rng, 4, 4), ga.NewScope(x.rt)
		a, c := plain[float64](x, m), plain[float64](x, m)
		freed := plain[float64](x, m)
		x.NoError(freed.Destroy())
		foreign, err := ga.New[float64](x.Runtime(), []int{4, 4})
		x.NoError(err)
		for _, bad := range []struct {
			trans blas.Transpose
			b     *ga.Array[float64]
			class error
			text  string
		}{
			{linalg.Trans, ga.Temp[float64](scope, []int{4, 3}), comm.ErrArgument, "op(b) is 3 x 4"},
			{linalg.Trans, ga.Temp[float64](scope, []int{4, 4, 1}), comm.ErrArgument, "two axes"},
			{linalg.Trans, ga.Temp[float64](scope, []int{16}), comm.ErrArgument, "op(b) is 1 x 16"},
			{0, a, comm.ErrArgument, "transpose flag 0"},
			{linalg.Trans, nil, comm.ErrArgument, "b is nil"},
			{linalg.Trans, new(ga.Array[float64]), comm.ErrFreed, "b: "},
			{linalg.Trans, freed, comm.ErrFreed, "b: "},
			{linalg.Trans, foreign, comm.ErrArgument, "another runtime"},
			{linalg.Trans, a.Patch(ga.Box{Lo: []int{1, 1}, Hi: []int{5, 5}}), comm.ErrRange, "[5 5]"},
		} {
			if x.rt.Rank() == 0 { // one rank's mistake is everyone's error
				bad.trans, bad.b = linalg.Trans, a
			}
			err := linalg.MatMul(linalg.NoTrans, bad.trans, 1, a, bad.b, 0, c)
			x.ErrorIs(err, bad.class)
			x.Equal(1, strings.Count(err.Error(), "linalg.MatMul"), err)
			x.ErrorContains(err, bad.text)
		}
		x.ErrorIs(linalg.MatMul(linalg.NoTrans, transposes[x.rt.Rank()], 1, a, a, 0, c), comm.ErrMismatch)
		x.ErrorIs(linalg.MatMul(linalg.NoTrans, linalg.NoTrans, float64(x.rt.Rank()), a, a, 0, c), comm.ErrMismatch)
		x.ErrorIs(linalg.MatMul[float64](linalg.NoTrans, linalg.NoTrans, 1, nil, nil, 0, nil), comm.ErrArgument)
		x.same(m, contents(x, c))
	})
}

func TestWithGemm(t *testing.T) {
	each(t, 2, func(x *trial) {
		calls := 0
		counted := linalg.WithGemm(func(transA, transB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
			calls++
			gonum.Implementation{}.Dgemm(transA, transB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		})
		for range 8 {
			checkMatMul(x, x.length(20), x.length(20), x.length(20), counted)
			checkMatMul(x, x.length(20), x.length(20), x.length(20), linalg.WithGemm(gonum.Implementation{}.Cgemm))
		}
		x.Positive(calls)
		for _, check := range []func(*trial, int, ...linalg.Option[float64]){checkLU[float64], checkCholesky[float64]} {
			calls = 0
			check(x, 20, counted)
			x.Positive(calls)
		}
	})
}

func TestMatMulMemoryIsBounded(t *testing.T) {
	const rows, depth = 6000, 2000 // a takes 96 MB, of which a rank lacks half
	jobtest.SkipUnlessHeavy(t)
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		a := ga.Temp[float64](scope, []int{rows, depth}, ga.Grid(1, 2))
		b, c := ga.Temp[float64](scope, []int{depth, 8}), ga.Temp[float64](scope, []int{rows, 8})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r.NoError(linalg.MatMul(linalg.NoTrans, linalg.NoTrans, 1, a, b, 0, c))
		runtime.ReadMemStats(&after)
		r.Less(after.TotalAlloc-before.TotalAlloc, uint64(2*12<<20))
	}, jobtest.Shm.Options()...)
}
