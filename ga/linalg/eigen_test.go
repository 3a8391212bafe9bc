package linalg_test

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
)

func checkEigen(x *trial, general bool) {
	n := x.length(20)
	m, metric := whole[float64](x.rng, n, n), identity(n)
	m = m.plus(1, m.op(linalg.Trans))
	a := spread[float64](x, m.withUpper(cmplx.NaN()))
	solve := func(vectors *ga.Array[float64]) ([]float64, error) { return linalg.SymEigen(a, vectors) }
	if general {
		metric = definite[float64](x.rng, n)
		s := spread[float64](x, metric.withUpper(cmplx.NaN()))
		solve = func(vectors *ga.Array[float64]) ([]float64, error) { return linalg.GenSymEigen(a, s, vectors) }
	}
	alone, err := solve(nil)
	x.NoError(err)
	vectors := []*ga.Array[float64]{a, spread[float64](x, m)}[x.rng.IntN(2)]
	values, err := solve(vectors)
	x.NoError(err)
	x.Len(values, n)
	x.True(slices.IsSorted(values))
	x.InDeltaSlice(values, alone, 1e-10)
	v := contents(x, vectors)
	stretched := fill(n, n, func(i, j int) complex128 { return v.at(i, j) * complex(values[j], 0) })
	x.Less(m.times(v).plus(-1, metric.times(stretched)).norm(), 1e-9)
	x.Less(v.op(linalg.Trans).times(metric).times(v).plus(-1, identity(n)).norm(), 1e-10)
}

func TestEigen(t *testing.T) {
	everywhere(t, 2, func(x *trial) { checkEigen(x, false) }, func(x *trial) { checkEigen(x, true) })
}

func TestEigenRefuses(t *testing.T) {
	each(t, 3, func(x *trial) {
		good, small := plain[float64](x, identity(3)), plain[float64](x, identity(2))
		for _, bad := range []struct {
			a, s  *ga.Array[float64]
			class error
		}{
			{good, plain[float64](x, identity(3).scaled(-1)), linalg.ErrSingular},
			{good, plain[float64](x, fill(3, 3, func(int, int) complex128 { return 0.3 })), linalg.ErrSingular},
			{plain[float64](x, identity(3).scaled(cmplx.NaN())), good, comm.ErrArgument},
			{good, plain[float64](x, identity(3).scaled(complex(math.Inf(1), 0))), comm.ErrArgument},
			{plain[float64](x, identity(3).scaled(1e300)), plain[float64](x, identity(3).scaled(1e-300)), comm.ErrArgument},
			{good, small, comm.ErrArgument},
			{small, small, comm.ErrArgument},
			{good, nil, comm.ErrArgument},
		} {
			values, err := linalg.GenSymEigen(bad.a, bad.s, good)
			x.ErrorIs(err, bad.class)
			x.Nil(values)
		}
		x.same(identity(3), contents(x, good))
	})
}
