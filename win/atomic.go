package win

import (
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// FetchAndOp combines value into one element of a rank, and returns what was there
// (MPI_Fetch_and_op).
func (w *Window[T]) FetchAndOp(op Op, value T, rank, offset int) (old T, err error) {
	if op == Sum && !kernel.IsComplex[T]() {
		bits, err := w.addOne(kernel.KindOf[T](), kernel.ScalarOf(value).First, rank, offset, true)
		return kernel.ValueOf[T](kernel.Scalar{First: bits}), err
	}
	err = w.fetchAndOp(update[T](op, 1), kernel.BytesOf(&value), kernel.BytesOf(&old), rank, offset)
	return old, err
}

func (w *window) fetchAndOp(u kernel.Update, operand, old []byte, rank, offset int) error {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil && (u.Op == kernel.Replace || u.Op == kernel.NoOp) {
		base, ok := t.holds(u.Kind, offset, len(old))
		if !ok && w.dynamic != nil {
			t, base, ok = w.regionHolds(u.Kind, rank, offset, len(old))
		}
		if ok {
			if lock := t.LockAt(base); lock.Try(w.locker) {
				element := t.Bytes[base:][:len(old)]
				if moveElement(old, element); u.Op == kernel.Replace {
					moveElement(element, operand)
				}
				lock.ReleaseFenced()
				w.home.Guard.Leave(pin)
				return nil
			}
		}
	}
	return w.fetchOne(pin, u, operand, old, rank, offset)
}

// fetchOne is the general path of a fetching operation on one element.
func (w *window) fetchOne(pin guard.Pin, u kernel.Update, operand, old []byte, rank, offset int) error {
	a, one := access{update: u, rank: rank, offset: offset}, plan.Contiguous(u.Kind, len(old))
	err := w.checkFetch(&a, &one, &one, len(old))
	if err == nil {
		err = w.fetch(&a, &one, operand, old)
	}
	w.home.Guard.LeaveFenced(pin)
	return w.failed("FetchAndOp", err)
}

// moveElement spares the commonest size a call.
func moveElement(dst, src []byte) {
	if len(src) == wordBytes {
		*(*[wordBytes]byte)(dst) = [wordBytes]byte(src)
	} else {
		copy(dst, src)
	}
}

// CompareAndSwap stores replacement in one element of a rank if that has the same bits as
// expected, and returns what was there (MPI_Compare_and_swap).
func (w *Window[T]) CompareAndSwap(expected, replacement T, rank, offset int) (old T, err error) {
	err = w.compareAndSwap(kernel.KindOf[T](), kernel.BytesOf(&expected), kernel.BytesOf(&replacement), kernel.BytesOf(&old), rank, offset)
	return old, err
}

func (w *window) compareAndSwap(kind kernel.Kind, expected, replacement, old []byte, rank, offset int) error {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil {
		base, ok := t.holds(kind, offset, len(old))
		if !ok && w.dynamic != nil {
			t, base, ok = w.regionHolds(kind, rank, offset, len(old))
		}
		if ok {
			if lock := t.LockAt(base); lock.Try(w.locker) {
				element := t.Bytes[base:][:len(old)]
				if moveElement(old, element); sameElement(old, expected) {
					moveElement(element, replacement)
				}
				lock.ReleaseFenced()
				w.home.Guard.Leave(pin)
				return nil
			}
		}
	}
	err := w.swap(&access{update: kernel.Update{Op: kernel.Replace, Kind: kind}, rank: rank, offset: offset}, expected, replacement, old)
	w.home.Guard.Leave(pin)
	return w.failed("CompareAndSwap", err)
}

func sameElement(a, b []byte) bool {
	if len(a) == wordBytes {
		return [wordBytes]byte(a) == [wordBytes]byte(b)
	}
	return string(a) == string(b)
}

func (w *window) swap(a *access, expected, replacement, old []byte) error {
	one := plan.Contiguous(a.update.Kind, len(old))
	if err := w.check(a, &one, &one, len(old)); err != nil {
		return err
	}
	if w.profiled() {
		defer w.beginAtomic("CompareAndSwap", a, len(old)).End()
	}
	if a.target.process != nil && w.crosses(a.target, &one) {
		if done, err := w.cross(a, &one, replacement, old, expected); done > 0 || err != nil {
			return err
		}
	}
	if a.target.remote {
		return a.target.peer.Stream().CompareAndSwap(a.wire(), expected, replacement, old)
	}
	if err := a.target.settle(); err != nil {
		return err
	}
	return a.target.CompareAndSwap(w.locker, a.base, expected, replacement, old)
}
