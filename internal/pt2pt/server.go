package pt2pt

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/link"
)

const (
	// standbyTime is how long the background leaves the sessions to callers that polled lately.
	// Sleeping on the sockets instead would wake it for every packet.
	standbyTime = time.Millisecond
	// surveyTurns is how often a caller that reads its only session directly looks for new ones.
	surveyTurns = 32
	pollBatch   = 32
)

// server is the state with which an endpoint serves its sessions.
type server struct {
	sessionsMu sync.Mutex
	sessions   map[link.Conn]*session
	closing    bool
	count      atomic.Int32            // of sessions
	only       atomic.Pointer[session] // while there is just one

	polled  atomic.Bool  // by a caller, since the background last looked
	parked  atomic.Int32 // callers asleep
	parking chan struct{}

	pollMu sync.Mutex // held by the caller that polls; guards the next two
	turns  int
	ready  [pollBatch]link.Conn
}

// Poll sends what is waiting and serves what has arrived. It makes no system call on a rank that
// has neither.
func (e *Endpoint) Poll() (worked bool) {
	if e.unsent.Load() != 0 {
		e.tend()
	}
	if e.count.Load() == 0 || !e.pollMu.TryLock() {
		return false
	}
	defer e.pollMu.Unlock()
	if !e.polled.Load() {
		e.polled.Store(true)
	}
	e.turns++
	if only := e.only.Load(); only != nil && e.turns%surveyTurns != 0 {
		return only.serve()
	}
	return e.serveAll(e.link.Poll(e.ready[:0], 0))
}

func (e *Endpoint) serveAll(ready []link.Conn) (worked bool) {
	for _, conn := range ready {
		if s := e.sessionOf(conn); s != nil && s.serve() {
			worked = true
		}
	}
	return worked
}

// Park tells the background that a caller is going to sleep.
func (e *Endpoint) Park() {
	e.parked.Add(1)
	select {
	case e.parking <- struct{}{}:
	default:
	}
}

// Unpark undoes Park.
func (e *Endpoint) Unpark() { e.parked.Add(-1) }

func (e *Endpoint) serveInBackground() {
	var ready [pollBatch]link.Conn
	standby := time.NewTimer(standbyTime)
	defer standby.Stop()
	for e.dialing.Err() == nil || !e.isClosing() {
		if e.polled.Swap(false) && e.parked.Load() == 0 {
			standby.Reset(standbyTime)
			select {
			case <-standby.C:
			case <-e.parking:
			}
		} else if e.serveAll(e.link.Poll(ready[:0], time.Minute)) {
			e.spinWhileParked()
		}
	}
}

// spinWhileParked uses the core of a sleeping rank to answer the next requests sooner.
func (e *Endpoint) spinWhileParked() {
	spin := e.waiter().Spin()
	for e.parked.Load() > 0 && !e.waiter().Crowded && spin.More() { //nolint:revive // More does the work
	}
	spin.Stop()
}

// sessionOf returns the session of an accepted connection, or nil once the endpoint is closing.
func (e *Endpoint) sessionOf(conn link.Conn) *session {
	e.sessionsMu.Lock()
	defer e.sessionsMu.Unlock()
	s := e.sessions[conn]
	if s == nil && !e.closing {
		s = newSession(e, conn)
		e.sessions[conn] = s
		e.accepted.Add(1)
		e.recount()
	}
	return s
}

func (e *Endpoint) dropSession(s *session) {
	_ = s.conn.Close() // it has failed already
	e.sessionsMu.Lock()
	defer e.sessionsMu.Unlock()
	delete(e.sessions, s.conn)
	e.recount()
}

func (e *Endpoint) recount() {
	e.count.Store(int32(len(e.sessions)))
	e.only.Store(nil)
	if len(e.sessions) == 1 {
		for _, s := range e.sessions {
			e.only.Store(s)
		}
	}
}

func (e *Endpoint) isClosing() bool {
	e.sessionsMu.Lock()
	defer e.sessionsMu.Unlock()
	return e.closing
}

// stopServing returns when no session runs or ever will.
func (e *Endpoint) stopServing() {
	e.sessionsMu.Lock()
	e.closing = true
	sessions := slices.Collect(maps.Values(e.sessions))
	e.sessionsMu.Unlock()
	for _, s := range sessions {
		s.mu.Lock()
		s.ended = true
		s.mu.Unlock()
	}
	e.link.Wake()
}
