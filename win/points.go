package win

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
)

// Point is one element of a window.
type Point struct{ Rank, Offset int }

// DoPoints applies one operation between values[i] and points[i], which may be on any ranks. The
// points of one rank act in order, and those of a remote rank travel together.
func (w *Window[T]) DoPoints(op Op, scale T, values []T, points []Point) error {
	pin := w.home.Guard.Enter()
	u := update(op, scale)
	allReady, err := w.checkPoints(&u, len(values), points)
	if err == nil && !allReady {
		err = w.sendPoints(u, values, points)
	}
	if err == nil {
		err = w.applyPoints(u, scale, values, points)
	}
	return w.finish(pin, op, err)
}

// CheckPoints is [Window.Check] for [Window.DoPoints].
func (w *Window[T]) CheckPoints(op Op, values []T, points []Point) error {
	u := update[T](op, 1)
	_, err := w.checkPoints(&u, len(values), points)
	return w.refused(op, err)
}

// checkPoints also reports whether all the points are in mapped memory that is ready.
func (w *Window[T]) checkPoints(u *kernel.Update, values int, points []Point) (allReady bool, err error) {
	if values != len(points) {
		return false, fault.Argument.Errorf("%d values for %d points", values, len(points))
	}
	if w.home.Guard.Closed() {
		return false, fault.Freed
	}
	size, targets := uint(kernel.SizeOf[T]()), w.targets
	plain := 0
	for _, p := range points {
		if uint(p.Rank) >= uint(len(targets)) {
			break
		}
		if t := &targets[p.Rank]; uint(p.Offset) >= uint(len(t.Bytes))/size || !t.open.Load() || !t.peer.Settled() {
			break
		}
		plain++
	}
	for i, p := range points[plain:] {
		t, err := w.admit(p.Rank)
		if err != nil {
			return false, err
		}
		if uint(p.Offset) >= uint(t.size)/size {
			return false, fault.Range.Errorf("point %d is element %d of rank %d with %d", plain+i, p.Offset, p.Rank, w.Len(p.Rank))
		}
	}
	return plain == len(points), w.checkOp(u)
}

// applyPoints does the points that are in mapped memory.
func (w *Window[T]) applyPoints(u kernel.Update, scale T, values []T, points []Point) error {
	targets, op := w.targets, Op(u.Op)
	values = values[:len(points)]
	switch op {
	case Get:
		for i, p := range points {
			if there := kernel.Cast[T](targets[p.Rank].Bytes); uint(p.Offset) < uint(len(there)) {
				values[i] = there[p.Offset]
			}
		}
		return nil
	case Put:
		for i, p := range points {
			if there := kernel.Cast[T](targets[p.Rank].Bytes); uint(p.Offset) < uint(len(there)) {
				there[p.Offset] = values[i]
			}
		}
		return nil
	}
	var held shm.Hold
	defer held.Release()
	size := kernel.SizeOf[T]()
	for i, p := range points {
		t := &targets[p.Rank]
		if t.remote {
			continue
		}
		if !adds(op) {
			if err := t.Apply(w.locker, u, kernel.BytesOf(&values[i]), nil, kernel.Rows{Dst: p.Offset * size, Bytes: size, Count: 1}); err != nil {
				return err
			}
			continue
		}
		if lock := t.LockAt(p.Offset * size); !held.Is(lock) {
			if err := held.Move(lock, w.locker); err != nil {
				return err
			}
		}
		kernel.Cast[T](t.Bytes)[p.Offset] += addend(op, scale, values[i])
	}
	return nil
}
