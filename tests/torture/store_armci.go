package torture

import (
	"cmp"
	"math/rand/v2"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// allocation is a store that uses package armci.
type allocation[T ga.Number] struct {
	ranked[T]
	putsAndAdds
	rt     *armci.Runtime
	memory *armci.Allocation[T]
}

// putsAndAdds is the choice of writes in the layers above win.
type putsAndAdds struct{}

func (putsAndAdds) writes() []win.Op { return []win.Op{win.Put, win.ScaledSum} }

func newAllocation[T ga.Number](t *team, geometry ranked[T]) (store[T], error) {
	memory, err := armci.Malloc[T](t.Runtime, geometry.size())
	if err != nil {
		return nil, err
	}
	geometry.local = memory.Local()
	return &allocation[T]{ranked: geometry, rt: t.Runtime, memory: memory}, nil
}

func (s *allocation[T]) String() string { return "allocation" }

func (s *allocation[T]) at(offset int) armci.Ptr[T] {
	p := s.point(offset)
	return s.memory.At(p.Rank).Add(p.Offset)
}

// calls is one family of calls, by operation.
type calls struct{ get, put, acc func() error }

// make makes the transfer's call, from the blocking family or, if there is one, the other.
func (t *transfer[T]) make(name string, blocking, nonblocking calls) error {
	family := blocking
	if t.call = name; t.nonblocking && nonblocking.get != nil {
		family = nonblocking
	}
	switch t.op {
	case win.Get:
		return family.get()
	case win.Put:
		return family.put()
	}
	return family.acc()
}

func (s *allocation[T]) transfer(rng *rand.Rand, t *transfer[T]) error {
	first := s.at(t.offsets[0])
	switch form := rng.IntN(4); {
	case !t.dense() && form < 2:
		t.call = "DoPoints"
		return s.memory.DoPoints(t.op, t.scale, t.local.Data, s.points(t.offsets))
	case !t.dense():
		vectors := make([]armci.Vector[T], len(t.offsets))
		for i, p := range s.points(t.offsets) {
			vectors[i] = armci.Vector[T]{Allocation: s.memory, Rank: p.Rank, Segments: []win.Segment[T]{{Offset: p.Offset, Local: t.local.Data[i:][:1]}}}
		}
		return transferVectors(t, vectors...)
	case form == 0:
		return transferVectors(t, armci.Vector[T]{Allocation: s.memory, Rank: first.Rank(), Segments: s.segments(rng, t)})
	case form == 1:
		return forAll(s.segments(rng, t), func(piece win.Segment[T]) error {
			if t.op != win.ScaledSum && oneIn(rng, 3) {
				words := kernel.Cast[int32](kernel.Bytes(piece.Local))
				p := armci.As[int32](s.memory).At(first.Rank()).Add(piece.Offset * len(words) / len(piece.Local))
				blocking, nonblocking := runCalls(t.handle, p, 0, words)
				return t.make("retyped", blocking, nonblocking)
			}
			blocking, nonblocking := runCalls(t.handle, s.memory.At(first.Rank()).Add(piece.Offset), t.scale, piece.Local)
			return t.make("contiguous", blocking, nonblocking)
		})
	}
	return transferStrided(t, first, t.local, []int{s.size(), s.stride(t), 1})
}

func runCalls[T ga.Number](h *armci.Handle, p armci.Ptr[T], scale T, data []T) (blocking, nonblocking calls) {
	return calls{
			func() error { return p.Get(data) },
			func() error { return p.Put(data) },
			func() error { return p.Acc(scale, data) },
		}, calls{
			func() error { return p.NbGet(h, data) },
			func() error { return p.NbPut(h, data) },
			func() error { return p.NbAcc(h, scale, data) },
		}
}

func transferStrided[T ga.Number](t *transfer[T], p armci.Ptr[T], block strided.Block[T], strides []int) error {
	return t.make("strided", calls{
		func() error { return p.GetS(block, strides) },
		func() error { return p.PutS(block, strides) },
		func() error { return p.AccS(t.scale, block, strides) },
	}, calls{
		func() error { return p.NbGetS(t.handle, block, strides) },
		func() error { return p.NbPutS(t.handle, block, strides) },
		func() error { return p.NbAccS(t.handle, t.scale, block, strides) },
	})
}

func transferVectors[T ga.Number](t *transfer[T], vectors ...armci.Vector[T]) error {
	return t.make("vector", calls{
		func() error { return armci.GetV(vectors...) },
		func() error { return armci.PutV(vectors...) },
		func() error { return armci.AccV(t.scale, vectors...) },
	}, calls{
		func() error { return armci.NbGetV(t.handle, vectors...) },
		func() error { return armci.NbPutV(t.handle, vectors...) },
		func() error { return armci.NbAccV(t.handle, t.scale, vectors...) },
	})
}

func (s *allocation[T]) fetchAdd(offset int, value T) (T, error) { return s.at(offset).FetchAdd(value) }

func (s *allocation[T]) exchange(rng *rand.Rand, offset int, known, value T) (T, error) {
	switch p := s.at(offset); rng.IntN(4) {
	case 0:
		return p.Swap(known + value)
	case 1:
		return swapIfEqual(known, known+value, p.CompareAndSwap)
	case 2:
		old, err := p.GetValue()
		return old, cmp.Or(err, p.PutValue(known+value))
	}
	return s.fetchAdd(offset, value)
}

func (s *allocation[T]) fence(rng *rand.Rand) error {
	if oneIn(rng, 2) {
		return s.rt.AllFence()
	}
	return forAll(rng.Perm(s.rt.Size()), s.rt.Fence)
}

func (s *allocation[T]) open(common *rand.Rand) (epoch[T], error) {
	inTwoSteps := func() error { return inTurn(s.rt.AllFence, s.rt.MessageBarrier) }
	return pick(common, epoch[T]{name: "Barrier", end: s.rt.Barrier}, epoch[T]{name: "AllFence", end: inTwoSteps}), nil
}

func (s *allocation[T]) free() error { return s.memory.Free() }
