package win

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
)

// Segment pairs a local slice with as many elements of a target, from Offset on:
//
//	struct {
//		Offset int
//		Local  []T
//	}
type Segment[T Element] = shm.Segment[T]

// stagedBytes is how much of a blocking list of segments is packed for the network at a time.
const stagedBytes = 1 << 20

// DoSegments applies one operation to a list of segments on a rank, in order. It is a transfer
// with an indexed datatype on each side, whose local side may span separate slices.
func (w *Window[T]) DoSegments(op Op, scale T, segments []Segment[T], rank int) error {
	pin := w.home.Guard.Enter()
	a := access{update: update(op, scale), rank: rank}
	err := w.checkSegments(&a, segments)
	if err == nil && w.profiled() {
		defer w.beginSegments(bySegments, &a, segments).End()
	}
	switch {
	case err != nil:
	case w.dynamic != nil:
		err = w.eachSegment(a, segments)
	case a.target.remote:
		err = w.sendSegments(&a, segments)
	default:
		err = w.applySegments(&a, segments)
	}
	return w.finish(pin, op, err)
}

// StartSegments begins a [Window.DoSegments] in the manner of [Window.Start]. It keeps the local
// slices, but not the list.
func (w *Window[T]) StartSegments(r *Request, op Op, scale T, segments []Segment[T], rank int) error {
	if !w.Remote(rank) || w.dynamic != nil {
		return r.Keep(w.DoSegments(op, scale, segments, rank))
	}
	pin := w.home.Guard.Enter()
	a := access{update: update(op, scale), rank: rank}
	if err := w.checkSegments(&a, segments); err != nil {
		return r.Keep(w.finish(pin, op, err))
	}
	if w.profiled() {
		defer w.beginSegments(startedSegments, &a, segments).End()
	}
	space := getScratch()
	there, packed := stage(space, &a, segments)
	if there.Size() == 0 {
		return w.finish(pin, op, nil)
	}
	here, then := plan.Contiguous(a.update.Kind, len(packed)), space.release
	if op.Reads() {
		kept := append(make([]Segment[T], 0, len(segments)), segments...)
		then = func() {
			unstage(kept, packed)
			space.release()
		}
	}
	return r.Keep(w.finish(pin, op, w.launch(r.set(), &a, &there, packed, &here, then)))
}

// CheckSegments is [Window.Check] for [Window.DoSegments].
func (w *Window[T]) CheckSegments(op Op, segments []Segment[T], rank int) error {
	return w.refused(op, w.checkSegments(&access{update: update[T](op, 1), rank: rank}, segments))
}

func (w *Window[T]) checkSegments(a *access, segments []Segment[T]) (err error) {
	if a.target, err = w.admit(a.rank); err != nil {
		return err
	}
	if w.dynamic != nil {
		each := func(i int) (access, int) {
			return access{update: a.update, rank: a.rank, offset: segments[i].Offset}, len(segments[i].Local) * kernel.SizeOf[T]()
		}
		return cmp.Or(w.vet(len(segments), each), w.checkOp(&a.update))
	}
	n := a.target.size / kernel.SizeOf[T]()
	for i := range segments {
		// A sum that overflows is negative.
		if s := &segments[i]; (s.Offset|(s.Offset+len(s.Local))|(n-s.Offset-len(s.Local))) < 0 && len(s.Local) > 0 {
			return fault.Range.Errorf("segment %d has %d elements at offset %d of rank %d with %d", i, len(s.Local), s.Offset, a.rank, n)
		}
	}
	return w.checkOp(&a.update)
}

// eachSegment does a checked list one by one, since each segment may lie in another region of a
// dynamic window.
func (w *Window[T]) eachSegment(a access, segments []Segment[T]) error {
	for _, s := range segments {
		if len(s.Local) > 0 {
			a.offset = s.Offset
			if err := w.single(a, kernel.Bytes(s.Local)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *window) single(a access, local []byte) error {
	all := plan.Contiguous(a.update.Kind, len(local))
	if err := w.check(&a, &all, &all, len(local)); err != nil {
		return err
	}
	return w.perform(&a, &all, local, &all)
}

// sendSegments packs short segments together, and sends long ones from where they are.
func (w *Window[T]) sendSegments(a *access, segments []Segment[T]) error {
	space, size := getScratch(), kernel.SizeOf[T]()
	defer space.release()
	for len(segments) > 0 {
		total := 0
		n := slices.IndexFunc(segments, func(s Segment[T]) bool { total += len(s.Local) * size; return total > stagedBytes })
		if n == 0 {
			long, all := *a, plan.Contiguous(a.update.Kind, total)
			long.base = segments[0].Offset * size
			if err := w.perform(&long, &all, kernel.Bytes(segments[0].Local), &all); err != nil {
				return err
			}
			segments = segments[1:]
			continue
		} else if n < 0 {
			n = len(segments)
		}
		there, packed := stage(space, a, segments[:n])
		here := plan.Contiguous(a.update.Kind, len(packed))
		if err := w.perform(a, &there, packed, &here); err != nil {
			return err
		}
		if shm.Reads(a.update.Op) {
			unstage(segments[:n], packed)
		}
		segments = segments[n:]
	}
	return nil
}

// stage returns the target layout of segments and a packed form of their local side, which is
// filled in unless the access reads.
func stage[T Element](space *scratch, a *access, segments []Segment[T]) (plan.Plan, []byte) {
	runs, size := resize(&space.runs, len(segments))[:0], kernel.SizeOf[T]()
	for i := range segments {
		if s := &segments[i]; len(s.Local) > 0 {
			runs = append(runs, plan.Run{Offset: s.Offset * size, Bytes: len(s.Local) * size})
		}
	}
	there := plan.Irregular(a.update.Kind, runs)
	packed := space.bytes(there.Size())
	if !shm.Reads(a.update.Op) {
		rest := kernel.Cast[T](packed)
		for i := range segments {
			move(rest, segments[i].Local)
			rest = rest[len(segments[i].Local):]
		}
	}
	return there, packed
}

func unstage[T Element](segments []Segment[T], packed []byte) {
	rest := kernel.Cast[T](packed)
	for i := range segments {
		n := len(segments[i].Local)
		move(segments[i].Local, rest[:n])
		rest = rest[n:]
	}
}
