package pt2pt

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
)

// Access says what to do to which window of a stream's peer. The target layout that goes with it
// is placed at Base, is not empty, and has the size of the local one.
type Access struct {
	Key    uint64
	Base   int
	Update kernel.Update
}

func (a *Access) header(v verb) header { return header{verb: v, key: a.Key, update: a.Update} }

// describe writes the head of a request for as much of the target as one may address, at most
// limit bytes, and returns how many that is. The caller holds sending.
func (s *Stream) describe(h header, base int, target *plan.Plan, rest *plan.Cursor, limit int) int {
	if runs, _, _ := target.List(); target.Size() > limit || len(runs) > maxRuns || len(runs) < target.Listed() {
		s.runs = rest.AppendRuns(s.runs[:0], maxRuns, limit)
		target, base = new(plan.Irregular(target.Kind(), s.runs)), 0
	} else {
		rest.Finish()
	}
	if offset, run, loops, regular := target.Nest(); regular {
		appendRequest(&s.out, h, &layout{offset: base + offset, run: run, loops: loops})
	} else {
		appendListRequest(&s.out, h, base, target)
	}
	s.number()
	return target.Size()
}

// Transfer applies an access between a target layout and local memory. A read is complete when it
// returns; a write has only finished with the local memory.
func (s *Stream) Transfer(a Access, target *plan.Plan, local []byte, origin *plan.Plan) error {
	s.runBacklog()
	return s.transfer(a, target, local, origin)
}

func (s *Stream) transfer(a Access, target *plan.Plan, local []byte, origin *plan.Plan) error {
	here := origin.Walk(0)
	switch a.Update.Op {
	case shm.Get:
		return s.fetch(a.header(verbTransfer), a.Base, target, plan.Limit, nil, &here, local)
	case shm.AtomicGet:
		a.Update.Op = kernel.NoOp
		return s.fetch(a.header(verbFetch), a.Base, target, maxFetch, nil, &here, local)
	}
	if err := s.lock(); err != nil {
		return err
	}
	defer s.sending.Unlock()
	for there := target.Walk(a.Base); there.Left() > 0; {
		n := s.describe(a.header(verbTransfer), a.Base, target, &there, plan.Limit)
		s.unsettle()
		if err := s.payload(&here, local, n); err != nil {
			return err
		}
	}
	return s.pushSoon()
}

// ShortBytes is the longest run that [Stream.WriteShort] takes.
const ShortBytes = wholeBytes

// WriteShort is [Stream.Transfer] for a write of one short run, which only has to be buffered. It
// does nothing and returns false if a backlog is in the way.
func (s *Stream) WriteShort(key uint64, base int, u *kernel.Update, data []byte) (done bool, err error) {
	if s.hasTasks.Load() {
		return false, nil
	}
	if err := s.lock(); err != nil {
		return true, err
	}
	h := header{verb: verbTransfer, key: key, offset: base, length: len(data)}
	h.update.Op, h.update.Kind = u.Op, u.Kind // copying all of u would stall, as in decode
	h.update.Scale.First, h.update.Scale.Second = u.Scale.First, u.Scale.Second
	b := s.out.extend(headerBytes + len(data))
	h.encode(b)
	copy(b[headerBytes:], data)
	s.number()
	s.unsettle()
	err = s.pushSoon()
	s.sending.Unlock()
	return true, err
}

// Fetch applies an access with a packed operand, which is empty for NoOp, and receives the old
// values packed.
func (s *Stream) Fetch(a Access, target *plan.Plan, operand, old []byte) error {
	s.runBacklog()
	return s.fetchPacked(a, target, operand, old)
}

func (s *Stream) fetchPacked(a Access, target *plan.Plan, operand, old []byte) error {
	packed := plan.Contiguous(a.Update.Kind, len(old))
	here := packed.Walk(0)
	return s.fetch(a.header(verbFetch), a.Base, target, maxFetch, operand, &here, old)
}

// fetch makes a round trip for each piece of at most limit bytes.
func (s *Stream) fetch(h header, base int, target *plan.Plan, limit int, operand []byte, here *plan.Cursor, result []byte) error {
	for there := target.Walk(base); there.Left() > 0; {
		if err := s.lock(); err != nil {
			return err
		}
		n := s.describe(h, base, target, &there, limit)
		if len(operand) > 0 {
			operand = operand[copy(s.out.extend(n), operand):]
		}
		if err := s.roundTrip(here, result, n); err != nil {
			return err
		}
	}
	return nil
}

// CompareAndSwap is [shm.Memory.CompareAndSwap] on the element at the access's base.
func (s *Stream) CompareAndSwap(a Access, expected, replacement, old []byte) error {
	s.runBacklog()
	if err := s.lock(); err != nil {
		return err
	}
	s.request(a.header(verbSwap), &layout{offset: a.Base, run: len(old)})
	copy(s.out.extend(len(old)), expected)
	copy(s.out.extend(len(old)), replacement)
	element := plan.Contiguous(a.Update.Kind, len(old))
	here := element.Walk(0)
	return s.roundTrip(&here, old, len(old))
}

// Send sends a message at once.
func (s *Stream) Send(e mail.Envelope, data []byte) error {
	return s.tell(messageHeader(e), data)
}

// Ring wakes the peer's sleepers once everything issued before has taken effect.
func (s *Stream) Ring() error {
	s.runBacklog()
	return s.tell(header{verb: verbRing}, nil)
}

// tell sends at once a request that has no reply, and that fences do not wait for.
func (s *Stream) tell(h header, data []byte) error {
	if err := s.lock(); err != nil {
		return err
	}
	defer s.sending.Unlock()
	s.request(h, &layout{offset: h.offset, run: len(data)})
	all := plan.Contiguous(kernel.Uint8, len(data))
	here := all.Walk(0)
	if err := s.payload(&here, data, len(data)); err != nil {
		return err
	}
	return s.push()
}
