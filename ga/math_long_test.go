package ga_test

import (
	"math"
	"slices"
	"testing"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// The arrays here are longer than the parts in which the mathematics works.

func arrayOf[T ga.Number](r *jobtest.Rank, scope *ga.Scope, values []T, shape []int, options ...ga.Option) *ga.Array[T] {
	a := ga.Temp[T](scope, shape, options...)
	if r.Rank() == 0 {
		r.NoError(a.Put(a.Bounds(), values))
	}
	return a
}

func TestLongSequences(t *testing.T) {
	const rows, cols, n = 301, 151, 301 * 151
	values, marks := make([]int64, n), make([]int32, n)
	sums, earlier, firsts, unmasked, packed := make([]int64, n), make([]int64, n), make([]int64, n), make([]int64, n), []int64{}
	var sum, first, total int64
	for i := range values {
		if values[i] = int64(i%13 + 1); i%7 == 3 && (i < 1000 || i > n-1000) { // whole parts have no mark
			marks[i], packed = int32(i%2*4-2), append(packed, values[i])
		}
		if i == 0 || marks[i] != 0 {
			sum, first = 0, values[i]
		}
		earlier[i], sum, total = sum, sum+values[i], total+values[i]
		sums[i], firsts[i], unmasked[i] = sum, first, total
	}
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		for _, c := range []struct {
			shape  []int
			layout ga.Option
		}{{[]int{n}, ga.Grid(2)}, {[]int{rows, cols}, ga.Grid(2, 1)}, {[]int{rows, cols}, ga.Ghosts(0, 1)}} {
			src, mask := arrayOf(r, scope, values, c.shape, c.layout), arrayOf(r, scope, marks, c.shape)
			dst := ga.TempLike(scope, src)
			check := func(want []int64, err error) {
				r.NoError(err)
				r.True(slices.Equal(want, gatest.Contents(r, dst)[:len(want)]), c.shape)
			}
			check(sums, ga.ScanAdd(dst, src, mask))
			check(earlier, ga.ScanAddExclusive(dst, src, mask))
			check(firsts, ga.ScanCopy(dst, src, mask))
			count, err := ga.Pack(dst, src, mask)
			check(packed, err)
			r.Equal(len(packed), count)
			r.NoError(src.Zero())
			_, err = ga.Unpack(src, dst, mask)
			r.NoError(err)
			for i, value := range gatest.Contents(r, src) {
				if (marks[i] != 0) != (value == values[i]) {
					r.FailNow("unpacked wrongly", i)
				}
			}
			dst = arrayOf(r, scope, values, c.shape, c.layout)
			check(unmasked, ga.ScanAdd(dst, dst, nil))
		}
		r.NoError(scope.Close())
	})
}

func TestTheFirstExtremeOfALongRun(t *testing.T) {
	const n = 20_001
	jobtest.Run(t, 1, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		a := ga.Temp[float64](scope, []int{n})
		r.NoError(a.Scatter([]int{9000, 9001, 17_000, 300, n - 1}, []float64{5, 5, 5, -1, -7}))
		where := func(_ float64, index []int, err error) int {
			r.NoError(err)
			return index[0]
		}
		r.Equal([]int{9000, n - 1}, []int{where(ga.Max(a)), where(ga.Min(a))})
		most, err := ga.MaxAbs(a)
		r.NoError(err)
		r.Equal(7.0, most)
		r.NoError(a.Scatter([]int{12_000, 19_000}, []float64{math.NaN(), math.NaN()}))
		r.Equal([]int{12_000, 12_000}, []int{where(ga.Max(a)), where(ga.Min(a))})
		r.NoError(scope.Close())
	})
}

func TestConstantsReachAllOfALongRun(t *testing.T) {
	const n = 777
	jobtest.Run(t, 1, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		a := ga.Temp[complex128](scope, []int{n})
		scope.Keep(ga.Enumerate(a, 1i, -2))
		scope.Keep(ga.AddConstant(a, -1-1i))
		scope.Keep(ga.Abs(a, a))
		scope.Keep(ga.Reciprocal(a, a))
		for i, value := range gatest.Contents(r, a) {
			r.Equal(complex(1/float64(2*i+1), 0), value)
		}
		r.NoError(scope.Close())
	})
}

// Blocks of many short rows are copied before they are used, and those of long rows are not.
func TestAddAcrossNarrowAndWideBlocks(t *testing.T) {
	shape, want := []int{70, 300}, make([]int64, 70*300)
	for i := range want {
		want[i] = 7 * int64(i)
	}
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		rows := ga.Temp[int64](scope, shape, ga.Grid(2, 1))
		for _, layout := range [][]ga.Option{{ga.BlockCyclic(32, 40)}, {ga.BlockCyclic(32, 32), ga.Grid(1, 2)}, {ga.Tiled(20, 130)}} {
			blocks := ga.Temp[int64](scope, shape, layout...)
			scope.Keep(ga.Enumerate(rows, 0, 1))
			scope.Keep(ga.Add(blocks, 1, rows, 2, rows))
			scope.Keep(ga.Add(rows, 1, rows, 2, blocks))
			r.True(slices.Equal(want, gatest.Contents(r, rows)))
		}
		r.NoError(scope.Close())
	})
}
