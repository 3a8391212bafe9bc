package win

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// FetchAndOp combines value into one element of a rank, and returns what was there
// (MPI_Fetch_and_op).
func (w *Window[T]) FetchAndOp(op Op, value T, rank, offset int) (old T, err error) {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil && (op == Sum || op == Replace || op == NoOp) {
		if there := kernel.Cast[T](t.Bytes); uint(offset) < uint(len(there)) {
			if lock := t.LockAt(offset * kernel.SizeOf[T]()); lock.Try(w.locker) {
				switch old = there[offset]; op {
				case Sum:
					there[offset] = old + value
				case Replace:
					there[offset] = value
				}
				lock.ReleaseFenced()
				w.home.Guard.Leave(pin)
				return old, nil
			}
		}
	}
	return w.fetchInFull(pin, op, value, rank, offset)
}

func (w *Window[T]) fetchInFull(pin guard.Pin, op Op, value T, rank, offset int) (old T, err error) {
	defer w.home.Guard.LeaveFenced(pin)
	a, one := access{update: update[T](op, 1), rank: rank, offset: offset}, plan.Contiguous(kernel.KindOf[T](), kernel.SizeOf[T]())
	if err = w.checkFetch(&a, &one, &one, one.Size()); err == nil {
		err = w.fetch(&a, &one, kernel.BytesOf(&value), kernel.BytesOf(&old))
	}
	return old, w.failed("FetchAndOp", err)
}

// CompareAndSwap stores replacement in one element of a rank if that has the same bits as
// expected, and returns what was there (MPI_Compare_and_swap).
func (w *Window[T]) CompareAndSwap(expected, replacement T, rank, offset int) (old T, err error) {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil && uint(offset) < uint(len(t.Bytes)/kernel.SizeOf[T]()) {
		err = t.CompareAndSwap(w.locker, offset*kernel.SizeOf[T](), kernel.BytesOf(&expected), kernel.BytesOf(&replacement), kernel.BytesOf(&old))
	} else {
		a := access{update: update[T](Replace, 1), rank: rank, offset: offset}
		err = w.swap(&a, kernel.BytesOf(&expected), kernel.BytesOf(&replacement), kernel.BytesOf(&old))
	}
	if w.home.Guard.Leave(pin); err != nil {
		return old, w.failed("CompareAndSwap", err)
	}
	return old, nil
}

func (w *window) swap(a *access, expected, replacement, old []byte) error {
	one := plan.Contiguous(a.update.Kind, len(old))
	if err := w.check(a, &one, &one, len(old)); err != nil {
		return err
	}
	if a.target.remote {
		return a.target.peer.Stream().CompareAndSwap(a.wire(), expected, replacement, old)
	}
	if err := a.target.settle(); err != nil {
		return err
	}
	return a.target.CompareAndSwap(w.locker, a.base, expected, replacement, old)
}

// GetAccumulate combines origin into a target and puts what was there in result
// (MPI_Get_accumulate). Each of the three has its own layout. [NoOp] ignores the origin.
func (w *Window[T]) GetAccumulate(op Op, origin, result Origin[T], to Target) error {
	defer w.home.Guard.LeaveFenced(w.home.Guard.Enter())
	a, whole := access{update: update(op, origin.Scale), rank: to.Rank, offset: to.Offset}, result.implied()
	there, out := layoutOr(to.Type, &whole), layoutOr(result.Type, &whole)
	space := getScratch()
	defer space.release()
	operand, old, err := w.stageFetch(space, &a, there, &origin, out, len(result.Data))
	if err == nil {
		if err = w.fetch(&a, there, operand, old); err == nil {
			walk := out.Walk(0)
			walk.Unpack(kernel.Bytes(result.Data), old)
		}
	}
	return w.failed("GetAccumulate", err)
}

// stageFetch checks a fetching accumulate with n elements of result, packs its operand and makes
// room for the old values.
func (w *Window[T]) stageFetch(space *scratch, a *access, there *plan.Plan, origin *Origin[T], out *plan.Plan, n int) (operand, old []byte, err error) {
	forOrigin := *a
	if err := w.checkFetch(a, there, out, n*kernel.SizeOf[T]()); err != nil {
		return nil, nil, err
	}
	if a.update.Op == kernel.NoOp {
		return nil, space.bytes(there.Size()), nil
	}
	whole, data := origin.implied(), kernel.Bytes(origin.Data)
	in := layoutOr(origin.Type, &whole)
	if err := w.check(&forOrigin, there, in, len(data)); err != nil {
		return nil, nil, err
	}
	if forOrigin.update.Kind != a.update.Kind {
		return nil, nil, fault.Type.Errorf("the origin is of %v and the result of %v", forOrigin.update.Kind, a.update.Kind)
	}
	both, walk := space.bytes(2*there.Size()), in.Walk(0)
	operand, old = both[:there.Size()], both[there.Size():]
	walk.Pack(operand, data)
	return operand, old, nil
}

func (w *window) checkFetch(a *access, there, here *plan.Plan, n int) error {
	if op := Op(a.update.Op); op == Put || op.Reads() {
		return fault.Argument.Errorf("%v cannot fetch: use Replace or NoOp", op)
	}
	return w.check(a, there, here, n)
}

// fetch does a checked access with a packed operand, and receives the old values packed.
func (w *window) fetch(a *access, there *plan.Plan, operand, old []byte) error {
	t, idle := a.target, a.update.Op == kernel.NoOp
	switch {
	case there.Size() == 0:
		return nil
	case t.remote && idle:
		return t.peer.Stream().Fetch(a.wire(), there, nil, old)
	case t.remote:
		return t.peer.Stream().Fetch(a.wire(), there, operand, old)
	case idle:
		operand = old
	}
	if err := t.settle(); err != nil {
		return err
	}
	walk := there.Walk(a.base)
	return t.Stream(w.locker, a.update, &walk, operand, old)
}
