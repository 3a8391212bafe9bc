package job

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/internal/wait"
)

// inlineBytes is the longest message that a non-blocking send treats as a blocking one.
const inlineBytes = 32 << 10

// Sending is a message on its way out, which a goroutine of its own sees to the end.
type Sending struct {
	rank   *Rank
	parcel *shm.Parcel // if others can help
	done   chan struct{}
	err    error // valid once done is closed
}

// StartSend begins a Send. It returns no Sending if there is nothing left to wait for.
func (g *Group) StartSend(to, tag int, kind kernel.Kind, data []byte) (*Sending, error) {
	if err := g.checkAddress(to, tag); err != nil {
		return nil, err
	}
	r, peer := g.rank, g.members[to]
	first := r.sends.lastTo(peer) == nil
	if first && len(data) <= inlineBytes {
		return nil, g.sendNow(to, tag, kind, data)
	}
	var parcel *shm.Parcel
	if first && peer != r.id && r.SharesHost(peer) {
		err := r.whileAlive(func() error {
			parcel = r.neighbours[peer].Start(&r.Locker, g.envelope(tag, kind), data)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	switch {
	case parcel == nil:
		return r.sends.start(&Sending{rank: r}, peer, func() error { return g.sendNow(to, tag, kind, data) }), nil
	case parcel.Sent():
		return nil, g.sendBy(to, len(data), parcel.Finish)
	}
	return r.sends.start(&Sending{rank: r, parcel: parcel}, peer, func() error {
		defer parcel.Drop()
		return g.sendBy(to, len(data), parcel.Finish)
	}), nil
}

func (s *Sending) sent() bool { return s.parcel != nil && s.parcel.Sent() }

// Ready reports whether Wait would return at once.
func (s *Sending) Ready() bool {
	select {
	case <-s.done:
		return true
	default:
		return s.sent()
	}
}

// Wait returns when the data has left. Meanwhile it empties the rank's own inbox, since the receiver
// may be in the same wait.
func (s *Sending) Wait(call string) error {
	if r := s.rank; s.parcel != nil && !s.Ready() {
		_ = r.workUntil(wait.Reason{Call: call}, r.postman.Collect, s.Ready) // a failure ends the sending too
	}
	if s.sent() {
		return nil
	}
	<-s.done
	return s.err
}

// sendQueues keeps the messages to each rank in order while some are sent in the background.
type sendQueues struct {
	any     atomic.Bool
	mu      sync.Mutex
	last    map[int]*Sending // by job rank
	parcels []*shm.Parcel
}

// lastTo returns the last message to a rank, unless it has left.
func (q *sendQueues) lastTo(rank int) *Sending {
	if !q.any.Load() {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if s := q.last[rank]; s != nil && !s.Ready() {
		return s
	}
	return nil
}

// help moves the parcels on, and reports whether any moved. The caller holds the rank's guard.
func (q *sendQueues) help() (progress bool) {
	if !q.any.Load() || !q.mu.TryLock() {
		return false
	}
	defer q.mu.Unlock()
	for _, p := range q.parcels {
		progress = p.Help() || progress
	}
	return progress
}

func (q *sendQueues) start(s *Sending, rank int, send func() error) *Sending {
	s.done = make(chan struct{})
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.last == nil {
		q.last = map[int]*Sending{}
	}
	before := q.last[rank]
	if q.last[rank] = s; s.parcel != nil {
		q.parcels = append(q.parcels, s.parcel)
	}
	q.any.Store(true)
	go func() {
		if before != nil && s.parcel == nil { // a parcel has the outbox already
			<-before.done
		}
		if s.err = send(); before != nil {
			<-before.done // so that the last one's end is that of all
		}
		close(s.done)
		q.remove(s, rank)
	}()
	return s
}

func (q *sendQueues) remove(s *Sending, rank int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.parcels = slices.DeleteFunc(q.parcels, func(p *shm.Parcel) bool { return p == s.parcel })
	if q.last[rank] == s {
		delete(q.last, rank)
		q.any.Store(len(q.last) > 0)
	}
}

func (q *sendQueues) waitAll() {
	q.mu.Lock()
	pending := slices.Collect(maps.Values(q.last))
	q.mu.Unlock()
	for _, s := range pending {
		<-s.done
	}
}
