package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// armciSetup is one combination of the settings that change how a transfer is made.
type armciSetup struct {
	strided          strided.Method
	vector           iov.Method
	allocate, atomic bool
}

// armciSetups returns every strided method with every vector method, on both flavours of window.
func armciSetups(atomic bool) (all []armciSetup) {
	for _, s := range []strided.Method{strided.Direct, strided.IOV} {
		for _, v := range []iov.Method{iov.Auto, iov.Direct, iov.Batched, iov.Conservative} {
			all = append(all, armciSetup{s, v, true, atomic}, armciSetup{s, v, false, atomic})
		}
	}
	return all
}

// start returns a runtime with the settings. Half of the setups also cut lists into pieces.
func (s armciSetup) start(r *jobtest.Rank) *armci.Runtime {
	options := []armci.Option{
		armci.StridedMethod(s.strided), armci.VectorMethod(s.vector),
		armci.Set("ARMCI_USE_WIN_ALLOCATE", fmt.Sprint(s.allocate)), armci.Set("ARMCI_RMA_ATOMICITY", fmt.Sprint(s.atomic)),
	}
	if !s.allocate {
		options = append(options, armci.BatchedLimit(100), armci.Set("ARMCI_IOV_DTYPE_CHUNK", "7"))
	}
	return r.Runtime(options...)
}

// armciRun is a rank's work under one setup.
type armciRun struct {
	*jobtest.Rank
	setup  armciSetup
	rt     *armci.Runtime
	random *rand.Rand
	next   int // the rank that this one works on
}

// underSetups makes a case that runs body under each setup, and closes its runtime.
func underSetups(name string, setups []armciSetup, body func(*armciRun)) Case {
	return Case{Name: name, Ranks: Ranks, Run: func(r *jobtest.Rank) {
		for i, setup := range setups {
			run := &armciRun{r, setup, setup.start(r), rand.New(rand.NewPCG(uint64(i), uint64(r.Rank()))), (r.Rank() + 1) % r.Size()}
			body(run)
			r.NoError(run.rt.Close())
		}
	}}
}

// quickOrHeavy picks the size of a case.
func quickOrHeavy(quick, heavy int) int {
	if jobtest.Heavy() {
		return heavy
	}
	return quick
}

// completion is a way to issue a transfer and to learn that it has finished with its buffer.
type completion int

const (
	blocking completion = iota
	byHandle
	byFence
	completions
)

// transferOps are ARMCI's three transfers.
func transferOps() []win.Op { return []win.Op{win.Put, win.ScaledSum, win.Get} }

// shadow is the next rank's part of an allocation, which only this rank works on, and a serial model
// of it.
type shadow[T armci.Number] struct {
	*armciRun
	memory *armci.Allocation[T]
	model  []T
	scale  T
}

func newShadow[T armci.Number](run *armciRun, n int) *shadow[T] {
	memory, err := armci.Malloc[T](run.rt, n)
	run.NoError(err)
	s := &shadow[T]{armciRun: run, memory: memory, model: make([]T, n), scale: -2}
	switch scale := any(&s.scale).(type) {
	case *complex64:
		*scale = 2 - 1i
	case *complex128:
		*scale = 2 - 1i
	}
	s.contiguous(win.Put, blocking, 0, n)
	return s
}

// values returns small numbers, whose sums are exact in every type.
func (s *shadow[T]) values(n int) []T {
	var choices [64]T
	for i := 1; i < len(choices); i++ {
		choices[i] = choices[i-1] + 1
		if i%3 == 0 {
			choices[i] += s.scale
		}
	}
	values := make([]T, n)
	for i := range values {
		values[i] = choices[s.random.Uint64()%64]
	}
	return values
}

// apply does to one element of the model, and one of a buffer, what op should.
func (s *shadow[T]) apply(op win.Op, local *T, there int) {
	switch op {
	case win.Put:
		s.model[there] = *local
	case win.Get:
		*local = s.model[there]
	default:
		s.model[there] += s.scale * *local
	}
}

// issue calls one form of a transfer, and returns when that has finished with its buffer.
func (s *shadow[T]) issue(how completion, block func() error, start func(*armci.Handle) error) {
	var h armci.Handle
	switch how {
	case blocking:
		s.NoError(block())
	case byHandle:
		s.NoError(start(&h))
		s.NoError(h.Wait())
	default:
		s.NoError(start(nil))
		s.NoError(s.rt.Fence(s.next))
	}
}

func (s *shadow[T]) same(want, got []T, what string) {
	s.Len(got, len(want), what)
	for i := range want {
		if got[i] != want[i] {
			s.Failf("wrong value", "%s under %+v: element %d is %v, not %v", what, s.setup, i, got[i], want[i])
		}
	}
}

func (s *shadow[T]) contiguous(op win.Op, how completion, offset, n int) {
	p, local := s.memory.At(s.next).Add(offset), s.values(n)
	want := slices.Clone(local)
	for i := range want {
		s.apply(op, &want[i], offset+i)
	}
	switch op {
	case win.Put:
		s.issue(how, func() error { return p.Put(local) }, func(h *armci.Handle) error { return p.NbPut(h, local) })
	case win.Get:
		s.issue(how, func() error { return p.Get(local) }, func(h *armci.Handle) error { return p.NbGet(h, local) })
	default:
		s.issue(how, func() error { return p.Acc(s.scale, local) }, func(h *armci.Handle) error { return p.NbAcc(h, s.scale, local) })
	}
	s.same(want, local, "a contiguous buffer")
}

// reach returns the least and greatest offsets in a block.
func reach(shape, strides []int) (least, greatest int) {
	for axis, length := range shape {
		step := max(length-1, 0) * strides[axis]
		least, greatest = least+min(step, 0), greatest+max(step, 0)
	}
	return least, greatest
}

// strided transfers a block at a random place, and models it by a nested loop.
func (s *shadow[T]) block(op win.Op, how completion, shape, localStrides, strides []int) {
	least, greatest := reach(shape, strides)
	offset := s.random.IntN(len(s.model)-greatest+least) - least
	_, last := reach(shape, localStrides)
	p, local := s.memory.At(s.next).Add(offset), strided.Block[T]{Data: s.values(last + 3), Shape: shape, Strides: localStrides}
	want := slices.Clone(local.Data)
	var loop func(axis, here, there int)
	loop = func(axis, here, there int) {
		if axis == len(shape) {
			s.apply(op, &want[here], there)
			return
		}
		for i := range shape[axis] {
			loop(axis+1, here+i*localStrides[axis], there+i*strides[axis])
		}
	}
	loop(0, 0, offset)
	switch op {
	case win.Put:
		s.issue(how, func() error { return p.PutS(local, strides) }, func(h *armci.Handle) error { return p.NbPutS(h, local, strides) })
	case win.Get:
		s.issue(how, func() error { return p.GetS(local, strides) }, func(h *armci.Handle) error { return p.NbGetS(h, local, strides) })
	default:
		s.issue(how, func() error { return p.AccS(s.scale, local, strides) },
			func(h *armci.Handle) error { return p.NbAccS(h, s.scale, local, strides) })
	}
	s.same(want, local.Data, fmt.Sprint("the buffer of ", op, shape, localStrides, strides))
}

// place is where a segment lies in a shadow.
type place[T armci.Number] struct {
	in        *shadow[T]
	offset, n int
}

// vector transfers each list of places as one descriptor, all in one call. Each segment has a slice
// of its own; meanwhile, if there is one, runs once a non-blocking call has begun.
func (s *shadow[T]) vector(op win.Op, how completion, lists [][]place[T], meanwhile func()) {
	total := 0
	for _, places := range lists {
		for _, p := range places {
			total += p.n
		}
	}
	want := s.values(total)
	rest, vectors := want, make([]armci.Vector[T], len(lists))
	for i, places := range lists {
		segments := make([]iov.Segment[T], len(places))
		for k := len(places) - 1; k >= 0; k-- { // for descending addresses
			segments[k] = iov.Segment[T]{Offset: places[k].offset, Local: make([]T, places[k].n)}
		}
		for k, p := range places {
			copy(segments[k].Local, rest)
			for j := range p.n {
				p.in.apply(op, &rest[j], p.offset+j)
			}
			rest = rest[p.n:]
		}
		vectors[i] = armci.Vector[T]{Allocation: places[0].in.memory, Rank: s.next, Segments: segments}
	}
	block, start := armci.PutV[T], armci.NbPutV[T]
	switch op {
	case win.Get:
		block, start = armci.GetV[T], armci.NbGetV[T]
	case win.ScaledSum:
		block = func(v ...armci.Vector[T]) error { return armci.AccV(s.scale, v...) }
		start = func(h *armci.Handle, v ...armci.Vector[T]) error { return armci.NbAccV(h, s.scale, v...) }
	}
	s.issue(how, func() error { return block(vectors...) }, func(h *armci.Handle) error {
		if meanwhile != nil {
			defer meanwhile()
		}
		return start(h, vectors...)
	})
	got := make([]T, 0, total)
	for _, v := range vectors {
		for _, segment := range v.Segments {
			got = append(got, segment.Local...)
		}
	}
	s.same(want, got, fmt.Sprint("the segments of ", op))
}

// scattered returns places of 0 to most elements, which may overlap.
func (s *shadow[T]) scattered(count, most int) []place[T] {
	places := make([]place[T], count)
	for i := range places {
		n := s.random.IntN(most + 1)
		places[i] = place[T]{s, s.random.IntN(len(s.model) - n + 1), n}
	}
	return places
}

// verify has the owner of the memory compare it with the model. It is collective.
func (s *shadow[T]) verify() {
	s.NoError(s.rt.Barrier())
	s.NoError(comm.Send(s.Comm, s.model, s.next, 0))
	want := make([]T, len(s.model))
	_, err := comm.Recv(s.Comm, want, (s.Comm.Rank()+s.Size()-1)%s.Size(), 0)
	s.NoError(err)
	s.same(want, s.memory.Local(), "the target's memory")
	s.NoError(s.rt.Barrier())
}
