package linalg_test

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/internal/gatest"
)

func checkLU[T linalg.Float](x *trial, n int, options ...linalg.Option[T]) {
	m := random[T](x.rng, n, n)
	a := spread[T](x, m)
	f, err := linalg.LU(a, options...)
	x.NoError(err)
	x.same(m, contents(x, a))
	l := checkFactors(x, f, m, a)
	for i := range n {
		x.Equal(complex128(1), l.at(i, i))
	}
	x.False(slices.ContainsFunc(l.data, func(v complex128) bool { return cmplx.Abs(v) > 1.415 }), "a pivot was not the largest")
}

func checkCholesky[T linalg.Float](x *trial, n int, options ...linalg.Option[T]) {
	m := definite[T](x.rng, n)
	a := spread[T](x, m.withUpper(cmplx.NaN()))
	f, err := linalg.Cholesky(a, options...)
	x.NoError(err)
	l := checkFactors(x, f, m, a)
	isProduct[T](x, l, l.op(linalg.ConjTrans), m, "L times its adjoint")
}

// checkFactors checks every call on the factors of m, with dst for their results. It returns L.
func checkFactors[T linalg.Float](x *trial, f *linalg.Factors[T], m dense, dst *ga.Array[T]) dense {
	x.NoError(f.Lower(dst))
	l := contents(x, dst)
	x.NoError(f.Upper(dst))
	u, order := contents(x, dst), f.Permutation()
	x.same(l.withUpper(0), l)
	x.same(u.op(linalg.Trans).withUpper(0), u.op(linalg.Trans))
	isProduct[T](x, l, u, fill(m.rows, m.cols, func(i, j int) complex128 { return m.at(order[i], j) }), "L*U")

	trans, sides := x.transpose(), random[T](x.rng, m.rows, x.length(9))
	b := spread[T](x, sides)
	x.NoError(f.Solve(trans, b))
	isProduct[T](x, m.op(trans), contents(x, b), sides, "solution "+string(trans))

	x.NoError(f.Inverse(dst))
	isProduct[T](x, m, contents(x, dst), identity(m.rows), "inverse")
	x.NoError(f.Destroy())
	x.ErrorIs(f.Inverse(dst), comm.ErrFreed)
	return l
}

func randomFactors[T linalg.Float](x *trial) {
	checkLU[T](x, x.length(45))
	checkCholesky[T](x, x.length(45))
}

func TestFactors(t *testing.T) {
	everywhere(t, 1, randomFactors[float32], randomFactors[float64], randomFactors[complex64], randomFactors[complex128])
}

func TestFactorsOfChosenOrders(t *testing.T) {
	each(t, 2, func(x *trial) {
		for _, n := range []int{0, 1, 2, 8, 9, 197} {
			checkLU[float64](x, n)
			checkCholesky[complex64](x, min(n, 70))
		}
	})
}

func TestSolveAndInvert(t *testing.T) {
	each(t, 3, func(x *trial) {
		m, many, one := random[float64](x.rng, 11, 11), random[float64](x.rng, 11, 1600), random[float64](x.rng, 11, 1)
		a, b := spread[float64](x, m), spread[float64](x, many)
		x.NoError(linalg.Solve(a, b))
		isProduct[float64](x, m, contents(x, b), many, "many strips")

		vector := (&gatest.Model[float64]{Shape: []int{11}, Data: convert[float64](one.data)}).Distribute(x.Rank, x.rt)
		x.NoError(linalg.Solve(a, vector))
		isProduct[float64](x, m, contents(x, vector), one, "a vector")

		x.NoError(linalg.Invert(a))
		isProduct[float64](x, m, contents(x, a), identity(11), "inverse")
		x.NoError(linalg.Solve(a, a))
		x.Less(contents(x, a).plus(-1, identity(11)).norm(), 1e-10)
	})
}

// checkRefusals spoils good matrices at a random place.
func checkRefusals[T linalg.Float](x *trial) {
	n := 2 + x.rng.IntN(40)
	i := 1 + x.rng.IntN(n-1)
	j := x.rng.IntN(i)
	good := definite[T](x.rng, n)
	with := func(i, j int, v complex128) dense {
		m := good.scaled(1)
		m.set(i, j, v)
		return m
	}
	refused := func(factor func(*ga.Array[T], ...linalg.Option[T]) (*linalg.Factors[T], error), m dense, class error) {
		f, err := factor(plain[T](x, m))
		x.ErrorIs(err, class, "%T of order %d at %d, %d", *new(T), n, i, j)
		x.Nil(f)
	}
	refused(linalg.LU, fill(n, n, func(r, c int) complex128 {
		if r == i {
			return 0
		}
		return good.at(r, c)
	}), linalg.ErrSingular)
	twice := func(k int) int {
		if k == i {
			return j
		}
		return k
	}
	repeated := fill(n, n, func(r, c int) complex128 { return good.at(twice(r), twice(c)) })
	refused(linalg.LU, repeated, linalg.ErrSingular)
	refused(linalg.Cholesky, repeated, linalg.ErrSingular)
	refused(linalg.Cholesky, with(i, i, -1), linalg.ErrSingular)
	v := []complex128{cmplx.NaN(), complex(math.Inf(1), 0), complex(math.Inf(-1), 0)}[x.rng.IntN(3)]
	refused(linalg.LU, with(x.rng.IntN(n), x.rng.IntN(n), v), comm.ErrArgument)
	refused(linalg.Cholesky, with(i, j+x.rng.IntN(2), v), comm.ErrArgument)
}

func TestBadMatricesFailOnAllRanks(t *testing.T) {
	everywhere(t, 1, checkRefusals[float32], checkRefusals[complex128])
}

func TestRoundingDoesNotHideSingularity(t *testing.T) {
	each(t, 2, func(x *trial) {
		m := fill(3, 3, func(i, j int) complex128 { return complex(float64(3*i+j+1)/10, 0) })
		a, b := plain[float64](x, m), plain[float64](x, identity(3))
		before := x.Stats().Memory.LiveBytes
		err := linalg.Solve(a, b)
		x.ErrorIs(err, linalg.ErrSingular)
		x.ErrorContains(err, "column 2")
		x.ErrorIs(linalg.Invert(a), linalg.ErrSingular)
		x.Equal(before, x.Stats().Memory.LiveBytes)
		x.same(m, contents(x, a))
		x.same(identity(3), contents(x, b))
	})
}

func TestScaleIsNotSingularity(t *testing.T) {
	each(t, 2, func(x *trial) {
		const n = 20
		m, scale := definite[float64](x.rng, n), func(i int) complex128 { return complex(math.Ldexp(1, 40*(i-n/2)), 0) }
		a := plain[float64](x, fill(n, n, func(i, j int) complex128 { return scale(i) * m.at(i, j) * scale(j) }))
		for _, factor := range []func(*ga.Array[float64], ...linalg.Option[float64]) (*linalg.Factors[float64], error){linalg.LU[float64], linalg.Cholesky[float64]} {
			f, err := factor(a)
			x.NoError(err)
			inverse := plain[float64](x, m)
			x.NoError(f.Inverse(inverse))
			got := contents(x, inverse)
			unscaled := fill(n, n, func(i, j int) complex128 { return scale(i) * got.at(i, j) * scale(j) })
			x.Less(m.times(unscaled).plus(-1, identity(n)).norm(), 1e-6)
		}
		tiny := identity(2).scaled(5e-324) // its reciprocal overflows
		b := plain[float64](x, tiny)
		x.NoError(linalg.Solve(plain[float64](x, tiny), b))
		x.same(identity(2), contents(x, b))
	})
}

func TestFactorsRefuse(t *testing.T) {
	each(t, 2, func(x *trial) {
		wide := plain[float64](x, whole[float64](x.rng, 3, 4))
		_, err := linalg.LU(wide)
		x.ErrorContains(err, "3 x 4, not square")
		a := plain[float64](x, identity(4).scaled(2))
		x.ErrorContains(linalg.Solve(a, wide), "vector or matrix of 4 rows")
		f, err := linalg.Cholesky(a)
		x.NoError(err)
		x.ErrorContains(f.Inverse(wide), "3 x 4, not 4 x 4")
		x.ErrorIs(f.Lower(nil), comm.ErrArgument)
		x.ErrorIs(f.Solve(0, a), comm.ErrArgument)
		spoilt := identity(4).withUpper(complex(math.Inf(1), 0))
		b := plain[float64](x, spoilt)
		x.ErrorContains(f.Solve(linalg.NoTrans, b), "NaN or an infinity")
		x.same(spoilt, contents(x, b))
		for _, none := range []*linalg.Factors[float64]{nil, {}} {
			x.ErrorIs(none.Solve(linalg.NoTrans, a), comm.ErrFreed)
			x.ErrorIs(none.Destroy(), comm.ErrFreed)
		}
	})
}

func TestFactorisingLeavesMessagesAlone(t *testing.T) {
	each(t, 2, func(x *trial) {
		got, other := []int{0}, 1-x.rt.Rank()
		pending := comm.StartRecv(x.Comm, got, comm.AnyRank, comm.AnyTag)
		checkLU[float64](x, 30)
		x.NoError(comm.Send(x.Comm, []int{77}, other, 0))
		x.NoError(comm.WaitAll(pending))
		x.Equal([]int{77}, got)
	})
}
