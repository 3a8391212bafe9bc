package pt2pt

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
)

// This file is what a session does with each kind of request.

// isShortWrite picks out the commonest request of all, which needs no plan.
func (h *header) isShortWrite() bool {
	return h.verb == verbTransfer && h.form == formLoops && h.entries == 0 && !shm.Reads(h.update.Op) &&
		uint(h.length-1) < wholeBytes && h.length&(h.update.Kind.Size()-1) == 0 && uint(h.offset) < plan.Limit
}

func (s *session) writeShort(data []byte) error {
	h := &s.request
	memory, base, refusal := s.resolve(h.offset, h.offset+len(data))
	if refusal != nil {
		s.refusal = refusal
		return nil
	}
	return memory.Write(s.endpoint.locker, &h.update, base+h.offset, data)
}

// resolve returns the memory of the request's window, if it has the bytes [low, high).
func (s *session) resolve(low, high int) (memory *shm.Memory, base int, refusal error) {
	memory, base, refusal = s.endpoint.rank.Resolve(s.request.key, low, high)
	if refusal == nil && high > low && (base+low < 0 || base+high > len(memory.Bytes)) {
		refusal = fault.Range.Errorf("bytes [%d,%d) of a window of %d", low, high, len(memory.Bytes))
	}
	return memory, base, refusal
}

// payloadNeeded returns how much of the request's payload must be here before it begins.
func (s *session) payloadNeeded() (int, error) {
	h, size := &s.request, s.target.Size()
	switch op := h.update.Op; {
	case h.verb == verbFailure:
		return h.length, nil
	case h.verb > verbSwap:
		return 0, nil
	case h.verb == verbSwap && size == h.update.Kind.Size():
		return 2 * size, nil
	case h.verb == verbFetch && size <= maxFetch && op == kernel.NoOp:
		return 0, nil
	case h.verb == verbFetch && size <= maxFetch && op.Supports(h.update.Kind):
		return size, nil
	case h.verb != verbTransfer || op == shm.AtomicGet:
		return 0, fault.Protocol.Errorf("an atomic request for %v on %d bytes is not allowed", op, size)
	case op == shm.Get || size > wholeBytes:
		return 0, nil
	}
	return size, nil
}

// access starts a request on a window.
func (s *session) access(payload int) error {
	h, by := &s.request, s.endpoint.locker
	low, high := s.target.Bounds()
	memory, base, refusal := s.resolve(low, high)
	s.memory, s.at = memory, s.target.Walk(base)
	if h.verb == verbTransfer && h.update.Op != shm.Get {
		if s.phase = applying; refusal != nil {
			s.phase, s.refusal = discarding, refusal
		}
		return nil
	}
	operand := s.in.take(payload)
	s.reply(refusal)
	switch {
	case refusal != nil:
		return nil
	case h.verb == verbTransfer:
		s.phase = replying
		return nil
	}
	old := s.out.extend(s.target.Size())
	if h.verb == verbSwap {
		return memory.CompareAndSwap(by, base+low, operand[:len(old)], operand[len(old):], old)
	}
	if h.update.Op == kernel.NoOp {
		operand = old
	}
	return memory.Stream(by, h.update, &s.at, operand, old)
}

// reply writes the status of the current request.
func (s *session) reply(refusal error) {
	var bits byte
	if s.refusal != nil {
		bits |= earlierRefused
	}
	if refusal != nil {
		bits |= thisRefused
	}
	s.out.extend(1)[0] = bits
	if s.refusal != nil {
		appendText(&s.out, s.refusal)
		s.refusal = nil
	}
	if refusal != nil {
		appendText(&s.out, refusal)
	}
}

// notice starts a request that touches no memory.
func (s *session) notice(payload []byte) {
	h, e := &s.request, s.endpoint
	switch h.verb {
	case verbFlush:
		s.reply(nil)
	case verbProbe:
		s.reply(s.probe())
	case verbMessage:
		// The rest of the room is made as bytes really arrive.
		s.phase, s.message = collecting, mail.Buffer(min(h.length, chunkBytes))
	case verbRing:
		e.locker.Waiter.Bell.Ring()
	case verbWatch:
		e.addWatcher(s.conn.Peer())
	case verbLeft:
		e.peers[s.conn.Peer()].leftAfter.Store(new(int64(h.offset)))
	case verbListen:
		e.peers[s.conn.Peer()].session.Store(s)
	case verbFailure:
		e.rank.Told(h.offset, fault.Code(h.update.Op), string(payload))
	}
}

// resume goes on with the current request, and returns to idle if it can finish it.
func (s *session) resume() (err error) {
	switch {
	case s.phase == replying:
		_, err = s.out.send(&s.at, s.memory.Bytes, s.at.Left())
	case s.phase == collecting:
		return s.collect()
	case s.phase == applying && s.request.update.Op == shm.Put:
		_, err = s.in.receive(&s.at, s.memory.Bytes, s.at.Left())
	default:
		err = s.consume()
	}
	if s.at.Left() == 0 {
		s.phase, s.memory = idle, nil
	}
	return err
}

// consume combines or discards the whole elements that have arrived.
func (s *session) consume() error {
	u := s.request.update
	for s.at.Left() > 0 {
		n := min(len(s.in.buffered()), s.at.Left()) & -u.Kind.Size()
		if n == 0 {
			if more, err := s.in.fill(min(s.at.Left(), chunkBytes)); !more || err != nil {
				return err
			}
		} else if data := s.in.take(n); s.phase == discarding {
			s.at.Skip(n)
		} else if err := s.memory.Stream(s.endpoint.locker, u, &s.at, data, nil); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) collect() error {
	h := &s.request
	for have := len(s.message); have < h.length; have = len(s.message) {
		if have == cap(s.message) {
			const growth = 8
			s.message = mail.Grow(s.message, min(h.length, growth*have))
		}
		room := plan.Contiguous(kernel.Uint8, min(cap(s.message), h.length)-have)
		at := room.Walk(have)
		n, err := s.in.receive(&at, s.message[:cap(s.message)], at.Left())
		if s.message = s.message[:have+n]; at.Left() > 0 || err != nil {
			return err
		}
	}
	s.endpoint.mailbox.Deliver(mail.Message{Envelope: h.envelope(s.conn.Peer()), Data: s.message})
	s.phase, s.message = idle, nil
	return nil
}
