package mpi

import (
	"bytes"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/wait"
)

// streamID tells one end of a stream from all others of its rank.
type streamID struct {
	peer    int
	serial  uint32
	dialled bool
}

// stream is the [link.Conn] of a [network].
type stream struct {
	streamID
	network *network
	bell    *wait.Bell // of whoever sleeps on this stream

	state atomic.Uint32 // the interests that are satisfied, so that polling takes no lock

	// Only the pump uses these two.
	interest link.Interest
	stirred  bool

	mu        sync.Mutex // guards the rest
	in, out   bytes.Buffer
	credit    int   // bytes that may still be written
	owed      int   // bytes read, of which the peer has not been told
	ended     error // why no more will arrive
	closed    bool
	announced bool // the peer knows of the stream
	queued    bool // for the pump
}

// Peer implements [link.Conn].
func (s *stream) Peer() int { return s.peer }

func (s *stream) satisfies(interest link.Interest) bool {
	return link.Interest(s.state.Load())&interest != 0
}

// unlock publishes the stream's state, and hands it to the pump if it has something to send.
func (s *stream) unlock() {
	var state link.Interest
	if s.in.Len() > 0 {
		state = link.Readable
	}
	if s.credit > 0 {
		state |= link.Writable
	}
	if s.failure() != nil {
		state = link.Readable | link.Writable
	}
	s.state.Store(uint32(state))
	enqueue := !s.queued && s.hasNews()
	s.queued = s.queued || enqueue
	s.mu.Unlock()
	if enqueue {
		s.network.enqueue(s)
	}
}

func (s *stream) hasNews() bool { return s.out.Len() > 0 || s.owed >= windowBytes/4 || s.closed }

// Read implements [link.Conn].
func (s *stream) Read(head, tail []byte) (int, error) {
	if !s.satisfies(link.Readable) {
		return 0, nil
	}
	s.mu.Lock()
	defer s.unlock()
	switch {
	case s.closed:
		return 0, net.ErrClosed
	case s.in.Len() == 0:
		return 0, s.ended
	}
	n := copy(head, s.in.Next(len(head))) + copy(tail, s.in.Next(len(tail)))
	s.owed += n
	return n, nil
}

// Write implements [link.Conn].
func (s *stream) Write(head, tail []byte) (n int, err error) {
	if !s.satisfies(link.Writable) {
		return 0, nil
	}
	s.mu.Lock()
	defer s.unlock()
	if err := s.failure(); err != nil {
		return 0, err
	}
	for _, part := range [][]byte{head, tail} {
		part = part[:min(len(part), s.credit)]
		s.out.Write(part)
		s.credit, n = s.credit-len(part), n+len(part)
	}
	return n, nil
}

// Watch implements [link.Conn].
func (s *stream) Watch(interest link.Interest) { s.interest = interest }

// Await implements [link.Conn].
func (s *stream) Await(interest link.Interest, timeout time.Duration) {
	sleep(s.bell, timeout, func() bool { return s.satisfies(interest) })
}

// Check implements [link.Conn]. Whether a rank or the network has died is for MPI to notice.
func (s *stream) Check() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure()
}

func (s *stream) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

func (s *stream) failure() error {
	if s.closed {
		return net.ErrClosed
	}
	return s.ended
}

// Close implements [link.Conn].
func (s *stream) Close() error {
	s.mu.Lock()
	s.closed, s.in = true, bytes.Buffer{}
	s.unlock()
	s.network.forget(s)
	s.bell.Ring()
	return nil
}

// end makes the stream fail once what has arrived is read.
func (s *stream) end(cause error) {
	s.mu.Lock()
	if s.ended == nil {
		s.ended = cause
	}
	s.unlock()
	s.bell.Ring()
}

// fill writes the stream's next frame, and reports whether another should follow.
func (s *stream) fill(frame []byte) (_ []byte, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := header{serial: s.serial, credit: s.owed}
	n := headerBytes + copy(frame[headerBytes:], s.out.Next(len(frame)-headerBytes))
	more = s.out.Len() > 0
	if s.dialled {
		h.flags |= fromDialler
	}
	if !s.announced {
		h.flags |= opens
	}
	if s.closed && !more {
		h.flags |= closes
	}
	h.encode(frame)
	// A closed stream stays marked, so that it is never queued again.
	s.owed, s.announced, s.queued = 0, true, more || s.closed
	return frame[:n], more
}

// accept takes a frame from the peer.
func (s *stream) accept(h header, data []byte) {
	s.mu.Lock()
	switch {
	case s.closed || s.ended != nil:
	case s.in.Len()+s.owed+len(data) > windowBytes || h.credit > windowBytes-s.credit:
		s.ended = fault.Protocol.Errorf("a frame that overruns the window of %d bytes", windowBytes)
	default:
		s.in.Write(data)
		if s.credit += h.credit; h.flags&closes != 0 {
			s.ended = io.EOF
		}
	}
	s.unlock()
	s.bell.Ring()
}

// sleep waits on a bell until done, or until the timeout has passed.
func sleep(bell *wait.Bell, timeout time.Duration, done func() bool) {
	for start, left := time.Now(), timeout; left > 0 && !bell.Sleep(left, done); {
		left = timeout - time.Since(start)
	}
}

func newBell() *wait.Bell { return wait.NewBell(new(wait.BellWords), false) }
