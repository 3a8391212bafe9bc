package link

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// lobbySize bounds the connections that have yet to prove the secret. More wait in the
	// kernel's backlog, where they cost no descriptor or goroutine.
	lobbySize = 64
	// lobbyGrace is how long a connection keeps its place in a full lobby.
	lobbyGrace = 100 * time.Millisecond
	// lobbyTimeout is how long it keeps its place otherwise.
	lobbyTimeout = 10 * time.Second
	// acceptPause is the wait for a place in the lobby, or for a free descriptor.
	acceptPause = 2 * time.Millisecond
)

// A lobby holds the connections that have yet to prove the secret, oldest first.
type lobby struct {
	mu       sync.Mutex
	visitors []visitor
}

type visitor struct {
	conn    net.Conn
	arrived time.Time
}

// enter reports whether there was a place for conn, which it makes by closing a slow connection.
func (l *lobby) enter(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.visitors) == lobbySize {
		if time.Since(l.visitors[0].arrived) < lobbyGrace {
			return false
		}
		_ = l.visitors[0].conn.Close()
		l.visitors = slices.Delete(l.visitors, 0, 1)
	}
	l.visitors = append(l.visitors, visitor{conn, time.Now()})
	return true
}

// leave keeps conn from being closed, if it has not been already.
func (l *lobby) leave(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.visitors = slices.DeleteFunc(l.visitors, func(v visitor) bool { return v.conn == conn })
}

func (t *TCP) acceptAll() {
	for {
		conn, err := t.listener.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // a shortage, or a connection that was given up
			time.Sleep(acceptPause)
			continue
		}
		for !t.lobby.enter(conn) {
			time.Sleep(acceptPause)
		}
		t.background.Go(func() { t.admit(conn) })
	}
}

// admit turns a connection into an accepted stream, or closes it. Failures are the dialler's to
// report: here they cannot be told from a stranger's.
func (t *TCP) admit(conn *net.TCPConn) {
	hangUp := closerOf(conn)
	defer hangUp()
	defer context.AfterFunc(t.open, hangUp)()

	_ = conn.SetDeadline(time.Now().Add(lobbyTimeout)) // fails only if conn is closed, as then does the rest
	peer, err := identify(conn, &t.cfg)
	t.lobby.leave(conn)
	if err != nil {
		return
	}
	_ = conn.SetDeadline(time.Time{})
	if _, err := conn.Write([]byte{proceed}); err != nil || awaitProceed(conn) != nil {
		return
	}
	if s, err := t.detach(conn, peer); err == nil && t.poller.add(s, Readable) != nil {
		_ = s.Close()
	}
}

// closerOf returns a function that closes conn and, whichever goroutine calls it, returns only once
// the descriptor is gone. A second [net.Conn.Close] does not wait for the first.
func closerOf(conn net.Conn) func() { return sync.OnceFunc(func() { _ = conn.Close() }) }
