package win

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
)

// applySegments applies a checked list to mapped memory.
func (w *Window[T]) applySegments(a *access, segments []Segment[T]) error {
	t := a.target
	if err := t.settle(); err != nil {
		return err
	}
	switch Op(a.update.Op) {
	case Put:
		shm.PutSegments(kernel.Cast[T](t.Bytes), segments)
	case Get:
		shm.GetSegments(kernel.Cast[T](t.Bytes), segments)
	default:
		return shm.UpdateSegments(&t.Memory, w.locker, a.update, segments)
	}
	return nil
}
