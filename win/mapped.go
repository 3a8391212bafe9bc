package win

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
)

// This file has the loops that apply checked lists to mapped memory.

func (w *Window[T]) applySegments(a *access, scale T, segments []Segment[T]) error {
	t := a.target
	if err := t.settle(); err != nil {
		return err
	}
	there := kernel.Cast[T](t.Bytes)
	switch Op(a.update.Op) {
	case Put:
		putSegments(there, segments)
	case Get:
		getSegments(there, segments)
	default:
		return w.updateSegments(a, scale, segments)
	}
	return nil
}

// The single elements at the head of a list have a loop of their own, since one that also makes
// calls keeps nothing in registers.

func putSegments[T Element](there []T, segments []Segment[T]) {
	for i := 0; i < len(segments); i++ {
		for ; i < len(segments) && len(segments[i].Local) == 1; i++ {
			there[segments[i].Offset] = segments[i].Local[0]
		}
		if i < len(segments) && len(segments[i].Local) > 0 {
			kernel.Copy(kernel.Bytes(there[segments[i].Offset:]), kernel.Bytes(segments[i].Local))
		}
	}
}

func getSegments[T Element](there []T, segments []Segment[T]) {
	for i := 0; i < len(segments); i++ {
		for ; i < len(segments) && len(segments[i].Local) == 1; i++ {
			segments[i].Local[0] = there[segments[i].Offset]
		}
		if i < len(segments) && len(segments[i].Local) > 0 {
			s := &segments[i]
			kernel.Copy(kernel.Bytes(s.Local), kernel.Bytes(there[s.Offset:][:len(s.Local)]))
		}
	}
}

// updateSegments keeps a stripe's lock for as long as the segments stay in that stripe.
func (w *Window[T]) updateSegments(a *access, scale T, segments []Segment[T]) error {
	t, op, size := a.target, Op(a.update.Op), kernel.SizeOf[T]()
	there := kernel.Cast[T](t.Bytes)
	var held shm.Hold
	defer held.Release()
	for i := range segments {
		s := &segments[i]
		if len(s.Local) == 0 {
			continue
		}
		if !adds(op) || len(s.Local)*size > t.StripeRoom(s.Offset*size) {
			held.Release()
			row := kernel.Rows{Dst: s.Offset * size, Bytes: len(s.Local) * size, Count: 1}
			if err := t.Apply(w.locker, a.update, kernel.Bytes(s.Local), nil, row); err != nil {
				return err
			}
			continue
		}
		if lock := t.LockAt(s.Offset * size); !held.Is(lock) {
			if err := held.Move(lock, w.locker); err != nil {
				return err
			}
		}
		if len(s.Local) == 1 {
			there[s.Offset] += addend(op, scale, s.Local[0])
		} else {
			add(op, there[s.Offset:][:len(s.Local)], scale, s.Local)
		}
	}
	return nil
}
