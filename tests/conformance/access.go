package conformance

import (
	"math"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

// memory is a window of bytes in which each rank has zeroed memory, and where that starts.
type memory struct {
	*win.Window[byte]
	// offset returns the byte offset at which a rank's memory starts, a multiple of 16.
	offset func(rank int) int
}

// windowMaker makes a window of some flavour with n bytes on the calling rank, collectively.
type windowMaker func(r *jobtest.Rank, n int) memory

func allocatedWindow(r *jobtest.Rank, n int) memory {
	w, err := win.Allocate[byte](r.Comm, n)
	r.NoError(err)
	return memory{w, func(int) int { return 0 }}
}

func accessCases() []Case {
	return append(datatypeCases("Allocated", allocatedWindow),
		Case{"MisuseWritesNothing", 2, misuseWritesNothing},
		Case{"FreedWindowRefusesAccess", 2, freedWindowRefusesAccess},
		Case{"BadLengthFailsAllocationOnAll", Ranks, badLengthFailsAllocationOnAll},
	)
}

// datatypeCases returns the cases that hold for every flavour of window, on the other rank's
// memory and on a rank's own. Their names begin with the flavour.
func datatypeCases(flavour string, create windowMaker) []Case {
	var cases []Case
	for _, k := range []struct {
		name string
		run  func(pairing)
	}{
		{"FetchWithEmptyOrigin", fetchWithEmptyOrigin},
		{"FetchIntoVector", fetchIntoVector},
		{"FetchIntoDisplacedResult", fetchIntoDisplacedResult},
		{"ReplaceFromDisplacedOrigin", replaceFromDisplacedOrigin},
		{"ReplaceAtEndOfWindow", replaceAtEndOfWindow},
		{"SumThroughNestedTypes", sumThroughNestedTypes},
	} {
		cases = append(cases, Case{flavour + k.name, 2, func(r *jobtest.Rank) {
			k.run(pairing{r, create, 1 - r.Rank()})
			k.run(pairing{r, create, r.Rank()})
		}})
	}
	return append(cases, Case{flavour + "UnevenAndEmptySizes", Ranks, func(r *jobtest.Rank) { unevenAndEmptySizes(r, create) }})
}

// pairing is a rank that works on one rank's memory, on which no other works.
type pairing struct {
	*jobtest.Rank
	create windowMaker
	peer   int
}

// openWith makes a window that holds values on each rank, and returns it in an epoch, with the
// start of the peer's part.
func openWith[T win.Element](p pairing, values ...T) (*win.Window[T], win.Target) {
	size := datatype.Of[T]().Size()
	m := p.create(p.Rank, len(values)*size)
	w := win.As[T](m.Window)
	p.NoError(w.LockAll())
	p.NoError(w.Put(values, p.Comm.Rank(), m.offset(p.Comm.Rank())/size))
	p.NoError(p.Barrier())
	return w, win.Target{Rank: p.peer, Offset: m.offset(p.peer) / size}
}

// closeHolding checks what the target holds, and frees the window.
func closeHolding[T win.Element](r *jobtest.Rank, w *win.Window[T], at win.Target, want ...T) {
	got := make([]T, len(want))
	r.NoError(w.Get(got, at.Rank, at.Offset))
	r.Equal(want, got)
	r.NoError(w.UnlockAll())
	r.NoError(w.Free())
}

// fetchInto fetches the first elements of the peer into three elements of -1.
func fetchInto(p pairing, layout datatype.Type) []int32 {
	w, to := openWith[int32](p, 41, 42)
	result := []int32{-1, -1, -1}
	p.NoError(w.GetAccumulate(win.NoOp, win.Origin[int32]{}, win.Origin[int32]{Data: result, Type: &layout}, to))
	closeHolding(p.Rank, w, to, 41, 42)
	return result
}

func fetchWithEmptyOrigin(p pairing) {
	p.Equal([]int32{41, -1, -1}, fetchInto(p, datatype.Of[int32]()))
}

func fetchIntoVector(p pairing) {
	p.Equal([]int32{41, -1, 42}, fetchInto(p, datatype.Vector(2, 1, 2, datatype.Of[int32]())))
}

func fetchIntoDisplacedResult(p pairing) {
	p.Equal([]int32{-1, -1, 41}, fetchInto(p, datatype.Indexed([]int{1}, []int{2}, datatype.Of[int32]())))
}

func replaceFromDisplacedOrigin(p pairing) {
	element := datatype.Of[int32]()
	w, to := openWith[int32](p, 1, 2, 3)
	second := datatype.Indexed([]int{1}, []int{1}, element)
	p.NoError(w.Transfer(win.Replace, win.Origin[int32]{Data: []int32{-2, 7}, Type: &second}, to))
	block, two := datatype.Indexed([]int{2}, []int{1}, element), datatype.Contiguous(2, element)
	p.NoError(w.Transfer(win.Replace, win.Origin[int32]{Data: []int32{-2, 8, 9}, Type: &block}, win.Target{Rank: to.Rank, Offset: to.Offset + 1, Type: &two}))
	closeHolding(p.Rank, w, to, 7, 8, 9)
}

func replaceAtEndOfWindow(p pairing) {
	want := make([]int32, 312)
	w, to := openWith(p, want...)
	replace := func(displacement int, values ...int32) error {
		layout := datatype.Indexed([]int{2}, []int{displacement}, datatype.Of[int32]())
		return w.Transfer(win.Replace, win.Origin[int32]{Data: values}, win.Target{Rank: to.Rank, Offset: to.Offset, Type: &layout})
	}
	p.NoError(replace(310, 5, 6))
	p.ErrorIs(replace(311, 7, 8), comm.ErrRange)
	want[310], want[311] = 5, 6
	closeHolding(p.Rank, w, to, want...)
}

func sumThroughNestedTypes(p pairing) {
	w, to := openWith(p, 0.5, 0)
	element := datatype.Of[float64]()
	one := datatype.Contiguous(1, element)
	for _, layout := range []datatype.Type{one, element, datatype.Vector(1, 1, 3, datatype.Struct(datatype.Field{Count: 1, Type: one}))} {
		p.NoError(w.Transfer(win.Sum, win.Origin[float64]{Data: []float64{2}, Type: &layout}, win.Target{Rank: to.Rank, Offset: to.Offset, Type: &layout}))
	}
	mixed := datatype.Struct(datatype.Field{Count: 1, Type: element}, datatype.Field{Offset: 8, Count: 1, Type: datatype.Of[int64]()})
	ones := datatype.Bytes([]float64{1, 1})
	p.ErrorIs(win.As[byte](w).Transfer(win.Sum, win.Origin[byte]{Data: ones, Type: &mixed}, win.Target{Rank: to.Rank, Offset: 8 * to.Offset, Type: &mixed}), comm.ErrType)
	closeHolding(p.Rank, w, to, 6.5, 0)
}

func unevenAndEmptySizes(r *jobtest.Rank, create windowMaker) {
	for _, sizes := range [][]int{{0, 24, 0, 8}, {0, 0, 0, 0}, {1, 3, 5, 7}} {
		w := create(r, sizes[r.Rank()])
		r.NoError(w.LockAll())
		for rank, size := range sizes {
			r.NoError(w.Put(nil, rank, w.offset(rank)))
			r.NoError(w.Get(nil, rank, w.offset(rank)))
			r.ErrorIs(w.Get(make([]byte, size+1), rank, w.offset(rank)), comm.ErrRange)
			if size > 0 {
				r.NoError(w.Accumulate(win.Sum, []byte{1}, rank, w.offset(rank)+size-1))
			}
		}
		r.NoError(w.FlushAll())
		r.NoError(r.Barrier())
		want := make([]byte, sizes[r.Rank()])
		if len(want) > 0 {
			want[len(want)-1] = byte(len(sizes))
		}
		closeHolding(r, w.Window, win.Target{Rank: r.Rank(), Offset: w.offset(r.Rank())}, want...)
	}
}

func misuseWritesNothing(r *jobtest.Rank) {
	w, to := openWith[float64](pairing{r, allocatedWindow, 1 - r.Rank()}, 1, 2, 3, 4)
	nines, element := []float64{9, 9}, datatype.Of[float64]()
	for _, op := range []win.Op{win.Put, win.Get, win.Sum, win.Replace} {
		for _, offset := range []int{-1, 3, 4, math.MaxInt, math.MinInt, 1 << 61} {
			r.ErrorIs(w.Do(op, 1, nines, to.Rank, offset), comm.ErrRange, "%v at %d", op, offset)
		}
		for _, rank := range []int{-1, 2, math.MaxInt} {
			r.ErrorIs(w.Do(op, 1, nines, rank, 0), comm.ErrRank)
		}
		for _, bad := range []struct {
			layout datatype.Type
			want   error
		}{
			{datatype.Contiguous(2, datatype.Of[int64]()), comm.ErrType},
			{datatype.Contiguous(1, element), comm.ErrArgument},
			{datatype.Contiguous(-2, element), comm.ErrArgument},
			{datatype.Vector(2, 1, math.MaxInt, element), comm.ErrArgument},
			{datatype.Vector(2, 1, 4, element), comm.ErrRange},
			{datatype.Vector(2, 1, -1, element), comm.ErrRange},
		} {
			r.ErrorIs(w.Transfer(op, win.Origin[float64]{Data: nines}, win.Target{Rank: to.Rank, Type: &bad.layout}), bad.want)
		}
		beyond := datatype.Vector(2, 1, 2, element)
		r.ErrorIs(w.Transfer(op, win.Origin[float64]{Data: nines, Type: &beyond}, to), comm.ErrRange)
	}
	r.ErrorIs(w.Accumulate(win.BitOr, nines, to.Rank, 0), comm.ErrType)
	_, err := w.FetchAndOp(win.Sum, 9, to.Rank, 4)
	r.ErrorIs(err, comm.ErrRange)
	_, err = w.CompareAndSwap(1, 9, to.Rank, -1)
	r.ErrorIs(err, comm.ErrRange)
	r.NoError(w.UnlockAll())
	r.ErrorIs(w.Put(nines, to.Rank, 0), comm.ErrEpoch)
	r.NoError(w.LockAll())
	r.Equal([]float64{9, 9}, nines)
	closeHolding(r, w, to, 1, 2, 3, 4)
}

func freedWindowRefusesAccess(r *jobtest.Rank) {
	p := pairing{r, allocatedWindow, 1 - r.Rank()}
	old, to := openWith[int64](p, 1)
	closeHolding(r, old, to, 1)
	w, _ := openWith[int64](p, 2) // in the same memory
	r.ErrorIs(old.Put([]int64{9}, to.Rank, 0), comm.ErrFreed)
	_, err := old.FetchAndOp(win.Sum, 9, to.Rank, 0)
	r.ErrorIs(err, comm.ErrFreed)
	r.ErrorIs(old.Free(), comm.ErrFreed)
	r.Nil(old.Local())
	closeHolding(r, w, to, 2)
}

func badLengthFailsAllocationOnAll(r *jobtest.Rank) {
	for _, bad := range []struct {
		length int
		want   error
	}{{-1, comm.ErrArgument}, {1 << 50, comm.ErrNoMemory}, {1 << 61, comm.ErrNoMemory}} {
		n := 8
		if r.Rank() == 2 {
			n = bad.length
		}
		_, err := win.Allocate[float64](r.Comm, n)
		r.ErrorIs(err, bad.want)
	}
	r.NoError(allocatedWindow(r, 8).Free())
}
