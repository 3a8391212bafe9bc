package win_test

import (
	"math"
	"slices"
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

// The window is longer than a stripe of locks, so some of the subarrays take several.
func TestRowsWithFurtherAxes(t *testing.T) {
	const length, offset = 80_000, 400
	rows := win.Rows{Count: 2, Length: 3, Stride: 7, LocalStride: 4}
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		for _, options := range [][]win.Option{{win.AlwaysOpen()}, {win.AlwaysOpen(), win.Atomic()}} {
			w, err := win.Allocate[int64](r.Comm, length, options...)
			r.NoError(err)
			peer, want, got := 1-r.Rank(), make([]int64, length), make([]int64, length)
			data := make([]int64, 100)
			for i := range data {
				data[i] = int64(i + 1)
			}
			for _, outer := range [][]win.Repeat{
				{{3, 20, 8}, {2, 100, 30}}, {{3, 20, 8}, {3, 35_000, 30}}, {{2, 70_000, 8}, {2, 1, 30}}, {{3, -20, 8}, {2, 100, 0}}, {{0, 20, 8}, {2, 100, 30}},
			} {
				each := func(do func(there, here int)) {
					for n := range outer[1].Count * outer[0].Count * rows.Count * rows.Length {
						i, j, k, l := n/6/outer[0].Count, n/6%outer[0].Count, n/3%2, n%3
						do(offset+i*outer[1].Stride+j*outer[0].Stride+k*rows.Stride+l, i*outer[1].LocalStride+j*outer[0].LocalStride+k*rows.LocalStride+l)
					}
				}
				r.NoError(w.DoRows(win.Put, 0, data, peer, offset, rows, outer...))
				each(func(there, here int) { want[there] = data[here] })
				r.NoError(w.DoRows(win.ScaledSum, 3, data, peer, offset, rows, outer...))
				each(func(there, here int) { want[there] += 3 * data[here] })
				r.NoError(w.DoRows(win.Max, 0, data[5:], peer, offset, rows, outer...))
				each(func(there, here int) { want[there] = max(want[there], data[5+here]) })
				read, expected := make([]int64, len(data)), make([]int64, len(data))
				r.NoError(w.DoRows(win.Get, 0, read, peer, offset, rows, outer...))
				each(func(there, here int) { expected[here] = want[there] })
				r.Equal(expected, read, outer)
			}
			for _, bad := range []win.Repeat{{2, length - offset - 9, 0}, {2, 0, len(data) - 6}, {2, -offset - 1, 0}, {2, 0, -1}} {
				r.ErrorIs(w.DoRows(win.Put, 0, data, peer, offset, rows, bad), comm.ErrRange, bad)
			}
			for _, bad := range []win.Repeat{{-1, 1, 1}, {5, math.MaxInt/2 + 1, 0}, {math.MaxInt, 0, 0}} {
				r.Error(w.DoRows(win.Put, 0, data, peer, offset, rows, bad), bad)
			}
			r.NoError(w.Get(got, peer, 0))
			r.True(slices.Equal(want, got))
			r.NoError(w.Free())
		}
	})
}
