package link

import (
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// awaitSlice is the longest that Await sleeps without looking whether its socket was closed.
	// Close wakes it at once, except when it waits to read and written data is still on its way.
	awaitSlice = 100 * time.Millisecond
	// lingerStep is how often a closed socket looks whether its data has been acknowledged.
	lingerStep = time.Millisecond
)

// Socket is the [Conn] of a [TCP] link: a non-blocking descriptor that Go's network poller does
// not know, so that no packet wakes a runtime thread. The arguments of Read and Write do not
// escape.
type Socket struct {
	guard guard
	fd    int
	peer  int
	link  *TCP
}

// detach moves an established connection's descriptor into a Socket, and closes the connection.
func (t *TCP) detach(conn *net.TCPConn, peer int) (*Socket, error) {
	defer func() { _ = conn.Close() }()
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &Socket{guard: newGuard(), peer: peer, link: t}
	err = control(raw, func(fd int) (err error) {
		s.fd, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("taking over the connection with rank %d: %w", peer, err)
	}
	if !t.adopt(s) {
		_ = unix.Close(s.fd)
		return nil, net.ErrClosed
	}
	return s, nil
}

// control runs f on a connection's descriptor.
func control(raw syscall.RawConn, f func(fd int) error) (err error) {
	if failure := raw.Control(func(fd uintptr) { err = f(int(fd)) }); failure != nil {
		return failure
	}
	return err
}

// Peer implements [Conn].
func (s *Socket) Peer() int { return s.peer }

// Read implements [Conn].
func (s *Socket) Read(head, tail []byte) (int, error) {
	if len(head)+len(tail) == 0 {
		return 0, nil
	}
	if !s.guard.enter() {
		return 0, net.ErrClosed
	}
	n, errno := receiving().transfer(s.fd, head, tail)
	s.guard.leave()
	if errno != 0 {
		return 0, s.failure(errno)
	}
	raceAfterRead()
	if n > 0 {
		return n, nil
	}
	if s.guard.isShut() {
		return 0, net.ErrClosed
	}
	return 0, io.EOF
}

// Write implements [Conn].
func (s *Socket) Write(head, tail []byte) (int, error) {
	if len(head)+len(tail) == 0 {
		return 0, nil
	}
	if !s.guard.enter() {
		return 0, net.ErrClosed
	}
	raceBeforeWrite()
	n, errno := sending().transfer(s.fd, head, tail)
	s.guard.leave()
	if errno != 0 {
		return 0, s.failure(errno)
	}
	return n, nil
}

// failure explains a system call's error, and is nil if the call only has to be repeated.
func (s *Socket) failure(errno syscall.Errno) error {
	switch {
	case errno == unix.EAGAIN || errno == unix.EINTR:
		return nil
	case s.guard.isShut():
		return net.ErrClosed
	case errno == unix.ETIMEDOUT || errno == unix.EHOSTUNREACH || errno == unix.ENETUNREACH:
		return fmt.Errorf("stream with rank %d: %w: %w", s.peer, ErrSilent, errno)
	}
	return fmt.Errorf("stream with rank %d: %w", s.peer, errno)
}

// Watch implements [Conn]. With no interest, the stream is not reported even if it breaks.
func (s *Socket) Watch(interest Interest) { s.link.poller.watch(s, interest) }

// Await implements [Conn].
func (s *Socket) Await(interest Interest, timeout time.Duration) {
	if !s.guard.enter() {
		return
	}
	defer s.guard.leave()
	wanted := [1]unix.PollFd{{Fd: int32(s.fd)}}
	if interest&Readable != 0 {
		wanted[0].Events |= unix.POLLIN
	}
	if interest&Writable != 0 {
		wanted[0].Events |= unix.POLLOUT
	}
	for ; timeout > 0 && !s.guard.isShut(); timeout -= awaitSlice {
		if sleepOn(wanted[:], min(timeout, awaitSlice)) {
			return
		}
	}
}

// sleepOn reports whether one of the descriptors became ready within the timeout.
func sleepOn(fds []unix.PollFd, timeout time.Duration) bool {
	for start := time.Now(); ; {
		n, err := pollDescriptors(fds, max(timeout-time.Since(start), 0))
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// Check implements [Conn]. A peer's close is io.EOF, even if what it sent before has yet to be
// read, and silence is [ErrSilent].
func (s *Socket) Check() error {
	if !s.guard.enter() {
		return net.ErrClosed
	}
	defer s.guard.leave()
	health, err := healthOf(s.fd)
	switch {
	case err != nil:
		return fmt.Errorf("stream with rank %d: %w", s.peer, err)
	case health.peerClosed:
		return io.EOF
	case s.link.silence.exceededBy(health):
		return fmt.Errorf("stream with rank %d: %w: nothing acknowledged for %v", s.peer, ErrSilent, health.quiet)
	case health.broken:
		return s.failure(unix.ECONNRESET)
	}
	return nil
}

// Close implements [Conn]. It does not wait: what the peer has yet to acknowledge is seen off in
// the background.
func (s *Socket) Close() error {
	if !s.guard.shut() {
		return nil
	}
	s.link.poller.remove(s)
	raceBeforeWrite()
	_ = unix.Shutdown(s.fd, unix.SHUT_WR) // fails only if the stream is already broken
	if s.undelivered() {
		go s.linger()
	} else {
		s.release()
	}
	return nil
}

// undelivered reports whether written data may still reach the peer but has not yet.
func (s *Socket) undelivered() bool {
	health, err := healthOf(s.fd)
	return err == nil && !health.broken && !s.link.silence.exceededBy(health) && unacknowledged(s.fd)
}

// linger keeps the descriptor until its data is delivered, because a closed socket answers input
// with a reset and drops what it had left to send.
func (s *Socket) linger() {
	defer s.release()
	discarded := make([]byte, 64<<10)
	for step := lingerStep; s.undelivered(); step = min(step+step/4, awaitSlice) {
		for s.link.lingering.Err() == nil {
			if n, errno := receiving().transfer(s.fd, discarded, nil); errno != 0 || n == 0 {
				break
			}
		}
		select {
		case <-time.After(step):
		case <-s.link.lingering.Done():
			return
		}
	}
}

func (s *Socket) release() {
	if s.guard.inUse() {
		_ = unix.Shutdown(s.fd, unix.SHUT_RD) // wakes Await
	}
	<-s.guard.vacated
	_ = unix.Close(s.fd)
	s.link.forget(s)
}
