package win

import (
	"strconv"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/pt2pt"
	"github.com/go-pgas/pgas/internal/shm"
)

// This file is the seam with the engines: an operation is checked here, and then goes one of two
// ways. Everything in it is called with the window pinned.

// ready returns a rank's target if it may be accessed at once, and otherwise nil. Its Bytes are
// nil if it is not mapped.
func (w *window) ready(rank int) *target {
	if uint(rank) < uint(len(w.targets)) && !w.home.Guard.Closed() {
		if t := &w.targets[rank]; t.open.Load() && t.peer.Settled() {
			return t
		}
	}
	return nil
}

// admit returns a rank's target, or why it may not be accessed.
func (w *window) admit(rank int) (*target, error) {
	if w.home.Guard.Closed() {
		return nil, fault.Freed
	}
	if uint(rank) >= uint(len(w.targets)) {
		return nil, w.group.Check(rank)
	}
	t := &w.targets[rank]
	if !t.open.Load() {
		return nil, fault.Epoch.Errorf("no epoch allows access to rank %d", rank)
	}
	return t, nil
}

// settle completes what was sent to a target by pt2pt, so that a direct access cannot overtake it.
func (t *target) settle() error {
	if t.peer.Settled() {
		return nil
	}
	return t.peer.Fence()
}

// access is an operation on one target, less its local side.
type access struct {
	update kernel.Update // its kind is the window's until check has run
	rank   int
	offset int // in elements

	target *target // these two are set by check
	base   int     // the offset in bytes
}

// check validates an access between the layout there and n local bytes with the layout here.
func (w *window) check(a *access, there, here *plan.Plan, n int) (err error) {
	if a.target, err = w.admit(a.rank); err != nil {
		return err
	}
	kind := a.update.Kind
	if err := here.Suits(kind, n); err != nil {
		return err
	}
	if uint(a.offset) > plan.Limit/16 {
		return fault.Range.Errorf("offset %d of rank %d with %d", a.offset, a.rank, a.target.size/kind.Size())
	}
	if a.base = a.offset * kind.Size(); !there.Describes(kind) || !there.Fits(a.base, a.target.size) {
		return there.Misfit("rank "+strconv.Itoa(a.rank), kind, a.base, a.target.size)
	}
	if here.Size() != there.Size() {
		return fault.Argument.Errorf("the origin has %d bytes and the target %d", here.Size(), there.Size())
	}
	if kind == kernel.Uint8 && there.Size() > 0 {
		if err := adoptKind(&a.update, there.Kind(), here.Kind()); err != nil {
			return err
		}
	}
	return w.checkOp(&a.update)
}

// adoptKind lets datatypes say what the bytes of a window hold.
func adoptKind(u *kernel.Update, there, here kernel.Kind) error {
	switch {
	case there == kernel.Uint8:
		u.Kind = here
	case here == kernel.Uint8 || here == there:
		u.Kind = there
	default:
		return fault.Type.Errorf("the origin is of %v and the target of %v", here, there)
	}
	if u.Op == kernel.ScaledSum && u.Kind != kernel.Uint8 {
		return fault.Type.Errorf("a byte cannot scale %v", u.Kind)
	}
	return nil
}

// checkOp applies the window's options to an operation, and refuses one that its elements lack.
func (w *window) checkOp(u *kernel.Update) error {
	if w.atomic && u.Kind != kernel.Mixed {
		switch u.Op {
		case shm.Put:
			u.Op = kernel.Replace
		case shm.Get:
			u.Op = shm.AtomicGet
		}
	}
	if !shm.Supports(u.Op, u.Kind) {
		return fault.Type.Errorf("%v is not defined on %v elements", Op(u.Op), u.Kind)
	}
	return nil
}

func (a *access) wire() pt2pt.Access {
	return pt2pt.Access{Key: a.target.key, Base: a.base, Update: a.update}
}

// transfer checks and performs an access.
func (w *window) transfer(a *access, there *plan.Plan, local []byte, here *plan.Plan) error {
	if err := w.check(a, there, here, len(local)); err != nil {
		return err
	}
	return w.perform(a, there, local, here)
}

// start checks and begins an access. Only a remote one is left unfinished.
func (w *window) start(r *Request, a *access, there *plan.Plan, local []byte, here *plan.Plan) error {
	if err := w.check(a, there, here, len(local)); err != nil {
		return err
	}
	if t := a.target; t.remote && there.Size() > 0 {
		return t.peer.Stream().Start(r.set(), a.wire(), there, local, here, nil)
	}
	return w.perform(a, there, local, here)
}

// perform does an access that has been checked.
func (w *window) perform(a *access, there *plan.Plan, local []byte, here *plan.Plan) error {
	t := a.target
	switch {
	case there.Size() == 0:
		return nil
	case t.remote:
		if err := t.peer.Stream().Transfer(a.wire(), there, local, here); err != nil || !w.synchronous {
			return err
		}
		return t.settle()
	}
	if err := t.settle(); err != nil {
		return err
	}
	return t.Transfer(w.locker, a.update, a.base, there, local, here)
}
