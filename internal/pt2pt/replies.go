package pt2pt

import (
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/plan"
)

// maxExpected bounds the replies that a stream has on their way.
const maxExpected = 4096

// expectation is a request whose reply is on its way.
type expectation struct {
	number uint64
	reply  *reply // nil if a blocking caller will read it
}

// reply says where a reply goes that any goroutine may receive.
type reply struct {
	data    []byte
	layout  *plan.Plan // nil for all of data
	request *Request
	then    func()
}

// arrival is the progress of the reply that is being read.
type arrival struct {
	begun  bool
	status status
	left   int
	layout plan.Plan
	at     plan.Cursor
}

// expect notes that the last request will have a reply. A nil r means that a blocking caller
// will read it itself. The caller holds sending. It returns how many replies are on their way.
func (s *Stream) expect(r *reply) int {
	s.answered = s.issued
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expected = append(s.expected, expectation{s.issued, r})
	if r != nil {
		s.unsettleLocked()
	}
	return len(s.expected)
}

func (s *Stream) head() (expectation, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.expected) == 0 {
		return expectation{}, false
	}
	return s.expected[0], true
}

// readSome reads what has come of a reply with n bytes of data, and reports whether that was all.
// The caller holds reading.
func (s *Stream) readSome(at *plan.Cursor, data []byte, n int) (bool, error) {
	a := &s.current
	for !a.begun {
		need, err := s.deliverReturned()
		if need == 0 && err == nil {
			need, err = a.status.decode(s.in.buffered())
		}
		if err != nil {
			return false, err
		}
		if need <= len(s.in.buffered()) {
			s.in.take(need)
			if a.begun, a.left = true, n; a.status.this != nil {
				a.left = 0
			}
		} else if more, err := s.in.fill(need); !more || err != nil {
			return false, err
		}
	}
	got, err := s.in.receive(at, data, a.left)
	a.left -= got
	if a.begun = a.left > 0; !a.begun && err == nil {
		_, err = s.deliverReturned() // which the socket no longer shows to their sleeping receiver
	}
	return a.left == 0, err
}

// readHead is readSome for a reply that no caller owns.
func (s *Stream) readHead(head expectation) (bool, error) {
	a, r := &s.current, head.reply
	if !a.begun {
		if a.layout = plan.Contiguous(0, len(r.data)); r.layout != nil {
			a.layout = *r.layout
		}
		a.at = a.layout.Walk(0)
	}
	done, err := s.readSome(&a.at, r.data, a.layout.Size())
	if !done || err != nil {
		return false, err
	}
	if a.status.this != nil {
		s.refuse(r.request, a.status.this)
	} else if r.then != nil {
		r.then()
	}
	s.confirm(head.number)
	return true, nil
}

// confirm retires the reply that has just been read.
func (s *Stream) confirm(number uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expected[0] = expectation{}
	if len(s.expected) == 1 {
		s.expected = s.expected[:0] // keeps the room for the next
	} else {
		s.expected = s.expected[1:]
	}
	if s.refusal == nil {
		s.refusal = s.current.status.earlier
	}
	s.confirmed.Store(number)
	s.settleLocked()
}

// readAvailable reads the replies that have come, and reports whether more are expected.
func (s *Stream) readAvailable() (more bool, err error) {
	if !s.reading.TryLock() {
		return true, nil
	}
	defer s.reading.Unlock()
	for {
		head, ok := s.head()
		if !ok || head.reply == nil {
			return ok, nil
		}
		if done, err := s.readHead(head); !done {
			return true, err
		}
	}
}

// readBefore reads replies until all of those before request number have come. The caller holds
// reading.
func (s *Stream) readBefore(number uint64) error {
	for {
		if err := s.waiter().Err(); err != nil {
			return err
		}
		head, ok := s.head()
		if !ok || head.number >= number {
			return nil
		}
		if head.reply == nil {
			s.turn.Wait()
		} else if err := s.read(func() (bool, error) { return s.readHead(head) }); err != nil {
			return err
		}
	}
}

func (s *Stream) read(step func() (bool, error)) error {
	return s.await(&s.in.port, link.Readable, step)
}

// awaitConfirmed waits for the reply to a request that has been pushed.
func (s *Stream) awaitConfirmed(number uint64) error {
	if s.confirmed.Load() >= number {
		return nil
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	return s.readBefore(number + 1)
}

// roundTrip pushes the last request, releases sending, and reads n bytes of its reply into data.
func (s *Stream) roundTrip(at *plan.Cursor, data []byte, n int) error {
	number := s.issued
	s.expect(nil)
	err := s.push()
	s.sending.Unlock()

	s.reading.Lock()
	defer s.reading.Unlock()
	defer s.turn.Broadcast()
	if err == nil {
		err = s.readBefore(number)
	}
	if err == nil {
		err = s.read(func() (bool, error) { return s.readSome(at, data, n) })
	}
	if err != nil {
		return err
	}
	s.confirm(number)
	return s.current.status.this
}
