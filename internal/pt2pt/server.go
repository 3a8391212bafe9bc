package pt2pt

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/wait"
)

const (
	// standbyTime is how long the background leaves the sessions to callers that polled lately.
	// Sleeping on the sockets instead would wake it for every packet.
	standbyTime = time.Millisecond
	// longestRest is what that time, and lingerTime, grow to while callers keep doing all the work:
	// each look by the background takes a core from them for several round trips.
	longestRest = 8 * time.Millisecond
	// A caller whose sessions have been quiet for quietTurns looks at them only every few turns,
	// and so sees its own reply sooner.
	quietTurns, quietStride = 256, 4
	// surveyTurns is how often a caller that reads its only session directly looks for new ones.
	surveyTurns = 32
	pollBatch   = 32
)

// server is the state with which an endpoint serves its sessions.
type server struct {
	sessionsMu sync.Mutex
	sessions   map[link.Conn]*session
	streams    map[link.Conn]*Stream // which a poll reports while a sleeper listens to them
	closing    bool
	count      atomic.Int32            // of sessions
	only       atomic.Pointer[session] // while there is just one

	polled  atomic.Bool  // by a caller, since the background last looked
	parked  atomic.Int32 // callers asleep
	parking chan struct{}

	pollMu sync.Mutex // held by the caller that polls; guards the rest
	turns  int
	busyAt int // the last turn that found work
	ready  [pollBatch]link.Conn
}

// Poll sends what is waiting and serves what has arrived. It makes no system call on a rank that
// has neither.
func (e *Endpoint) Poll() (worked bool) {
	if e.unsent.Load() != 0 {
		e.tend()
	}
	if e.poller == nil {
		if e.dialled.Load() > 0 || e.count.Load() > 0 {
			wait.Yield() // the link's own thread does the serving, and may need this core
		}
		return false
	}
	if e.count.Load() == 0 || !e.pollMu.TryLock() {
		return false
	}
	defer e.pollMu.Unlock()
	if !e.polled.Load() {
		e.polled.Store(true)
	}
	e.turns++
	switch only := e.only.Load(); {
	case e.turns-e.busyAt > quietTurns && e.turns%quietStride != 0:
	case only != nil && e.turns%surveyTurns != 0:
		worked = only.serve()
	default:
		worked = e.serveAll(e.poller.Poll(e.ready[:0], 0))
	}
	if worked {
		e.busyAt = e.turns
	}
	return worked
}

func (e *Endpoint) serveAll(ready []link.Conn) (worked bool) {
	for _, conn := range ready {
		worked = e.serve(conn) || worked
	}
	return worked
}

func (e *Endpoint) serve(conn link.Conn) (worked bool) {
	s, stream := e.ownerOf(conn)
	if stream != nil {
		stream.listen()
	}
	return s != nil && s.serve()
}

// Park tells the background that a caller is going to sleep.
func (e *Endpoint) Park() {
	e.awaited.watch()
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
	for rest := standbyTime; e.dialing.Err() == nil || !e.isClosing(); {
		if e.polled.Swap(false) && e.parked.Load() == 0 {
			standby.Reset(rest)
			select {
			case <-standby.C:
				rest = lengthen(rest)
			case <-e.parking:
			case <-e.dialing.Done():
			}
			continue
		}
		if rest = standbyTime; e.serveAll(e.poller.Poll(ready[:0], time.Minute)) {
			e.spinWhileParked()
		}
	}
}

// lengthen grows a rest so slowly that it stays a small part of the time that led to it.
func lengthen(rest time.Duration) time.Duration { return min(rest+rest/8, longestRest) }

// spinWhileParked uses the core of a sleeping rank to answer the next requests sooner.
func (e *Endpoint) spinWhileParked() {
	spin := e.waiter().Spin()
	for e.parked.Load() > 0 && !e.waiter().Crowded && spin.More() { //nolint:revive // More does the work
	}
	spin.Stop()
}

// ownerOf returns the session of an accepted connection or the stream of a dialled one, and neither
// once the endpoint is closing.
func (e *Endpoint) ownerOf(conn link.Conn) (*session, *Stream) {
	e.sessionsMu.Lock()
	defer e.sessionsMu.Unlock()
	if e.closing {
		return nil, nil
	}
	if s := e.sessions[conn]; s != nil {
		return s, nil
	}
	if stream := e.streams[conn]; stream != nil {
		return nil, stream
	}
	s := newSession(e, conn)
	e.sessions[conn] = s
	e.accepted.Add(1)
	e.recount()
	return s, nil
}

func (e *Endpoint) addStream(s *Stream) {
	e.sessionsMu.Lock()
	defer e.sessionsMu.Unlock()
	e.streams[s.in.conn] = s
	e.dialled.Add(1)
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

// FinishServing returns when no request writes to memory that [Rank.Resolve] has stopped giving out.
func (e *Endpoint) FinishServing() { e.eachSession(func(*session) {}) }

// eachSession calls visit between the turns of each session.
func (e *Endpoint) eachSession(visit func(*session)) {
	if e.count.Load() == 0 {
		return
	}
	e.sessionsMu.Lock()
	sessions := slices.Collect(maps.Values(e.sessions))
	e.sessionsMu.Unlock()
	for _, s := range sessions {
		s.mu.Lock()
		visit(s)
		s.mu.Unlock()
	}
}

// stopServing returns when no session runs or ever will.
func (e *Endpoint) stopServing() {
	e.sessionsMu.Lock()
	e.closing = true
	e.sessionsMu.Unlock()
	e.eachSession(func(s *session) { s.ended = true })
	if e.poller != nil {
		e.poller.Wake()
	}
}
