package shm

import (
	"time"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/wait"
)

// Access is a checked access to the window with a key. Its data is packed.
type Access struct {
	Key    uint64
	Update kernel.Update
	Base   int
	Layout *plan.Plan
	// Operand is nil if the access only reads, and Old if it only writes. Expected is nil unless
	// it is a compare-and-swap.
	Operand, Old, Expected []byte
}

// Visitor is one rank's way to the [Desk] of another.
type Visitor struct {
	// Patience is how long a request stays unclaimed at an open desk, whose clerk may have lost its
	// core, stopped or died.
	Patience time.Duration

	desk *Desk
	bell *wait.Bell // the other rank's
	by   *Locker
	experience
}

// NewVisitor returns a visitor to a desk, whose rank sleeps on a bell.
func NewVisitor(desk *Desk, bell *wait.Bell, by *Locker) *Visitor {
	return &Visitor{Patience: 5 * time.Microsecond, desk: desk, bell: bell, by: by, experience: experience{since: time.Now()}}
}

// OneRequest reports whether an access with a layout is sure to be done whole or not at all.
func OneRequest(layout *plan.Plan) bool {
	return layout.Size() <= dataBytes/2 && layout.Runs() <= maxBlocks
}

// Likely reports whether an access with a layout is likely to be served.
func (v *Visitor) Likely(layout *plan.Plan) bool { return v.desk.open.Load() && v.suits(layout) }

// Ask has the other rank do an access for as long as it is ready to, unless another way is the
// faster. It returns how many bytes are done, in whole elements. Unless it fails with the job, the
// rest has not been applied and never will be.
func (v *Visitor) Ask(a *Access) (done int, err error) {
	switch {
	case !v.suits(a.Layout):
		return 0, nil
	case !v.desk.open.Load():
		if !v.by.Waiter.Crowded && v.missed() {
			v.desk.called.Store(true)
			v.bell.Ring()
		}
		return 0, nil
	case !hasLongRuns(a.Layout):
		return v.visit(a)
	}
	began := v.now()
	done, err = v.visit(a)
	v.timed(a, began)
	return done, err
}

// visit posts one request at a time, so that they act in order. While the clerk works on one, it
// empties and fills the slot of the other.
func (v *Visitor) visit(a *Access) (done int, err error) {
	s, spare, at := v.take(), (*slot)(nil), a.Layout.Walk(a.Base)
	if s == nil {
		return 0, nil
	}
	n, old := s.fill(a, &at)
	s.post()
	if at.Left() > 0 {
		spare = v.take()
	}
	for n > 0 {
		nextN, nextOld := 0, []byte(nil)
		if at.Left() > 0 && spare != nil {
			nextN, nextOld = spare.fill(a, &at)
		} else {
			standBack()
		}
		if served, err := v.await(s); err != nil {
			return done, err // and the slots stay taken, since the clerk may still use one
		} else if !served {
			break
		}
		if nextN > 0 {
			spare.post()
			s, spare = spare, s
		}
		if old != nil {
			kernel.CopyAcross(a.Old[done:], old)
		}
		done, n, old = done+n, nextN, nextOld
	}
	if s.holder.Release(); spare != nil {
		spare.holder.Release()
	}
	return done, nil
}

// take returns a slot for the visitor alone, or nil if all are in use.
func (v *Visitor) take() *slot {
	for i := range uint32(deskSlots) {
		if s := &v.desk.slots[(v.by.Name+i)%deskSlots]; s.holder.Try(v.by) {
			return s
		}
	}
	return nil
}

// await ends a posted request, by withdrawing it if need be.
func (v *Visitor) await(s *slot) (served bool, err error) {
	if turn := s.ends - 1; !v.watch(s, turn) {
		if s.claim(turn) {
			v.desk.open.Store(false) // spares others the wait; a clerk that runs opens it again
			kernel.StoreRelease(&s.turn, turn+1)
			return false, nil
		}
		if err := v.by.Waiter.Retry(func() bool { return !s.at(turn) }); err != nil {
			return false, err
		}
	}
	if s.flags&refused != 0 {
		return false, v.by.Waiter.Err()
	}
	return true, nil
}

// watch reports whether a request ends before the desk closes or patience runs out.
func (v *Visitor) watch(s *slot, turn uint32) bool {
	const looksPerReading = 64 // of the clock
	var began time.Duration
	for looks := 1; s.at(turn); looks++ {
		kernel.Pause()
		switch {
		case !v.desk.open.Load():
			return false
		case looks == looksPerReading:
			began = v.now()
		case looks%looksPerReading == 0 && v.now()-began > v.Patience:
			return false
		}
	}
	return true
}

// fill writes a request for the next n bytes of an access, and returns where their old values will be.
func (s *slot) fill(a *Access, at *plan.Cursor) (n int, old []byte) {
	f, argument := form{op: a.Update.Op, kind: a.Update.Kind}, a.Expected
	if argument != nil {
		f.flags = hasExpected
	} else if f.op == kernel.ScaledSum {
		f.flags, argument = hasScale, a.Update.Scale.Bytes()
	}
	room, from := dataBytes, a.Layout.Size()-at.Left()
	switch {
	case a.Old == nil:
		f.flags |= hasOperand
	case a.Operand == nil:
		f.flags |= hasOld
	default:
		f.flags, room = f.flags|hasOperand|hasOld, room/2
	}
	for ; at.Left() > 0 && n < room && f.blocks < maxBlocks; f.blocks++ {
		b := at.Take(room - n)
		s.blockList()[f.blocks] = block{offset: b.Offset, stride: b.Stride, bytes: int32(b.Bytes), count: int32(b.Count)}
		n += b.Bytes * b.Count
	}
	argumentRoom, operandRoom, old := s.parts(f, n)
	if copy(argumentRoom, argument); operandRoom != nil {
		kernel.CopyAcross(operandRoom, a.Operand[from:][:n])
	}
	s.form, s.key = f, a.Key
	return n, old
}

func (s *slot) post() {
	s.ends += 2
	kernel.StoreRelease(&s.turn, s.ends-1)
}
