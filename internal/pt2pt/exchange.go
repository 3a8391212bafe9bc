package pt2pt

import (
	"slices"
	"sync"

	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/wait"
)

// When two ranks exchange messages, each on its own stream, TCP acknowledges both in packets of
// their own, which cost half as much again. So one of the two sends its message back along the
// other's stream, between the replies.

const (
	maxReturnBytes = 16 << 10
	// After eagerListens turns a wait looks at the stream only every few, since it may be a long one
	// during which the rank has requests to serve.
	eagerListens, listenStride = 64, 8
)

// SendBack is [Stream.Send] for a message that the peer awaits by [Peer.AwaitBack], after sending
// one itself. It may overtake other messages.
func (p *Peer) SendBack(e mail.Envelope, data []byte) error {
	if s := p.session.Load(); s != nil && len(data) <= maxReturnBytes && s.sendBack(e, data) {
		return nil
	}
	return p.Stream().Send(e, data)
}

// sendBack reports whether the session was free to take the message.
func (s *session) sendBack(e mail.Envelope, data []byte) bool {
	if !s.mu.TryLock() {
		return false
	}
	defer s.mu.Unlock()
	if s.ended || s.phase == replying || s.out.pending() > 0 {
		return false
	}
	s.endpoint.peers[s.conn.Peer()].sentBack.Add(1)
	s.endpoint.requests.Add(1)
	appendReturned(&s.out, e, data)
	return s.conclude(nil)
}

// AwaitBack waits until done returns true, as it will once a message from [Peer.SendBack] is in
// the mailbox.
func (p *Peer) AwaitBack(why wait.Reason, done func() bool) error {
	s := p.Stream()
	if !s.connected.Load() || s.in.socket == nil {
		return s.waiter().Until(why, done)
	}
	p.endpoint.awaited.add(s)
	defer p.endpoint.awaited.remove(s)
	turn := 0
	return s.waiter().Until(why, func() bool {
		if turn++; !done() && (turn < eagerListens || turn%listenStride == 0) {
			s.listen()
		}
		return done()
	})
}

// awaited lists a stream for each caller that waits for a message to be sent back along it.
type awaited struct {
	mu      sync.Mutex
	streams []*Stream
}

func (a *awaited) add(s *Stream) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.streams = append(a.streams, s)
}

// watch has the background listen for the callers, one of which is going to sleep.
func (a *awaited) watch() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.streams {
		s.overheard = true
		s.in.conn.Watch(link.Readable)
	}
}

func (a *awaited) remove(s *Stream) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.Index(a.streams, s)
	if a.streams = slices.Delete(a.streams, i, i+1); s.overheard && !slices.Contains(a.streams, s) {
		s.overheard = false
		s.in.conn.Watch(0)
	}
}

// listen is readAny for those who have no caller to give an error to.
func (s *Stream) listen() {
	if err := s.readAny(); err != nil {
		s.in.conn.Watch(0) // it would be reported for ever
		s.report(err)
	}
}

// readAny reads what has come, whether or not a reply is expected.
func (s *Stream) readAny() error {
	if _, err := s.readAvailable(); err != nil || !s.reading.TryLock() {
		return err
	}
	defer s.reading.Unlock()
	if s.current.begun {
		return nil
	}
	return s.readReturned()
}

// readReturned reads and delivers messages, up to the next reply. It reads nothing more after a
// message, since most likely nothing more has come. The caller holds reading.
func (s *Stream) readReturned() error {
	for heard := s.peer.heardBack.Load(); ; {
		need, err := s.deliverReturned()
		if need == 0 || err != nil || len(s.in.buffered()) == 0 && s.peer.heardBack.Load() != heard {
			return err
		}
		if more, err := s.in.fill(need); !more || err != nil {
			return err
		}
	}
}

// deliverReturned delivers the whole messages at the head of the buffer. It returns how many bytes
// must be buffered before it can go on, or 0 if a reply comes next. The caller holds reading.
func (s *Stream) deliverReturned() (need int, err error) {
	for {
		held := s.in.buffered()
		if len(held) == 0 {
			return 1, nil
		}
		if held[0] != messageReturned {
			return 0, nil
		}
		var h header
		if need, err = h.decodeReturned(held); need > len(held) || err != nil {
			return need, err
		}
		data := append(mail.Buffer(h.length), s.in.take(need)[need-h.length:]...)
		s.peer.endpoint.mailbox.Deliver(mail.Message{Envelope: h.envelope(s.peer.rank), Data: data})
		s.peer.heardBack.Add(1)
	}
}
