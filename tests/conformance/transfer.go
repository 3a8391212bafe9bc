package conformance

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

func transferCases() []Case {
	all := armciSetups(false)
	withAtomic := slices.Concat(all, armciSetups(true))
	// Contiguous transfers take no notice of the methods, so the quick run tries only both flavours.
	flavours := all[:quickOrHeavy(2, len(all))]
	return []Case{
		underSetups("armci/PatchesOfAllTypesMatchANestedLoop", withAtomic, patchesOfAllTypes),
		underSetups("armci/TrianglesMoveRowByRow", withAtomic, trianglesByRows),
		underSetups("armci/OddStridesAndCounts", all, oddStridesAndCounts),
		underSetups("armci/OneLongRowIgnoresItsStride", flavours, oneLongRow),
		underSetups("armci/ARankReadsItsOwnWritesWithNoFence", all, ownWritesWithNoFence),
		underSetups("armci/VectorAccumulateAtIrregularPlaces", all, accumulateAtIrregularPlaces),
		underSetups("armci/ManyHandlesWaitedInReverse", flavours, manyHandles),
		underSetups("armci/GoroutinesTransferAtOnce", all, goroutinesTransferAtOnce),
		underSetups("armci/SeparateSlicesSurviveCollection", all, separateSlices),
		underSetups("armci/FreeCompletesUnwaitedAccumulates", all, freeWithoutWaiting),
		underSetups("armci/RandomProgramsMatchASerialModel", all, randomTransfers),
		underSetups("armci/MethodsAreDifferentPaths", all, methodsDiffer),
		underSetups("armci/MisuseIsRefusedAndWritesNothing", all, misusedTransfers),
	}
}

func patchesOfAllTypes(run *armciRun) {
	for _, patches := range []func(*armciRun){
		patchesOf[int32], patchesOf[int64], patchesOf[float32], patchesOf[float64], patchesOf[complex64], patchesOf[complex128],
	} {
		patches(run)
	}
}

func patchesOf[T armci.Number](run *armciRun) {
	s := newShadow[T](run, 2200)
	for range quickOrHeavy(1, 8) {
		shape := make([]int, 1+s.random.IntN(7))
		for axis := range shape {
			shape[axis] = 1 + s.random.IntN(max(2, 12/len(shape)/len(shape)+2))
		}
		for _, op := range transferOps() {
			s.block(op, completion(s.random.IntN(int(completions))), shape, s.enclosing(shape), s.enclosing(shape))
		}
	}
	s.verify()
}

// enclosing returns the strides of an array that a patch fits in.
func (run *armciRun) enclosing(shape []int) []int {
	strides := make([]int, len(shape))
	for axis, stride := len(shape)-1, 1; axis >= 0; axis-- {
		strides[axis] = stride
		stride *= shape[axis] + run.random.IntN(2)
	}
	return strides
}

func trianglesByRows(run *armciRun) {
	n := quickOrHeavy(5, 20)
	s := newShadow[float64](run, n*n)
	var lower, upper [][]place[float64]
	for row := range n {
		lower = append(lower, []place[float64]{{s, row * n, row + 1}})
		upper = append(upper, []place[float64]{{s, row*n + row, n - row}})
	}
	for _, how := range []completion{blocking, byHandle} {
		s.vector(win.Put, how, lower, nil)
		s.vector(win.Get, how, upper, nil)
		s.vector(win.Put, how, upper, nil)
		s.vector(win.Get, how, lower, nil)
	}
	s.verify()
}

func oddStridesAndCounts(run *armciRun) {
	s := newShadow[float64](run, 200)
	for _, c := range [][3][]int{
		{{2, 2, 2}, {11, 3, 1}, {17, 5, 1}},
		{{2, 3}, {7, 2}, {10, 3}},
		{{1, 3, 1}, {0, 2, 9}, {-5, 1, 1 << 40}},
		{{3, 0, 2}, {9, 3, 1}, {9, 3, 1}},
		{{1}, {5}, {7}},
		{{}, {}, {}},
	} {
		for _, op := range transferOps() {
			s.block(op, blocking, c[0], c[1], c[2])
			s.block(op, byHandle, c[0], c[1], c[2])
		}
	}
	s.verify()
}

func oneLongRow(run *armciRun) {
	const n = 2 << 20 / 8
	s := newShadow[float64](run, n+5)
	for i, op := range transferOps() {
		s.block(op, completion((i+run.next)%int(completions)), []int{1, n}, []int{1, 1}, []int{1, 1})
	}
	s.verify()
}

func ownWritesWithNoFence(run *armciRun) {
	memory, err := armci.Malloc[int32](run.rt, run.Size())
	run.NoError(err)
	for rank := range run.Size() {
		p := memory.At(rank).Add(run.Comm.Rank())
		run.NoError(p.PutValue(5))
		run.NoError(p.Acc(1, []int32{2}))
		got, err := p.GetValue()
		run.NoError(err)
		run.EqualValues(7, got)
	}
}

func accumulateAtIrregularPlaces(run *armciRun) {
	s, other := newShadow[float64](run, 5000), newShadow[float64](run, 50)
	counts := []int{1, 255, 256, 4096, 131072}
	switch {
	case run.setup.strided == strided.IOV: // which vector calls take no notice of
		counts = counts[:quickOrHeavy(1, 4)]
	case run.setup.vector == iov.Conservative && run.next == 2: // a round trip for each place, so one rank does the most
		counts = counts[:quickOrHeavy(3, 5)]
	case run.setup.vector == iov.Conservative:
		counts = counts[:quickOrHeavy(2, 4)]
	default:
		counts = counts[:quickOrHeavy(4, 5)]
	}
	for i, count := range counts {
		places := make([]place[float64], count)
		for k := range places {
			places[k] = place[float64]{s, s.random.IntN(len(s.model)), 1}
		}
		s.vector(win.ScaledSum, completion((i+run.next)%int(completions)), [][]place[float64]{places}, nil)
	}
	for how := range completions {
		s.vector(win.ScaledSum, how, [][]place[float64]{s.scattered(3, 4), other.scattered(3, 4), s.scattered(2, 4)}, nil)
	}
	s.verify()
	other.verify()
}

func manyHandles(run *armciRun) {
	s := newShadow[int64](run, 1000)
	n, p := quickOrHeavy(10_000, 300_000), s.memory.At(s.next)
	handles, got, want := make([]armci.Handle, n), make([]int64, n), make([]int64, n)
	var err error
	for i := 0; i < n && err == nil; i++ {
		want[i], err = s.model[i%1000], p.Add(i%1000).NbGet(&handles[i], got[i:i+1])
	}
	for i := n - 1; i >= 0 && err == nil; i-- {
		if err = errors.Join(handles[i].Wait(), handles[i].Wait()); got[i] != want[i] {
			s.Failf("wrong value", "get %d has %d after its wait, not %d", i, got[i], want[i])
		}
	}
	s.NoError(err)

	// A handle that has been waited for neither sees a new operation's error nor keeps its own.
	s.ErrorIs(p.Add(1000).NbGet(&handles[0], got[:1]), comm.ErrRange)
	done, err := handles[1].Test()
	s.True(done)
	s.NoError(err)
	s.ErrorIs(handles[0].Wait(), comm.ErrRange)
	s.NoError(p.Add(7).NbGet(&handles[0], got[:1]))
	s.NoError(handles[0].Wait())
	s.Equal(s.model[7], got[0])
}

func goroutinesTransferAtOnce(run *armciRun) {
	const goroutines, width = 16, 4
	rounds := quickOrHeavy(1, 50)
	// Each goroutine has a row of its own on every rank, and all share the last row.
	memory, err := armci.Malloc[int64](run.rt, (run.Size()*goroutines+1)*width)
	run.NoError(err)
	var group errgroup.Group
	for g := range goroutines {
		group.Go(func() error {
			var h armci.Handle
			for round := range rounds {
				base, value := memory.At((g+round)%run.Size()), int64(g+round)
				mine, shared := base.Add((run.Comm.Rank()*goroutines+g)*width), base.Add(run.Size()*goroutines*width)
				pair, apart := func(a, b int64) strided.Block[int64] { return strided.Matrix([]int64{a, b}, 2, 1, 1) }, []int{2, 1}
				got := pair(0, 0)
				err := errors.Join(mine.PutS(pair(value, 1), apart), mine.AccS(3, pair(1, value), apart),
					shared.NbAcc(&h, 2, []int64{1, 1, 1, 1}), mine.GetS(got, apart), h.Wait())
				if want := []int64{value + 3, 1 + 3*value}; err != nil || !slices.Equal(got.Data, want) {
					return errors.Join(err, fmt.Errorf("goroutine %d got %v, not %v", g, got.Data, want))
				}
			}
			return nil
		})
	}
	run.NoError(group.Wait())
	run.NoError(run.rt.Barrier())
	run.Equal(slices.Repeat([]int64{int64(2 * goroutines * rounds)}, width), memory.Local()[run.Size()*goroutines*width:])
}

func separateSlices(run *armciRun) {
	s := newShadow[complex128](run, 3000)
	for i, op := range transferOps() {
		collect := runtime.GC
		if !jobtest.Heavy() && (i != run.next || run.setup.strided == strided.IOV || !run.setup.allocate) {
			collect = nil // a collection is slow beside the transfer, so the ranks take turns
		}
		s.vector(op, byHandle, [][]place[complex128]{s.scattered(quickOrHeavy(12, 60), 1000)}, collect)
	}
	s.verify()
}

func freeWithoutWaiting(run *armciRun) {
	const n = 16 << 10 // too long to leave with the call
	ones := slices.Repeat([]float64{1}, n)
	memory, err := armci.Malloc[float64](run.rt, n)
	run.NoError(err)
	var h armci.Handle
	run.NoError(memory.At(run.next).NbAcc(&h, 2, ones))
	run.NoError(memory.At(run.next).NbAccS(nil, 2, strided.Matrix(ones, 2, n/4, n/4), []int{n / 2, 1}))
	run.NoError(memory.Free())
	memory, err = armci.Malloc[float64](run.rt, n)
	run.NoError(err)
	run.NoError(h.Wait())
	run.NoError(run.rt.Barrier())
	run.Equal(-1, slices.IndexFunc(memory.Local(), func(v float64) bool { return v != 0 }))
}

// randomTransfers has strides that are negative, zero or overlapping, and segments that overlap.
func randomTransfers(run *armciRun) {
	s := newShadow[int64](run, 120)
	for range quickOrHeavy(30, 500) {
		op, how := transferOps()[s.random.IntN(3)], completion(s.random.IntN(int(completions)))
		switch s.random.IntN(5) {
		case 0:
			p := s.scattered(1, 40)[0]
			s.contiguous(op, how, p.offset, p.n)
		case 1:
			s.vector(op, how, [][]place[int64]{s.scattered(1+s.random.IntN(10), 30)}, nil)
		case 2:
			at := s.random.IntN(len(s.model))
			old, err := s.memory.At(s.next).Add(at).FetchAdd(3)
			s.NoError(err)
			s.Equal(s.model[at], old)
			s.model[at] += 3
		default:
			axes := 1 + s.random.IntN(3)
			shape, here, there := make([]int, axes), make([]int, axes), make([]int, axes)
			for axis := range axes {
				shape[axis], here[axis], there[axis] = 1+s.random.IntN(12/axes-1), s.random.IntN(6), s.random.IntN(13)-6
			}
			if s.random.IntN(2) == 0 {
				here[axes-1], there[axes-1] = 1, 1
			}
			s.block(op, how, shape, here, there)
		}
	}
	s.verify()
}

func methodsDiffer(run *armciRun) {
	const segments = 20
	s := newShadow[float64](run, 100)
	want := map[iov.Method]win.Stats{
		iov.Auto: {Operations: 1}, iov.Direct: {Operations: 1},
		iov.Batched: {Operations: segments}, iov.Conservative: {Operations: segments, Flushes: segments},
	}[run.setup.vector]
	if run.setup.vector == iov.Direct && !run.setup.allocate {
		want.Operations = (segments + 6) / 7
	}
	counted := func(transfer func()) win.Stats {
		before := s.memory.Window().Stats()
		transfer()
		after := s.memory.Window().Stats()
		return win.Stats{Operations: after.Operations - before.Operations, Flushes: after.Flushes - before.Flushes}
	}
	var places []place[float64]
	for i := range segments {
		places = append(places, place[float64]{s, 4 * i, 2})
	}
	s.Equal(want, counted(func() { s.vector(win.Put, blocking, [][]place[float64]{places}, nil) }), "vector, %+v", run.setup)
	if run.setup.strided == strided.Direct {
		want = win.Stats{Operations: 1}
	}
	s.Equal(want, counted(func() { s.block(win.Put, blocking, []int{segments, 2}, []int{2, 1}, []int{4, 1}) }), "strided, %+v", run.setup)
	if run.setup.vector == iov.Batched && !run.setup.allocate {
		places = slices.Repeat(places, 11)
		s.Equal(win.Stats{Operations: 220, Flushes: 2}, counted(func() { s.vector(win.Put, blocking, [][]place[float64]{places}, nil) }))
	}
	s.verify()
}

func misusedTransfers(run *armciRun) {
	const n = 10
	s := newShadow[int64](run, n)
	freed, err := armci.Malloc[int64](run.rt, n)
	s.NoError(err)
	s.NoError(freed.Free())
	s.ErrorIs(freed.Free(), comm.ErrFreed)

	data, apart := []int64{-1, -2, -3, -4}, []int{3, 1}
	block := strided.Matrix(data, 2, 2, 2)
	refuse := func(class error, memory *armci.Allocation[int64], rank, offset int) {
		// Each list has good segments before the bad one.
		good := iov.Segment[int64]{Offset: 0, Local: data[:1]}
		lists := []armci.Vector[int64]{
			{Allocation: s.memory, Rank: s.next, Segments: []iov.Segment[int64]{good}},
			{Allocation: memory, Rank: rank, Segments: []iov.Segment[int64]{good, {Offset: offset, Local: data}}},
		}
		var h armci.Handle
		p := memory.At(rank).Add(offset)
		for i, err := range []error{
			p.Put(data), p.Get(data), p.Acc(2, data), p.NbPut(&h, data), p.NbGet(nil, data), p.NbAcc(&h, 2, data), h.Wait(),
			p.PutS(block, apart), p.GetS(block, apart), p.AccS(2, block, apart),
			p.NbPutS(&h, block, apart), p.NbGetS(&h, block, apart), p.NbAccS(nil, 2, block, apart), h.Wait(),
			armci.PutV(lists...), armci.GetV(lists...), armci.AccV(2, lists[1]),
			armci.NbPutV(&h, lists...), armci.NbGetV(&h, lists[1]), armci.NbAccV(nil, 2, lists...), h.Wait(),
		} {
			s.ErrorIs(err, class, "call %d at rank %d, offset %d, under %+v", i, rank, offset, run.setup)
		}
	}
	for _, offset := range []int{n - 3, n, -1, math.MaxInt, math.MinInt, 1 << 61} {
		refuse(comm.ErrRange, s.memory, s.next, offset)
	}
	refuse(comm.ErrRank, s.memory, -1, 0)
	refuse(comm.ErrRank, s.memory, s.Size(), 0)
	refuse(comm.ErrFreed, freed, s.next, 0)
	refuse(comm.ErrFreed, nil, 0, 0)

	p := s.memory.At(s.next)
	s.ErrorIs(p.PutS(strided.Matrix(data, 2, 2, 3), apart), comm.ErrRange, "the buffer is too short")
	s.ErrorIs(p.NbGetS(nil, strided.Matrix(data, 1, 5, 5), nil), comm.ErrRange, "the buffer is too short")
	s.ErrorIs(p.PutS(block, []int{-1, 1}), comm.ErrRange)
	s.ErrorIs(p.PutS(block, []int{1}), comm.ErrArgument)
	s.ErrorIs(p.PutS(strided.Block[int64]{Data: data}, nil), comm.ErrArgument, "the shape is forgotten")
	s.ErrorIs(p.NbGetS(nil, strided.Block[int64]{Data: data}, nil), comm.ErrArgument, "the shape is forgotten")
	s.Error(p.PutS(block, []int{math.MaxInt, 1}))
	s.Error(p.PutS(strided.Matrix(data, -2, 2, 2), apart))
	s.Error(p.PutS(strided.Matrix(data, 1<<32, 1<<32, 0), []int{0, 0}))
	s.Equal([]int64{-1, -2, -3, -4}, data)
	s.verify()
}
