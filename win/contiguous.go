package win

import (
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// The calls here do a plain access to mapped memory themselves, with every check, and leave all
// else, errors included, to the general path.

// mapped returns n elements of a target from offset on, or nil unless they are in mapped memory.
func mapped[T Element](t *target, offset, n int) []T {
	if there := kernel.Cast[T](t.Bytes); uint(offset) < uint(len(there)) && n <= len(there)-offset {
		return there[offset:][:n]
	}
	return nil
}

// Put copies data to a rank's elements from offset on (MPI_Put).
func (w *Window[T]) Put(data []T, rank, offset int) error {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil && !w.atomic {
		if there := mapped[T](t, offset, len(data)); len(there) == 1 {
			there[0] = data[0]
			w.home.Guard.LeaveFenced(pin)
			return nil
		} else if len(there) > 0 {
			kernel.Copy(kernel.Bytes(there), kernel.Bytes(data))
			w.home.Guard.LeaveFenced(pin)
			return nil
		}
	}
	return w.doInFull(pin, Put, 0, data, rank, offset)
}

// Get fills data from a rank's elements from offset on (MPI_Get).
func (w *Window[T]) Get(data []T, rank, offset int) error {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil && !w.atomic {
		if there := mapped[T](t, offset, len(data)); len(there) == 1 {
			data[0] = there[0]
			w.home.Guard.Leave(pin)
			return nil
		} else if len(there) > 0 {
			kernel.Copy(kernel.Bytes(data), kernel.Bytes(there))
			w.home.Guard.Leave(pin)
			return nil
		}
	}
	return w.doInFull(pin, Get, 0, data, rank, offset)
}

// AddScaled adds scale*data to a rank's elements from offset on: it is [ScaledSum].
func (w *Window[T]) AddScaled(scale T, data []T, rank, offset int) error {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil {
		size := kernel.SizeOf[T]()
		if there := mapped[T](t, offset, len(data)); len(there) == 1 {
			if lock := t.LockAt(offset * size); lock.Try(w.locker) {
				there[0] += addend(scale, data[0])
				lock.ReleaseFenced()
				w.home.Guard.Leave(pin)
				return nil
			}
		} else if len(there) > 0 && len(there)*size <= t.StripeRoom(offset*size) {
			if lock := t.LockAt(offset * size); lock.Try(w.locker) {
				addAll(there, scale, data)
				lock.ReleaseFenced()
				w.home.Guard.Leave(pin)
				return nil
			}
		}
	}
	return w.doInFull(pin, ScaledSum, scale, data, rank, offset)
}

// Accumulate combines data into a rank's elements from offset on (MPI_Accumulate).
func (w *Window[T]) Accumulate(op Op, data []T, rank, offset int) error {
	return w.Do(op, 1, data, rank, offset)
}

// Do applies any operation between data and a rank's elements from offset on. Only [ScaledSum]
// uses the scale.
func (w *Window[T]) Do(op Op, scale T, data []T, rank, offset int) error {
	switch op {
	case Put:
		return w.Put(data, rank, offset)
	case Get:
		return w.Get(data, rank, offset)
	case ScaledSum:
		return w.AddScaled(scale, data, rank, offset)
	case Sum:
		return w.AddScaled(1, data, rank, offset)
	}
	return w.DoRows(op, scale, data, rank, offset, Rows{Count: 1, Length: len(data)})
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

// addend is what a scaled sum adds for one element.
func addend[T Element](scale, value T) T {
	if kernel.IsComplex[T]() && scale == 1 {
		return value
	}
	return kernel.Scaled(scale, value)
}

// addAll is addend for a run.
func addAll[T Element](dst []T, scale T, src []T) {
	if kernel.IsComplex[T]() && scale == 1 {
		kernel.Combine(kernel.Update{Op: kernel.Sum, Kind: kernel.KindOf[T]()}, kernel.Bytes(dst), kernel.Bytes(src))
	} else {
		kernel.AddScaled(dst, scale, src)
	}
}
