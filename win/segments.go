package win

import (
	"cmp"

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

// DoSegments applies one operation to a list of segments on a rank, in order. It is a transfer
// with an indexed datatype on each side, whose local side may span separate slices.
func (w *Window[T]) DoSegments(op Op, scale T, segments []Segment[T], rank int) error {
	pin := w.home.Guard.Enter()
	a := access{update: update(op, scale), rank: rank}
	singles, err := w.checkSegments(&a, segments)
	if err == nil && w.profiled() {
		defer w.beginSegments(bySegments, &a, segments).End()
	}
	switch {
	case err != nil:
	case w.dynamic != nil:
		err = w.eachSegment(a, segments)
	case a.target.remote:
		err = w.sendSegments(&a, segments, singles)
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
	singles, err := w.checkSegments(&a, segments)
	if err != nil {
		return r.Keep(w.finish(pin, op, err))
	}
	if w.profiled() {
		defer w.beginSegments(startedSegments, &a, segments).End()
	}
	space := getScratch()
	there, packed := stage(space, &a, segments, singles)
	if there.Size() == 0 {
		return w.finish(pin, op, nil)
	}
	here, then := plan.Contiguous(a.update.Kind, len(packed)), space.release
	if op.Reads() {
		kept := append(make([]Segment[T], 0, len(segments)), segments...)
		then = func() {
			unstage(kept, packed, singles)
			space.release()
		}
	}
	return r.Keep(w.finish(pin, op, w.launch(r.set(), &a, &there, packed, &here, then)))
}

// CheckSegments is [Window.Check] for [Window.DoSegments].
func (w *Window[T]) CheckSegments(op Op, segments []Segment[T], rank int) error {
	_, err := w.checkSegments(&access{update: update[T](op, 1), rank: rank}, segments)
	return w.refused(op, err)
}

// checkSegments also reports whether it found every segment to be a single element.
func (w *Window[T]) checkSegments(a *access, segments []Segment[T]) (singles bool, err error) {
	if a.target, err = w.admit(a.rank); err != nil {
		return false, err
	}
	if w.dynamic != nil {
		each := func(i int) (access, int) {
			return access{update: a.update, rank: a.rank, offset: segments[i].Offset}, len(segments[i].Local) * kernel.SizeOf[T]()
		}
		return false, cmp.Or(w.vet(len(segments), each), w.checkOp(&a.update))
	}
	n := a.target.size / kernel.SizeOf[T]()
	leading := countSingles(segments, n)
	for i := leading; i < len(segments); i++ {
		// A sum that overflows is negative.
		if s := &segments[i]; (s.Offset|(s.Offset+len(s.Local))|(n-s.Offset-len(s.Local))) < 0 && len(s.Local) > 0 {
			return false, fault.Range.Errorf("segment %d has %d elements at offset %d of rank %d with %d", i, len(s.Local), s.Offset, a.rank, n)
		}
	}
	return leading == len(segments), w.checkOp(&a.update)
}

// countSingles returns how many segments, from the first on, are each one of n elements.
func countSingles[T Element](segments []Segment[T], n int) int {
	for i := range segments {
		if s := &segments[i]; len(s.Local) != 1 || uint(s.Offset) >= uint(n) {
			return i
		}
	}
	return len(segments)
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
