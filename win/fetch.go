package win

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// GetAccumulate combines origin into a target and puts what was there in result
// (MPI_Get_accumulate). Each of the three has its own layout. [NoOp] ignores the origin.
func (w *Window[T]) GetAccumulate(op Op, origin, result Origin[T], to Target) error {
	defer w.home.Guard.LeaveFenced(w.home.Guard.Enter())
	a, whole := to.access(update(op, origin.Scale)), result.implied()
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

// StartGetAccumulate begins a [Window.GetAccumulate] in the manner of [Window.Start]
// (MPI_Rget_accumulate).
func (w *Window[T]) StartGetAccumulate(r *Request, op Op, origin, result Origin[T], to Target) error {
	pin := w.home.Guard.Enter()
	a, whole := to.access(update(op, origin.Scale)), result.implied()
	there, out := layoutOr(to.Type, &whole), layoutOr(result.Type, &whole).Clone()
	space := getScratch()
	operand, old, err := w.stageFetch(space, &a, there, &origin, &out, len(result.Data))
	deliver := func() {
		walk := out.Walk(0)
		walk.Unpack(kernel.Bytes(result.Data), old)
		space.release()
	}
	if err == nil && w.streams(a.target, there) {
		if w.profiled() {
			defer w.beginAtomic("FetchAndOp (start)", &a, there.Size()).End()
		}
		a.target.peer.Stream().StartFetch(r.set(), a.wire(), there, operand, old, deliver)
	} else if err == nil {
		if err = w.fetch(&a, there, operand, old); err == nil {
			deliver()
		}
	}
	w.home.Guard.LeaveFenced(pin)
	return r.Keep(w.failed("StartGetAccumulate", err))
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
	a.fetches = true
	return w.check(a, there, here, n)
}

// fetch does a checked access with a packed operand, and receives the old values packed.
func (w *window) fetch(a *access, there *plan.Plan, operand, old []byte) error {
	if w.profiled() {
		defer w.beginAtomic("FetchAndOp", a, there.Size()).End()
	}
	t, idle := a.target, a.update.Op == kernel.NoOp
	switch {
	case there.Size() == 0:
		return nil
	case idle:
		operand = nil
	}
	switch {
	case w.streams(t, there):
		return t.peer.Stream().Fetch(a.wire(), there, operand, old)
	case t.remote:
		return w.crossPacked(a, there, operand, old)
	case idle:
		operand = old
	}
	if err := t.settle(); err != nil {
		return err
	}
	walk := there.Walk(a.base)
	return t.Stream(w.locker, a.update, &walk, operand, old)
}
