package pt2pt

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/wait"
)

// batchBytes of small requests are sent together without waiting for more.
const batchBytes = 16 << 10

// Stream is the dialling end of the connection to one rank. It is safe for concurrent use.
//
// Requests are numbered in the order in which they are written. Locks are taken in the order
// working, sending, reading, mu.
type Stream struct {
	peer *Peer

	working sync.Mutex // held while the backlog runs

	sending   sync.Mutex // held for a whole request; guards the next five
	out       outlet
	issued    uint64 // the last request written
	answered  uint64 // the last one that will have a reply
	counted   uint64 // the last one in the endpoint's count
	runs      []plan.Run
	connected atomic.Bool
	unsent    atomic.Bool // out has bytes that wait for company

	reading sync.Mutex // held while replies are read; guards the next three
	turn    sync.Cond  // signalled when a blocking caller has read its reply
	in      intake
	current arrival
	empty   reply // for replies with no data

	mu        sync.Mutex // guards the rest
	expected  []expectation
	backlog   []task
	confirmed atomic.Uint64 // the last request known to have taken effect
	needed    uint64        // the last request that a fence must see confirmed
	queued    uint64        // tasks ever added to the backlog
	finished  atomic.Uint64 // tasks done
	hasTasks  atomic.Bool
	refusal   error // not yet reported to any caller

	listed    atomic.Bool // among the endpoint's unsettled streams
	watching  atomic.Bool
	overheard bool // by the background; the endpoint's awaited guards it
}

func newStream(p *Peer) *Stream {
	s := &Stream{peer: p}
	s.turn.L = &s.reading
	return s
}

func (s *Stream) waiter() *wait.Waiter { return s.peer.endpoint.waiter() }

func (s *Stream) reason() wait.Reason {
	return wait.Reason{Call: "a transfer over the network", Ranks: []int{s.peer.rank}, Passive: true}
}

// lock takes the right to write requests, and connects if need be. It is not held on failure.
func (s *Stream) lock() error {
	s.sending.Lock()
	err := s.waiter().Err()
	if err == nil && !s.connected.Load() {
		err = s.connect()
	}
	if err != nil {
		s.sending.Unlock()
	}
	return err
}

func (s *Stream) connect() error {
	e := s.peer.endpoint
	if e.link == nil {
		return fault.Engine.Errorf("this rank has no network to reach rank %d", s.peer.rank)
	}
	defer s.waiter().Park(s.reason())()
	conn, err := e.link.Dial(e.dialing, s.peer.rank)
	if err != nil {
		return s.broke(err)
	}
	s.out.port, s.in.port = newPort(conn), newPort(conn)
	if e.addStream(s); s.in.socket != nil {
		appendRequest(&s.out, header{verb: verbListen}, &layout{})
	}
	s.connected.Store(true)
	return nil
}

// broke fails the job because the stream did, and returns the job's first cause of failure.
func (s *Stream) broke(cause error) error {
	s.report(cause)
	defer s.waiter().Park(s.reason())() // the news of a better cause may come by the network
	<-s.peer.endpoint.dialing.Done()
	return s.waiter().Err()
}

func (s *Stream) report(cause error) {
	if rank := s.peer.endpoint.rank; errors.Is(cause, fault.Protocol) {
		rank.Violated(s.peer.rank, cause)
	} else {
		rank.Lost(s.peer.rank, cause)
	}
}

// await repeats step until it is done: eagerly while bytes move on p, then between sleeps on the
// connection for what it needs.
func (s *Stream) await(p *port, need link.Interest, step func() (done bool, err error)) error {
	spin := s.waiter().Spin()
	defer spin.Stop()
	const turnsPerCheck = 256 // serving other ranks can keep the spin going for ever
	for turn, spinning, checked := 1, true, (time.Time{}); ; turn++ {
		moved := p.moved
		done, err := step()
		switch {
		case err != nil:
			return s.broke(err)
		case done:
			return nil
		case p.moved != moved:
			spin.Extend()
			spinning = true
			continue
		case spinning:
			if spinning = spin.More(); turn%turnsPerCheck != 0 {
				continue
			}
		case s.waiter().Err() != nil:
			return s.waiter().Err()
		default:
			unpark := s.waiter().Park(s.reason())
			p.conn.Await(need, wait.Tick)
			unpark()
		}
		if checked.IsZero() {
			checked = time.Now()
		} else if time.Since(checked) >= wait.Tick {
			checked = time.Now()
			if err := p.conn.Check(); err != nil {
				return s.broke(err)
			}
		}
	}
}

// write repeats step until it is done with the outlet, reading whenever that is full: the target
// may be unable to read until its replies and messages are out of its way. The caller holds sending.
func (s *Stream) write(step func() (done bool, err error)) error {
	if done, err := step(); err != nil {
		return s.broke(err)
	} else if done {
		return nil
	}
	return s.await(&s.out.port, link.Readable|link.Writable, func() (bool, error) {
		if done, err := step(); done || err != nil {
			return done, err
		}
		return false, s.readAny()
	})
}

// request writes the head of a request. The caller holds sending.
func (s *Stream) request(h header, l *layout) {
	appendRequest(&s.out, h, l)
	s.number()
}

// number counts the request just written.
func (s *Stream) number() { s.issued++ }

// payload writes the next n bytes of data. The caller holds sending.
func (s *Stream) payload(at *plan.Cursor, data []byte, n int) error {
	return s.write(func() (bool, error) {
		taken, err := s.out.send(at, data, n)
		n -= taken
		return n == 0, err
	})
}

// push sends everything written. The caller holds sending.
func (s *Stream) push() error {
	err := s.write(func() (bool, error) {
		err := s.out.flush()
		return s.out.pending() == 0, err
	})
	if e := s.peer.endpoint; s.unsent.Load() && !e.pushed.Load() {
		e.pushed.Store(true)
	}
	s.markSent()
	return err
}

// pushSoon sends everything written if that is a batch, and otherwise leaves it to the next push
// or the timer. The caller holds sending.
func (s *Stream) pushSoon() error {
	if s.out.pending() >= batchBytes {
		return s.push()
	}
	if s.out.pending() > 0 && !s.unsent.Load() {
		s.unsent.Store(true)
		s.peer.endpoint.unsent.Add(1)
		s.peer.endpoint.armTimer()
	}
	return nil
}

func (s *Stream) markSent() {
	s.peer.endpoint.requests.Add(int64(s.issued - s.counted))
	s.counted = s.issued
	if s.unsent.Load() {
		s.unsent.Store(false)
		s.peer.endpoint.unsent.Add(-1)
	}
}

// pushWaiting sends the requests that wait for company.
func (s *Stream) pushWaiting() error {
	if !s.unsent.Load() {
		return nil
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.push()
}

// tend does what needs no waiting: it sends what fits and reads what has come. It reports
// whether more of either remains.
func (s *Stream) tend() (more bool) {
	if !s.connected.Load() {
		return false
	}
	var err error
	if s.unsent.Load() && s.sending.TryLock() {
		if err = s.out.flush(); s.out.pending() == 0 {
			s.markSent()
		}
		s.sending.Unlock()
	}
	if err == nil {
		more, err = s.readAvailable()
	}
	if err != nil {
		s.report(err)
		return false
	}
	return more || s.unsent.Load()
}
