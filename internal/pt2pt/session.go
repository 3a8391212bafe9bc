package pt2pt

import (
	"errors"
	"io"
	"sync"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
)

// wholeBytes is the longest write that is applied only when all of it is here, so that a flag is
// never seen torn.
const wholeBytes = 1 << 10

// phase is what a session does with the request that it has begun.
type phase uint8

const (
	idle       phase = iota
	applying         // a write's payload
	discarding       // a refused write's payload
	collecting       // a message
	replying         // with the data of a read
)

// session is the accepting end of a stream. Whoever polls runs it as far as it can go at once.
type session struct {
	endpoint *Endpoint
	conn     link.Conn

	mu       sync.Mutex // guards the rest
	in       intake
	out      outlet
	interest link.Interest
	paused   bool // to let replies leave, perhaps with requests still buffered
	ended    bool
	refusal  error // of a write, until a reply can carry it

	phase   phase
	request header
	layout  layout
	target  plan.Plan
	at      plan.Cursor
	memory  *shm.Memory
	message []byte
}

func newSession(e *Endpoint, conn link.Conn) *session {
	p := newPort(conn)
	return &session{endpoint: e, conn: conn, in: intake{port: p}, out: outlet{port: p}, interest: link.Readable}
}

// serve does the work that is ready, and reports whether there was any.
func (s *session) serve() bool {
	if !s.mu.TryLock() {
		return false
	}
	defer s.mu.Unlock()
	if s.ended {
		return false
	}
	before := s.in.moved + s.out.moved
	err := s.advance()
	if err == nil {
		err = s.out.flush()
	}
	if err != nil {
		s.end(err)
		return false
	}
	interest := link.Readable
	if s.out.pending() > 0 || s.phase == replying || s.paused {
		interest = link.Writable
	}
	if interest != s.interest {
		s.interest = interest
		s.conn.Watch(interest)
	}
	return s.in.moved+s.out.moved != before
}

// end closes the session. A peer that hangs up between requests has harmed nothing, and whether
// it died is for those who watch it to say.
func (s *session) end(cause error) {
	s.ended = true
	s.endpoint.dropSession(s)
	between := s.phase == idle && len(s.in.buffered()) == 0
	switch {
	case errors.Is(cause, fault.Protocol):
		s.endpoint.rank.Violated(s.conn.Peer(), cause)
	case errors.Is(cause, io.EOF) && !between:
		s.endpoint.rank.Lost(s.conn.Peer(), io.ErrUnexpectedEOF)
	case !between:
		s.endpoint.rank.Lost(s.conn.Peer(), cause)
	}
}

// advance runs requests until the input runs dry or the output is stuck.
func (s *session) advance() error {
	s.paused = false
	for read := false; ; read = true {
		if s.phase != idle {
			if err := s.resume(); s.phase != idle || err != nil {
				return err
			}
		}
		if len(s.out.buf) >= chunkBytes {
			if err := s.out.flush(); s.out.pending() > 0 || err != nil {
				s.paused = true
				return err
			}
		}
		need, err := s.begin()
		if err != nil {
			return err
		}
		if need == 0 {
			continue
		}
		// Replies leave before a read that would most likely find nothing.
		if read && len(s.in.buffered()) == 0 {
			return nil
		}
		if more, err := s.in.fill(need); !more || err != nil {
			return err
		}
	}
}

// begin starts the next request, or returns how many bytes must be buffered before it can.
func (s *session) begin() (need int, err error) {
	held, h := s.in.buffered(), &s.request
	if len(held) < headerBytes {
		return headerBytes, nil
	}
	if err := h.decode(held); err != nil {
		return 0, err
	}
	head := headerBytes + h.tableBytes()
	if len(held) < head {
		return head, nil
	}
	if h.isShortWrite() {
		if len(held) < head+h.length {
			return head + h.length, nil
		}
		return 0, s.writeShort(s.in.take(head + h.length)[head:])
	}
	if h.verb <= verbSwap {
		if s.target, err = s.layout.decode(h, held[headerBytes:head]); err != nil {
			return 0, err
		}
	}
	payload, err := s.payloadNeeded()
	if err != nil {
		return 0, err
	}
	if len(held) < head+payload {
		return head + payload, nil
	}
	s.in.take(head)
	if h.verb <= verbSwap {
		return 0, s.access(payload)
	}
	s.notice(s.in.take(payload))
	return 0, nil
}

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

// notice starts a request that touches no window.
func (s *session) notice(payload []byte) {
	h, e := &s.request, s.endpoint
	switch h.verb {
	case verbFlush:
		s.reply(nil)
	case verbMessage:
		// The rest of the room is made as bytes really arrive.
		s.phase, s.message = collecting, mail.Buffer(min(h.length, chunkBytes))
	case verbRing:
		e.locker.Waiter.Bell.Ring()
	case verbWatch:
		e.addWatcher(s.conn.Peer())
	case verbLeft:
		e.peers[s.conn.Peer()].left.Store(true)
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
			full := s.message
			s.message = append(mail.Buffer(min(h.length, growth*have)), full...)
			mail.Recycle(full)
		}
		room := plan.Contiguous(kernel.Uint8, min(cap(s.message), h.length)-have)
		at := room.Walk(have)
		n, err := s.in.receive(&at, s.message[:cap(s.message)], at.Left())
		if s.message = s.message[:have+n]; at.Left() > 0 || err != nil {
			return err
		}
	}
	s.endpoint.mailbox.Deliver(mail.Message{
		Envelope: mail.Envelope{Context: h.key, From: s.conn.Peer(), Tag: h.offset, Kind: h.update.Kind},
		Data:     s.message,
	})
	s.phase, s.message = idle, nil
	return nil
}
