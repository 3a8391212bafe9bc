package win

import (
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/pt2pt"
	"github.com/go-pgas/pgas/internal/shm"
)

// Put copies data to a rank's elements from offset on (MPI_Put).
func (w *Window[T]) Put(data []T, rank, offset int) error {
	return w.put(blocking, kernel.KindOf[T](), kernel.Bytes(data), rank, offset)
}

// Get fills data from a rank's elements from offset on (MPI_Get).
func (w *Window[T]) Get(data []T, rank, offset int) error {
	return w.get(kernel.KindOf[T](), kernel.Bytes(data), rank, offset)
}

// AddScaled adds scale*data to a rank's elements from offset on: it is [ScaledSum].
func (w *Window[T]) AddScaled(scale T, data []T, rank, offset int) error {
	if len(data) != 1 || kernel.IsComplex[T]() {
		return w.combine(new(update(ScaledSum, scale)), kernel.Bytes(data), rank, offset)
	}
	_, err := w.addOne(kernel.KindOf[T](), kernel.ScalarOf(kernel.Scaled(scale, data[0])).First, rank, offset, false)
	return err
}

// Accumulate combines data into a rank's elements from offset on (MPI_Accumulate).
func (w *Window[T]) Accumulate(op Op, data []T, rank, offset int) error {
	return w.Do(op, 1, data, rank, offset)
}

// Do applies any operation between data and a rank's elements from offset on. Only [ScaledSum]
// uses the scale.
func (w *Window[T]) Do(op Op, scale T, data []T, rank, offset int) error {
	switch {
	case op == Put:
		return w.put(blocking, kernel.KindOf[T](), kernel.Bytes(data), rank, offset)
	case op == Get:
		return w.get(kernel.KindOf[T](), kernel.Bytes(data), rank, offset)
	case op == ScaledSum:
		return w.AddScaled(scale, data, rank, offset)
	case op == Sum && len(data) == 1:
		return w.AddScaled(1, data, rank, offset)
	}
	return w.combine(new(update(op, scale)), kernel.Bytes(data), rank, offset)
}

// The functions below do a plain access to mapped memory themselves, with every check, and leave
// all else, errors included, to the general path. They are not generic, because generic code is
// compiled in the user's package, which cannot inline the small functions of internal ones.

// holds reports whether n bytes from an element on are in mapped memory, and where they start.
func (t *target) holds(kind kernel.Kind, offset, n int) (base int, ok bool) {
	base = offset * kind.Size()
	return base, uint(offset) < uint(len(t.Bytes)) && uint(n-1) < uint(len(t.Bytes)) && base+n <= len(t.Bytes)
}

func (w *window) put(m manner, kind kernel.Kind, data []byte, rank, offset int) error {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil && !w.atomic {
		base, ok := t.holds(kind, offset, len(data))
		if !ok && w.dynamic != nil {
			t, base, ok = w.regionHolds(kind, rank, offset, len(data))
		}
		if ok {
			if len(data) == 8 {
				*(*[8]byte)(t.Bytes[base : base+8]) = [8]byte(data)
			} else {
				kernel.Copy(t.Bytes[base:], data)
			}
			if m == blocking {
				w.home.Guard.LeaveFenced(pin)
			} else {
				w.home.Guard.LeaveOwing(pin, w.unfenced)
			}
			return nil
		}
	}
	return w.doInFull(pin, kernel.Update{Op: shm.Put, Kind: kind}, data, rank, offset)
}

func (w *window) get(kind kernel.Kind, data []byte, rank, offset int) error {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil && !w.atomic {
		base, ok := t.holds(kind, offset, len(data))
		if !ok && w.dynamic != nil {
			t, base, ok = w.regionHolds(kind, rank, offset, len(data))
		}
		if ok {
			if len(data) == 8 {
				*(*[8]byte)(data) = [8]byte(t.Bytes[base : base+8])
			} else {
				kernel.Copy(data, t.Bytes[base:base+len(data)])
			}
			w.home.Guard.Leave(pin)
			return nil
		}
	}
	return w.doInFull(pin, kernel.Update{Op: shm.Get, Kind: kind}, data, rank, offset)
}

func (w *window) combine(u *kernel.Update, data []byte, rank, offset int) error {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil && (u.Op <= kernel.ScaledSum || u.Op.Supports(u.Kind)) {
		base, ok := t.holds(u.Kind, offset, len(data))
		if !ok && w.dynamic != nil {
			t, base, ok = w.regionHolds(u.Kind, rank, offset, len(data))
		}
		if ok && len(data) <= t.StripeRoom(base) {
			if lock := t.LockAt(base); lock.Try(w.locker) {
				kernel.Combine(*u, t.Bytes[base:], data)
				lock.ReleaseFenced()
				w.home.Guard.Leave(pin)
				return nil
			}
		}
	}
	return w.doInFull(pin, *u, data, rank, offset)
}

// doInFull is the general path, for whatever is not a plain access to mapped memory.
func (w *window) doInFull(pin guard.Pin, u kernel.Update, data []byte, rank, offset int) error {
	if done, err := w.writeShort(&u, data, rank, offset); done {
		w.home.Guard.Leave(pin)
		return w.refused(Op(u.Op), err)
	}
	a, all := access{update: u, rank: rank, offset: offset}, plan.Contiguous(u.Kind, len(data))
	return w.finish(pin, Op(u.Op), w.transfer(&a, &all, data, &all))
}

// writeShort buffers a short write for a target that only pt2pt reaches, and reports whether the
// operation was one. That never waits for the target, so it serves non-blocking calls too.
func (w *window) writeShort(u *kernel.Update, data []byte, rank, offset int) (done bool, err error) {
	if uint(len(data)-1) >= pt2pt.ShortBytes || shm.Reads(u.Op) || w.synchronous || w.dynamic != nil || w.profiled() {
		return false, nil
	}
	t, err := w.admit(rank)
	if err != nil || !t.remote || t.process != nil {
		return false, nil // the general path reports it
	}
	base := offset * u.Kind.Size()
	if uint(offset) >= uint(t.size) || base+len(data) > t.size || w.checkOp(u) != nil {
		return false, nil
	}
	return t.peer.Stream().WriteShort(t.key, base, u, data)
}

// finish ends an operation.
func (w *window) finish(pin guard.Pin, op Op, err error) error {
	w.home.Guard.LeaveFenced(pin)
	return w.refused(op, err)
}
