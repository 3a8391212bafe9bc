package pt2pt

import (
	"context"
	"sync"
	"time"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/link"
)

// watchers are the ranks that have asked to hear when this one leaves.
type watchers struct {
	watchersMu sync.Mutex
	waiting    []int
	leaving    bool
}

// Watch checks the connection to the peer, opening it in the background the first time, and
// reports whether the peer has said that it has left. Its earlier messages have then arrived.
func (p *Peer) Watch() (left bool) {
	s := p.Stream()
	if !s.watching.Swap(true) {
		p.endpoint.tellLater(s, header{verb: verbWatch})
	} else if s.connected.Load() {
		if err := s.out.conn.Check(); err != nil {
			s.report(err)
		}
	}
	sentBack := p.leftAfter.Load()
	return sentBack != nil && p.heardBack.Load() >= *sentBack
}

func (e *Endpoint) tellLater(s *Stream, h header) {
	e.spawn(func() { _ = s.tell(h, nil) }) // an error has failed the job
}

// Leave tells present and future watchers that this rank has finished its work.
func (e *Endpoint) Leave() {
	e.watchersMu.Lock()
	e.leaving = true
	waiting := e.waiting
	e.waiting = nil
	e.watchersMu.Unlock()
	for _, rank := range waiting {
		e.addWatcher(rank)
	}
}

func (e *Endpoint) addWatcher(rank int) {
	e.watchersMu.Lock()
	defer e.watchersMu.Unlock()
	if p := &e.peers[rank]; e.leaving {
		e.tellLater(p.Stream(), header{verb: verbLeft, offset: int(p.sentBack.Load())})
	} else {
		e.waiting = append(e.waiting, rank)
	}
}

// Relay tells a rank that the job failed because of culprit. It uses a connection of its own,
// since the usual one may be stuck in the middle of a request, and gives up when ctx ends.
func (e *Endpoint) Relay(ctx context.Context, rank, culprit int, code fault.Code, text string) {
	if e.link == nil {
		return
	}
	conn, err := e.link.Dial(ctx, rank)
	if err != nil {
		return // the rank is gone too, or will hear from another
	}
	defer conn.Close() //nolint:errcheck // as above
	out, text := outlet{port: newPort(conn)}, clip(text)
	appendRequest(&out, header{verb: verbFailure, update: kernel.Update{Op: kernel.Op(code)}}, &layout{offset: culprit, run: len(text)})
	copy(out.extend(len(text)), text)
	for out.flush() == nil && out.pending() > 0 && ctx.Err() == nil {
		conn.Await(link.Writable, 10*time.Millisecond)
	}
}
