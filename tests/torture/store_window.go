package torture

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/win"
)

// window is a store that uses package win.
type window[T ga.Number] struct {
	ranked[T]
	w      *win.Window[T]
	buffer *win.Buffer[T] // behind the window, or nil
}

func newWindow[T ga.Number](t *team, geometry ranked[T]) (store[T], error) {
	s := &window[T]{ranked: geometry}
	var options []win.Option
	maybe := func(rng *rand.Rand, odds int, option win.Option) {
		if oneIn(rng, odds) {
			options = append(options, option)
		}
	}
	maybe(t.common, 5, win.AlwaysOpen())
	maybe(t.private, 6, win.Atomic())
	maybe(t.private, 6, win.Synchronous())
	flavour := pick(t.common, win.Allocated, win.Created, win.Shared, win.Dynamic)
	if flavour == win.Shared && t.oneHost {
		maybe(t.common, 2, win.Noncontiguous())
	} else if maybe(t.common, 4, win.Engine("pt2pt")); flavour == win.Shared {
		flavour = win.Allocated
	}
	return s, s.make(t, flavour, options)
}

func (s *window[T]) make(t *team, flavour win.Flavour, options []win.Option) (err error) {
	if flavour == win.Allocated || flavour == win.Shared {
		allocate := map[win.Flavour]func(*comm.Comm, int, ...win.Option) (*win.Window[T], error){
			win.Allocated: win.Allocate[T], win.Shared: win.AllocateShared[T],
		}[flavour]
		if s.w, err = allocate(t.Comm(), s.size(), options...); err == nil {
			s.local = s.w.Local()
		}
		return err
	}
	skipped := t.private.IntN(4) // so that the memory is not aligned to a cache line
	if oneIn(t.private, 2) {
		s.local = make([]T, skipped+s.size())[skipped:]
	} else if s.buffer, err = win.Alloc[T](t.Comm(), skipped+s.size()); err != nil {
		return err
	} else {
		s.local = s.buffer.Data()[skipped:]
	}
	if flavour == win.Created {
		s.w, err = win.Create(t.Comm(), s.local, options...)
		return err
	}
	if s.w, err = win.CreateDynamic[T](t.Comm(), options...); err != nil {
		return err
	}
	address, err := s.w.Attach(s.local)
	if err == nil {
		s.bases, err = comm.Allgather(t.Comm(), []int{address})
	}
	return err
}

func (s *window[T]) String() string {
	return fmt.Sprintf("window %+v", s.w.Info())
}

func (s *window[T]) writes() []win.Op {
	ops := []win.Op{win.Put, win.Put, win.Replace, win.Sum, win.ScaledSum}
	if !isComplex[T]() {
		ops = slices.Concat(ops, ops, []win.Op{win.Min, win.Max})
	}
	if isInteger[T]() {
		ops = append(ops, win.Prod, win.BitAnd, win.BitOr, win.BitXor, win.LogicalAnd, win.LogicalOr, win.LogicalXor)
	}
	return ops
}

func (s *window[T]) transfer(rng *rand.Rand, t *transfer[T]) error {
	if t.op == win.Get && oneIn(rng, 4) {
		t.op = win.AtomicGet
	}
	if !t.dense() {
		t.call = "DoPoints"
		return s.w.DoPoints(t.op, t.scale, t.local.Data, s.points(t.offsets))
	}
	first := s.point(t.offsets[0])
	switch form := rng.IntN(6); {
	case form == 0 && t.nonblocking:
		t.call = "StartSegments"
		return s.w.StartSegments(t.handle, t.op, t.scale, s.segments(rng, t), first.Rank)
	case form == 0:
		t.call = "DoSegments"
		return s.w.DoSegments(t.op, t.scale, s.segments(rng, t), first.Rank)
	case form == 1 && !t.nonblocking:
		t.call = "contiguous"
		return forAll(s.segments(rng, t), func(piece win.Segment[T]) error {
			return s.transferRun(rng, t, piece.Local, first.Rank, piece.Offset)
		})
	case form == 2 && !t.nonblocking:
		t.call = "DoRows"
		rows := win.Rows{Count: t.local.Shape[1], Length: t.width(), Stride: s.stride(t), LocalStride: t.local.Strides[1]}
		return s.w.DoRows(t.op, t.scale, t.local.Data, first.Rank, first.Offset, rows)
	}
	return s.transferTyped(rng, t, first)
}

func (s *window[T]) transferRun(rng *rand.Rand, t *transfer[T], data []T, rank, offset int) error {
	switch form := rng.IntN(3); {
	case form == 0 || t.op == win.AtomicGet:
		return s.w.Do(t.op, t.scale, data, rank, offset)
	case form == 1 && (t.op == win.Get || t.op == win.Put):
		return win.As[byte](s.w).Do(t.op, 0, datatype.Bytes(data), rank, offset*datatype.Of[T]().Size())
	case t.op == win.Get:
		return s.w.Get(data, rank, offset)
	case t.op == win.Put:
		return s.w.Put(data, rank, offset)
	case t.op == win.ScaledSum:
		return s.w.AddScaled(t.scale, data, rank, offset)
	}
	return s.w.Accumulate(t.op, data, rank, offset)
}

func (s *window[T]) transferTyped(rng *rand.Rand, t *transfer[T], first win.Point) error {
	rows := t.local.Shape[1]
	origin := win.Origin[T]{Data: t.local.Data, Scale: t.scale}
	if !t.packed || oneIn(rng, 2) {
		origin.Type = matrixType[T](rng, rows, t.width(), t.local.Strides[1])
	}
	to := win.Target{Rank: first.Rank, Offset: first.Offset, Type: matrixType[T](rng, rows, t.width(), s.stride(t))}
	if t.op != win.Put && !t.op.Reads() && oneIn(rng, 3) {
		t.call, t.old = "GetAccumulate", make([]T, len(t.offsets))
		if t.nonblocking {
			return s.w.StartGetAccumulate(t.handle, t.op, origin, win.Origin[T]{Data: t.old}, to)
		}
		return s.w.GetAccumulate(t.op, origin, win.Origin[T]{Data: t.old}, to)
	}
	if t.call = "Transfer"; t.nonblocking {
		return s.w.Start(t.handle, t.op, origin, to)
	}
	return s.w.Transfer(t.op, origin, to)
}

// matrixType describes rows that are stride elements apart, by any of the constructors.
func matrixType[T ga.Number](rng *rand.Rand, rows, length, stride int) *datatype.Type {
	element := datatype.Of[T]()
	switch form := rng.IntN(5); {
	case form == 0:
		return new(datatype.Vector(rows, length, stride, element))
	case form == 1 && stride > 0:
		return new(datatype.Subarray([]int{rows, stride}, []int{0, 0}, []int{rows, length}, element))
	case form == 2 && stride > 0:
		return new(datatype.Contiguous(rows, datatype.Resized(datatype.Contiguous(length, element), 0, stride*element.Size())))
	case form == 3:
		rest := datatype.ByteVector(rows-1, length, stride*element.Size(), element)
		return new(datatype.Struct(datatype.Field{Count: length, Type: element}, datatype.Field{Offset: stride * element.Size(), Count: 1, Type: rest}))
	}
	var lengths, displacements []int
	for row := range rows {
		cut := rng.IntN(length + 1)
		lengths, displacements = append(lengths, cut, length-cut), append(displacements, row*stride, row*stride+cut)
	}
	return new(datatype.Indexed(lengths, displacements, element))
}

func (s *window[T]) fetchAdd(offset int, value T) (T, error) {
	p := s.point(offset)
	return s.w.FetchAdd(value, p.Rank, p.Offset)
}

func (s *window[T]) exchange(rng *rand.Rand, offset int, known, value T) (T, error) {
	switch p := s.point(offset); rng.IntN(4) {
	case 0:
		return s.w.FetchAndOp(win.Replace, known+value, p.Rank, p.Offset)
	case 1:
		return s.w.FetchAndOp(win.Sum, value, p.Rank, p.Offset)
	case 2:
		return swapIfEqual(known, known+value, func(expected, replacement T) (T, error) {
			return s.w.CompareAndSwap(expected, replacement, p.Rank, p.Offset)
		})
	}
	return s.fetchAdd(offset, value)
}

func (s *window[T]) fence(rng *rand.Rand) error {
	if oneIn(rng, 2) {
		return s.w.FlushAll()
	}
	return forAll(rng.Perm(len(s.bases)), s.w.Flush)
}

func (s *window[T]) open(common *rand.Rand) (epoch[T], error) {
	w, ranks := s.w, common.Perm(len(s.bases))
	thenMeet := func(end func() error) func() error {
		return func() error { return inTurn(end, w.Comm().Barrier) }
	}
	if w.Info().AlwaysOpen {
		return epoch[T]{name: "FlushAll", end: thenMeet(w.FlushAll)}, nil
	}
	switch common.IntN(4) {
	case 0:
		return epoch[T]{name: "Fence", end: pick(common, w.Fence, w.LastFence)}, w.Fence()
	case 1:
		return epoch[T]{name: "LockAll", end: thenMeet(w.UnlockAll)}, w.LockAll()
	case 2:
		unlock := func() error { return forAll(ranks, w.Unlock) }
		return epoch[T]{name: "Lock", end: thenMeet(unlock)}, forAll(ranks, func(rank int) error { return w.Lock(win.LockShared, rank) })
	}
	wait := pick(common, w.Wait, s.pollExposure)
	return epoch[T]{name: "Post", end: func() error { return inTurn(w.Complete, wait) }},
		inTurn(func() error { return w.Post(ranks...) }, func() error { return w.Begin(ranks...) })
}

func (s *window[T]) pollExposure() error { return poll(s.w.Test) }

// poll calls test until it is done or fails.
func poll(test func() (done bool, err error)) error {
	for {
		if done, err := test(); done || err != nil {
			return err
		}
		runtime.Gosched()
	}
}

func (s *window[T]) free() error {
	if s.w.Info().Flavour == win.Dynamic {
		if err := s.w.Detach(s.bases[s.rank]); err != nil {
			return err
		}
	}
	if err := s.w.Free(); err != nil || s.buffer == nil {
		return err
	}
	return s.buffer.Free()
}
