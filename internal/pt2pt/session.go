package pt2pt

import (
	"errors"
	"io"
	"sync"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/race"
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
	return s.conclude(s.advance()) && s.in.moved+s.out.moved != before
}

// conclude sends what some work has left in the outlet, or ends the session if either fails. It
// reports whether the session goes on.
func (s *session) conclude(err error) bool {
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
	return true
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
	if s.paused = false; s.phase == applying { // its memory may have been detached since the last piece
		if _, _, refusal := s.resolve(s.target.Bounds()); refusal != nil {
			s.phase, s.refusal = discarding, refusal
		}
	}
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
	race.Sync()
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
