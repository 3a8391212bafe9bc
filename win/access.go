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

// checkRank returns an error unless the window is alive and has a rank.
func (w *window) checkRank(rank int) error {
	if w.Freed() {
		return fault.Freed
	}
	return w.group.Check(rank)
}

// admit returns a rank's target, or why it may not be accessed.
func (w *window) admit(rank int) (*target, error) {
	if uint(rank) >= uint(len(w.targets)) || w.home.Guard.Closed() {
		return nil, w.checkRank(rank)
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

// maxOffset keeps an offset in bytes within the limit of a plan.
const maxOffset = plan.Limit / 16

// access is an operation on one target, less its local side.
type access struct {
	update kernel.Update // its kind is the window's until check has run
	rank   int
	offset int // in elements

	target *target // these three are set by check
	base   int     // the offset in the target's memory, in bytes
	start  int     // where that memory starts in the window, if it is an attached region

	fetches bool // it returns the old values too
	inParts bool // the caller will do it as several accesses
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
	if uint(a.offset) > maxOffset {
		return fault.Range.Errorf("offset %d of rank %d with %d", a.offset, a.rank, w.bytesOn(a.rank)/kind.Size())
	}
	if a.base = a.offset * kind.Size(); !there.Describes(kind) || !there.Fits(a.base, a.target.size) {
		return there.Misfit("rank "+strconv.Itoa(a.rank), kind, a.base, a.target.size)
	}
	if here.Size() != there.Size() {
		return fault.Argument.Errorf("the origin has %d bytes and the target %d", here.Size(), there.Size())
	}
	if kind == kernel.Uint8 && there.Size() > 0 {
		if err := adoptKind(&a.update, there, here); err != nil {
			return err
		}
	}
	if w.dynamic != nil && there.Size() > 0 {
		if err := w.locate(a, there); err != nil {
			return err
		}
	}
	return w.checkOp(&a.update)
}

// adoptKind lets datatypes say what the bytes of a window hold.
func adoptKind(u *kernel.Update, there, here *plan.Plan) error {
	typed, plain := there, here
	switch {
	case there.Kind() == here.Kind():
		plain = nil
	case there.Kind() == kernel.Uint8:
		typed, plain = here, there
	case here.Kind() != kernel.Uint8:
		return fault.Type.Errorf("the origin is of %v and the target of %v", here.Kind(), there.Kind())
	}
	if plain != nil && plain.Runs() > 1 { // whose runs might split an element
		if u.Op == shm.Put || u.Op == shm.Get {
			return nil
		}
		return fault.Type.Errorf("a datatype of scattered bytes cannot hold the %v of the other side", typed.Kind())
	}
	u.Kind = typed.Kind()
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
	return pt2pt.Access{Key: a.target.key, Base: a.start + a.base, Update: a.update}
}

// transfer checks and performs an access.
func (w *window) transfer(a *access, there *plan.Plan, local []byte, here *plan.Plan) error {
	if err := w.check(a, there, here, len(local)); err != nil {
		return err
	}
	if w.profiled() {
		defer w.beginAccess(blocking, a, there.Size()).End()
	}
	return w.perform(a, there, local, here)
}

// start checks and begins an access. Only a remote one is left unfinished.
func (w *window) start(r *Request, a *access, there *plan.Plan, local []byte, here *plan.Plan) error {
	if err := w.check(a, there, here, len(local)); err != nil {
		return err
	}
	if w.profiled() {
		defer w.beginAccess(started, a, there.Size()).End()
	}
	return w.launch(r.set(), a, there, local, here, nil)
}

// launch begins an access that has been checked. It calls then, unless that is nil, when the access
// has finished with local.
func (w *window) launch(r *pt2pt.Request, a *access, there *plan.Plan, local []byte, here *plan.Plan, then func()) error {
	if w.streams(a.target, there) {
		return a.target.peer.Stream().Start(r, a.wire(), there, local, here, then)
	}
	err := w.perform(a, there, local, here)
	if err == nil && then != nil {
		then()
	}
	return err
}

// streams reports whether an access with a layout goes by pt2pt.
func (w *window) streams(t *target, there *plan.Plan) bool {
	return t.remote && there.Size() > 0 && (t.process == nil || !w.crosses(t, there))
}

// perform does an access that has been checked.
func (w *window) perform(a *access, there *plan.Plan, local []byte, here *plan.Plan) error {
	t := a.target
	switch {
	case there.Size() == 0:
		return nil
	case w.streams(t, there):
		return w.send(a, there, local, here)
	case t.remote:
		return w.crossTransfer(a, there, local, here)
	}
	if err := t.settle(); err != nil {
		return err
	}
	return t.Transfer(w.locker, a.update, a.base, there, local, here)
}

func (w *window) send(a *access, there *plan.Plan, local []byte, here *plan.Plan) error {
	if err := a.target.peer.Stream().Transfer(a.wire(), there, local, here); err != nil || !w.synchronous {
		return err
	}
	return a.target.settle()
}
