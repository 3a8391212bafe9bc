package win_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// Each write begins in the attached region and ends outside it, and goes by pt2pt in several requests.
func TestWriteThatLeavesItsRegionChangesNothing(t *testing.T) {
	const n = 40_000
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		w, err := win.CreateDynamic[int](r.Comm, win.AlwaysOpen())
		r.NoError(err)
		data, ones, peer := make([]int, n), slices.Repeat([]int{1}, n+1), 1-r.Rank()
		at, err := w.Attach(data) // alike on both ranks
		r.NoError(cmp.Or(err, r.Barrier()))

		segments := []win.Segment[int]{{Offset: at, Local: ones[:2]}, {Offset: at + n - 1, Local: ones[:2]}, {Offset: at + 5, Local: ones[:1]}}
		points := []win.Point{{Rank: peer, Offset: at}, {Rank: peer, Offset: at + n}, {Rank: peer, Offset: at + 1}}
		everyOther := make([]int, n/2+1)
		for i := range everyOther {
			everyOther[i] = 2 * i
		}
		list := datatype.Indexed([]int{1}, everyOther, datatype.Of[int]())
		batched := iov.Config{Method: iov.Batched}
		vector := iov.Transfer[int]{Config: &batched, Window: w, Op: win.Sum, Rank: peer}
		rows := strided.Transfer[int]{Config: &strided.Config{Method: strided.IOV}, Window: w, Op: win.Put, Rank: peer, Offset: at}
		for i, err := range []error{
			w.DoSegments(win.Put, 0, segments, peer),
			w.StartSegments(nil, win.Sum, 0, segments, peer),
			vector.Do(segments),
			w.DoPoints(win.Sum, 0, ones[:3], points),
			iov.Points(&batched, w, win.Put, 0, ones[:3], points),
			w.Transfer(win.Put, win.Origin[int]{Data: ones[:len(everyOther)]}, win.Target{Rank: peer, Offset: at, Type: &list}),
			w.GetAccumulate(win.Sum, win.Origin[int]{Data: ones}, win.Origin[int]{Data: make([]int, n+1)}, win.Target{Rank: peer, Offset: at}),
			rows.Do(&strided.Block[int]{Data: ones, Shape: []int{n/100 + 1, 2}}, []int{100, 1}),
			cmp.Or(w.Put(ones, peer, at), w.Flush(peer)), // one request, which the owner refuses whole
		} {
			r.ErrorIs(err, comm.ErrRange, "write %d", i)
			r.ErrorContains(err, "which has attached", "write %d", i)
		}
		r.NoError(w.Free())
		r.Zero(slices.Max(data))
	})
}

func TestRememberedRegionEndsWhereItDoes(t *testing.T) {
	jobtest.Run(t, 1, func(r *jobtest.Rank) {
		w, err := win.CreateDynamic[int](r.Comm, win.AlwaysOpen())
		r.NoError(err)
		data := make([]int, 4)
		at, err := w.Attach(data[1:3])
		r.NoError(cmp.Or(err, w.Put([]int{1, 2}, 0, at), w.Accumulate(win.Sum, []int{5}, 0, at+1)))
		refused := func(offset int) {
			_, fetch := w.FetchAndOp(win.Replace, 9, 0, offset)
			_, swap := w.CompareAndSwap(0, 9, 0, offset)
			for _, err := range []error{
				fetch, swap, w.Put([]int{9}, 0, offset), w.Get([]int{0}, 0, offset),
				w.Accumulate(win.Sum, []int{9}, 0, offset), w.Accumulate(win.Max, []int{9, 9}, 0, offset-1),
			} {
				r.ErrorIs(err, comm.ErrRange, "offset %d", offset)
			}
		}
		refused(at - 1)
		refused(at + 2)
		refused(at + 1<<61) // whose bytes wrap around to the region's
		r.NoError(w.Detach(at))
		refused(at)
		r.Equal([]int{0, 1, 7, 0}, data)
	})
}
