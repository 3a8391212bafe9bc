package win

import (
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Put copies data to a rank's elements from offset on (MPI_Put).
func (w *Window[T]) Put(data []T, rank, offset int) error { return w.Do(Put, 0, data, rank, offset) }

// Get fills data from a rank's elements from offset on (MPI_Get).
func (w *Window[T]) Get(data []T, rank, offset int) error { return w.Do(Get, 0, data, rank, offset) }

// Accumulate combines data into a rank's elements from offset on (MPI_Accumulate).
func (w *Window[T]) Accumulate(op Op, data []T, rank, offset int) error {
	return w.Do(op, 1, data, rank, offset)
}

// Do applies any operation between data and a rank's elements from offset on. Only [ScaledSum]
// uses the scale.
func (w *Window[T]) Do(op Op, scale T, data []T, rank, offset int) error {
	pin := w.home.Guard.Enter()
	t := w.ready(rank)
	if t == nil {
		return w.doInFull(pin, op, scale, data, rank, offset)
	}
	there := kernel.Cast[T](t.Bytes)
	if uint(offset) >= uint(len(there)) || len(data) > len(there)-offset {
		return w.doInFull(pin, op, scale, data, rank, offset)
	}
	there = there[offset:][:len(data)]
	switch size := kernel.SizeOf[T](); {
	case op == Put && !w.atomic:
		move(there, data)
		w.home.Guard.LeaveFenced(pin)
		return nil
	case op == Get && !w.atomic:
		move(data, there)
		w.home.Guard.Leave(pin)
		return nil
	case adds(op) && len(data)*size <= t.StripeRoom(offset*size):
		if lock := t.LockAt(offset * size); lock.Try(w.locker) {
			if len(data) == 1 {
				there[0] += addend(op, scale, data[0])
			} else {
				add(op, there, scale, data)
			}
			lock.ReleaseFenced()
			w.home.Guard.Leave(pin)
			return nil
		}
	}
	return w.doInFull(pin, op, scale, data, rank, offset)
}

// doInFull is the general path, for whatever is not a plain access to mapped memory.
func (w *Window[T]) doInFull(pin guard.Pin, op Op, scale T, data []T, rank, offset int) error {
	a, bytes := access{update: update(op, scale), rank: rank, offset: offset}, kernel.Bytes(data)
	all := plan.Contiguous(a.update.Kind, len(bytes))
	return w.finish(pin, op, w.transfer(&a, &all, bytes, &all))
}

// finish ends an operation.
func (w *window) finish(pin guard.Pin, op Op, err error) error {
	w.home.Guard.LeaveFenced(pin)
	return w.refused(op, err)
}

func move[T Element](dst, src []T) {
	if len(src) == 1 {
		dst[0] = src[0]
	} else {
		kernel.Copy(kernel.Bytes(dst), kernel.Bytes(src))
	}
}

func adds(op Op) bool { return op == Sum || op == ScaledSum }

// addend is what an adding operation adds for one element.
func addend[T Element](op Op, scale, value T) T {
	if op == Sum || scale == 1 {
		return value
	}
	return kernel.Scaled(scale, value)
}

func add[T Element](op Op, dst []T, scale T, src []T) {
	if op == Sum || scale == 1 {
		kernel.Combine(kernel.Update{Op: kernel.Sum, Kind: kernel.KindOf[T]()}, kernel.Bytes(dst), kernel.Bytes(src))
	} else {
		kernel.AddScaled(dst, scale, src)
	}
}
