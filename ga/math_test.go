package ga_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/tests/conformance"
)

func TestRandomMathOnOneToSevenRanks(t *testing.T) {
	for ranks := 1; ranks <= 7; ranks++ {
		for _, mix := range jobtest.Mixes(ranks) {
			count := 1
			if jobtest.Heavy() {
				count = 42
			} else if mix == jobtest.Shm {
				count = 7
			}
			t.Run(fmt.Sprint(ranks, " ", mix), func(t *testing.T) {
				jobtest.Run(t, ranks, func(r *jobtest.Rank) { conformance.RandomMath(r, 100*ranks, count) }, mix.Options()...)
			})
		}
	}
}

func TestMathOnUnequalHosts(t *testing.T) {
	jobtest.Run(t, 5, func(r *jobtest.Rank) { conformance.RandomMath(r, 50, 3) }, comm.Engine("shm,pt2pt"), comm.Hosts(3))
}

func vectorOf[T ga.Number](r *jobtest.Rank, values ...T) *ga.Array[T] {
	return (&gatest.Model[T]{Shape: []int{len(values)}, Data: values}).Distribute(r, r.Runtime())
}

func TestNormsOfExtremeValues(t *testing.T) {
	jobtest.Run(t, 3, func(r *jobtest.Rank) {
		value := func(norm float64, err error) float64 { r.NoError(err); return norm }
		for _, unit := range []float64{0x1p-1070, 1e-200, 0x1p-452, 1, 0x1p448, 1e300} {
			r.InEpsilon(13*unit, value(ga.FrobeniusNorm(vectorOf(r, 3*unit, -4*unit, 0, 12*unit))), 1e-15, unit)
		}
		r.InEpsilon(5e30, value(ga.FrobeniusNorm(vectorOf[complex64](r, 3e30, 4e30i))), 1e-7)
		r.InEpsilon(0x1p63, value(ga.MaxAbs(vectorOf[int64](r, 1, math.MinInt64))), 1e-15)
		for _, norm := range []func(*ga.Array[float64]) (float64, error){ga.SumAbs[float64], ga.MaxAbs[float64], ga.FrobeniusNorm[float64]} {
			r.True(math.IsNaN(value(norm(vectorOf(r, math.Inf(1), 1, 2, math.NaN(), 3)))))
			r.True(math.IsInf(value(norm(vectorOf(r, 1, math.Inf(-1)))), 1))
			r.Zero(value(norm(vectorOf[float64](r))))
		}
	})
}

func TestFirstNaNIsTheExtreme(t *testing.T) {
	jobtest.Run(t, 3, func(r *jobtest.Rank) {
		a := vectorOf(r, math.Inf(-1), math.Inf(1), 0, math.NaN(), math.NaN(), 1)
		for _, extreme := range []func(*ga.Array[float64]) (float64, []int, error){ga.Min[float64], ga.Max[float64]} {
			value, index, err := extreme(a)
			r.NoError(err)
			r.True(math.IsNaN(value))
			r.Equal([]int{3}, index)
		}
	})
}

func TestMathOnEmptyArrays(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		a, b, none := ga.Temp[int32](scope, []int{0, 3}), ga.Temp[int32](scope, []int{3, 0}), ga.Temp[int32](scope, []int{0})
		full := ga.Temp[int32](scope, []int{2, 3})
		patch := full.Patch(ga.Box{Lo: []int{1, 0}, Hi: []int{1, 3}})
		r.NoError(errors.Join(
			ga.Transpose(a, b), ga.Reshape(b, a), ga.Copy(a, patch), ga.Add(patch, 1, a, 1, a), ga.Enumerate(patch, 1, 1),
			ga.ElemDivide(a, a, a), ga.ScanAdd(patch, a, a), ga.GetDiagonal(none, a), ga.ScaleRows(a, none), ga.ShiftDiagonal(patch, 1),
			ga.Fprint(new(strings.Builder), a, "%v"), ga.FprintDistribution(new(strings.Builder), b)))
		packed, err := ga.Pack(none, full, full)
		r.NoError(err)
		r.Zero(packed)
		sum, err := ga.Dot(a, patch)
		r.NoError(err)
		r.Zero(sum)
		r.Equal(make([]int32, 6), gatest.Contents(r, full))
	})
}

func TestRandomizeIsSplitMix(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		// Seed 0 gives the generator's well-known first outputs, less their last bit.
		ints := vectorOf[int64](r, 0, 0, 0)
		r.NoError(ga.Randomize(ints, 0))
		r.Equal([]int64{0xe220a8397b1dcdaf >> 1, 0x6e789e6aa1b965f4 >> 1, 0x06c45d188009454f >> 1}, gatest.Contents(r, ints))

		a := vectorOf(r, make([]complex64, 10_000)...)
		r.NoError(ga.Randomize(a, 1))
		first := gatest.Contents(r, a)
		r.False(slices.ContainsFunc(first, func(x complex64) bool { return min(real(x), imag(x)) < 0 || max(real(x), imag(x)) >= 1 }))
		r.NoError(ga.Randomize(a, 2))
		var mean complex64
		for i, x := range gatest.Contents(r, a) {
			mean += complex(real(x)*imag(x), real(x)*real(first[i])) / 10_000
		}
		r.InDelta(0.25, real(mean), 0.01, "the two parts are independent")
		r.InDelta(0.25, imag(mean), 0.01, "and so are two seeds")
	})
}

func TestLongVectorsInOrder(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		const n = 100_000
		scope := ga.NewScope(r.Runtime())
		a, b := ga.Temp[int64](scope, []int{n}, ga.BlockCyclic(999)), ga.Temp[int64](scope, []int{n})
		mask := ga.Temp[int32](scope, []int{n})
		scope.Keep(a.Fill(1))
		scope.Keep(ga.ScanAddExclusive(a, a, nil))
		scope.Keep(ga.Map(mask, func(i int64) int32 { return int32(i % 2) }, a))
		packed, err := ga.Pack(b, a, mask)
		r.NoError(err)
		r.Equal(n/2, packed)
		scope.Keep(ga.Scale(b, -1))
		_, err = ga.Unpack(a, b, mask)
		r.NoError(err)
		want := make([]int64, n)
		for i := range want {
			want[i] = int64(i - 2*i*(i%2))
		}
		r.True(slices.Equal(want, gatest.Contents(r, a)))
		r.NoError(scope.Close())
	})
}

func TestLongDiagonal(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		const n = 1100
		scope := ga.NewScope(r.Runtime())
		a, v, w := ga.Temp[int32](scope, []int{n, n}, ga.Restrict(1)), ga.Temp[int32](scope, []int{n}), ga.Temp[int32](scope, []int{n}, ga.Restrict(0))
		r.NoError(errors.Join(ga.Enumerate(v, 1, 1), ga.AddDiagonal(a, v), ga.GetDiagonal(w, a)))
		r.Equal(gatest.Contents(r, v), gatest.Contents(r, w))
		sum, err := ga.Sum(a)
		r.NoError(err)
		r.EqualValues(n*(n+1)/2, sum)
	})
}

func TestReductionsReadTheFirstMirror(t *testing.T) {
	jobtest.Run(t, 4, func(r *jobtest.Rank) {
		a, err := ga.New[int32](r.Runtime(), []int{4}, ga.Mirrored())
		r.NoError(err)
		r.NoError(a.Scatter([]int{r.Rank()}, []int32{int32(1 + r.Rank())}))
		sum, err := ga.Sum(a)
		r.NoError(err)
		r.EqualValues(1+2, sum)
	}, jobtest.Mixed.Options()...)
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("the disk is full") }

func TestFailedPrintFailsAllRanks(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		a := vectorOf[int32](r, 1, 2)
		r.ErrorContains(ga.Fprint(fullDisk{}, a, "%d"), "the disk is full")
		r.ErrorContains(ga.FprintDistribution(fullDisk{}, a), "the disk is full")
	})
}

func TestMismatchPastALongName(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		a, err := ga.New[complex128](r.Runtime(), []int{2}, ga.Name(strings.Repeat("long", 70)))
		r.NoError(err)
		err = ga.Scale(a, complex(1, float64(r.Rank())))
		r.ErrorIs(err, comm.ErrMismatch)
		r.ErrorContains(err, `long", (1+1i))`)
	})
}
