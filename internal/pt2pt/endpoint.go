package pt2pt

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/profile"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/internal/wait"
)

// Rank is what the engine needs from the rank that it serves. No method may block.
type Rank interface {
	// Resolve returns the memory of the window with a key, and what to add to the positions
	// [low, high) to index it.
	Resolve(key uint64, low, high int) (memory *shm.Memory, base int, err error)
	// Lost reports that the connection with a peer broke. The job must fail soon.
	Lost(peer int, cause error)
	// Violated reports that a peer broke the protocol.
	Violated(peer int, cause error)
	// Told reports that a peer says that the job failed because of culprit.
	Told(culprit int, code fault.Code, text string)
}

// Config is what an endpoint is made of.
type Config struct {
	Rank    Rank
	Size    int       // of the job
	Link    link.Link // nil if the rank has no network
	Locker  *shm.Locker
	Mailbox *mail.Box
}

// Endpoint is one rank's side of the engine.
type Endpoint struct {
	rank    Rank
	link    link.Link
	poller  link.Polled // link, unless that is driven
	locker  *shm.Locker
	mailbox *mail.Box
	peers   []Peer
	profile *profile.Recorder // nil unless observed

	dialing context.Context // ends when the job fails or closes
	stop    context.CancelFunc
	workers sync.WaitGroup

	server
	outstanding
	watchers
	awaited awaited

	dialled, accepted, requests atomic.Int64
}

// Peer is an endpoint's record of one rank.
type Peer struct {
	gate     atomic.Uint32
	stream   atomic.Pointer[Stream]
	session  atomic.Pointer[session] // of the peer's stream, if the peer listens to it
	endpoint *Endpoint
	rank     int

	sentBack, heardBack atomic.Int64          // messages that went between replies
	leftAfter           atomic.Pointer[int64] // how many the peer had sent back when it left
}

// The reasons why a peer's gate may be shut.
const (
	unconfirmed = 1 << iota
	jobFailed
	observed
)

// New returns an endpoint. It serves nobody until Start.
func New(cfg Config) *Endpoint {
	e := &Endpoint{rank: cfg.Rank, link: cfg.Link, locker: cfg.Locker, mailbox: cfg.Mailbox, peers: make([]Peer, cfg.Size)}
	e.poller, _ = cfg.Link.(link.Polled)
	e.dialing, e.stop = context.WithCancel(context.Background())
	for rank := range e.peers {
		e.peers[rank].endpoint, e.peers[rank].rank = e, rank
	}
	e.sessions, e.streams, e.parking = map[link.Conn]*session{}, map[link.Conn]*Stream{}, make(chan struct{}, 1)
	e.timer = time.AfterFunc(time.Hour, e.tendLater)
	e.timer.Stop()
	return e
}

// Start begins to serve in the background.
func (e *Endpoint) Start() {
	switch l := e.link.(type) {
	case link.Polled:
		e.workers.Go(e.serveInBackground)
	case link.Driven:
		l.Drive(func(conn link.Conn) { e.serve(conn) })
	}
}

// Peer returns the record of a rank of the job.
func (e *Endpoint) Peer(rank int) *Peer { return &e.peers[rank] }

// Rank returns the peer's rank in the job.
func (p *Peer) Rank() int { return p.rank }

// Settled reports, in one load, that the job is alive and that everything sent to the peer has
// taken effect. Then a fence has nothing to do, and a direct access may go ahead.
func (p *Peer) Settled() bool { return p.gate.Load() == 0 }

// Pending reports whether something sent to the peer may not have taken effect yet.
func (p *Peer) Pending() bool { return p.gate.Load()&unconfirmed != 0 }

// Observe makes every peer unsettled for good, so that no operation takes a fast path past the
// place where it is profiled, and has waits for requests recorded.
func (e *Endpoint) Observe(recorder *profile.Recorder) {
	e.profile = recorder
	for i := range e.peers {
		e.peers[i].gate.Or(observed)
	}
}

// Stream returns the stream to the peer, which connects when it is first used.
func (p *Peer) Stream() *Stream {
	if s := p.stream.Load(); s != nil {
		return s
	}
	p.stream.CompareAndSwap(nil, newStream(p))
	return p.stream.Load()
}

// Fence completes every operation issued to the peer.
func (p *Peer) Fence() error {
	if s := p.stream.Load(); s != nil && p.Pending() {
		return s.fence()
	}
	return p.endpoint.waiter().Err()
}

func (e *Endpoint) waiter() *wait.Waiter { return e.locker.Waiter }

// Shut makes every peer unsettled for good, and stops dialling. The waiter must have failed.
func (e *Endpoint) Shut() {
	for i := range e.peers {
		e.peers[i].gate.Or(jobFailed)
	}
	e.stop()
}

// Close ends all streams. When it returns, nothing touches the rank's windows any more. Shut
// must have been called.
func (e *Endpoint) Close() error {
	e.timer.Stop()
	if e.link == nil {
		return nil
	}
	e.stopServing()
	err := e.link.Close()
	e.workers.Wait()
	return err
}

// Counts is the traffic of an endpoint.
type Counts struct {
	Dialled, Accepted int // connections
	Requests          int // sent, messages included
}

// Counts returns the traffic so far.
func (e *Endpoint) Counts() Counts {
	return Counts{int(e.dialled.Load()), int(e.accepted.Load()), int(e.requests.Load())}
}

// spawn runs work in a goroutine that Close waits for, unless the endpoint is closing.
func (e *Endpoint) spawn(work func()) {
	e.sessionsMu.Lock()
	defer e.sessionsMu.Unlock()
	if !e.closing {
		e.workers.Go(work)
	}
}
