package mpi

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/boot"
	"github.com/go-pgas/pgas/internal/wait"
)

const (
	// spinTime is how long after the last frame the pump polls without a nap.
	spinTime = 300 * time.Microsecond
	// answerTime is how long the pump keeps its core after sending a request. The caller has only to
	// wait, and switching to it and back costs more than a fast network's round trip.
	answerTime = 10 * time.Microsecond
	// A nap is a share of the silence so far, so it delays a frame by little more than that share.
	napShare    = 32
	shortestNap = 10 * time.Microsecond
	longestNap  = 4 * time.Millisecond
	// After a yield that takes slowYield, the pump naps in place of yielding for contestTime.
	slowYield   = time.Millisecond
	contestTime = 50 * time.Millisecond
)

// carrier is what a session needs of a communicator. One thread makes all calls. Only close and
// abort block.
type carrier interface {
	position() (rank, size int)
	// buffer returns room for a frame, or nil while too many are on their way to the rank.
	buffer(rank int) []byte
	// send sends the start of the last buffer.
	send(rank int, frame []byte) error
	// progress delivers the frames that have come, in each sender's order, and reports whether
	// anything moved.
	progress(deliver func(rank int, frame []byte)) (bool, error)
	// sending reports whether a frame still needs progress to leave.
	sending() bool
	// allgather begins to join the ranks' bytes, whose lengths are given.
	allgather(mine []byte, lengths []int) collective
	// drain begins to finish all traffic, after which no rank may send. It needs progress.
	drain() collective
	close() error
	abort(code int)
}

// collective reports whether a call of all ranks has finished, and then its result.
type collective func() (result []byte, done bool, err error)

// pump is the state of the goroutine that makes the MPI calls.
type pump struct {
	carrier   carrier
	network   *network
	output    []*stream // those that wait for the carrier
	broken    error
	asked     bool        // a request has left, and nothing has come since
	contested time.Time   // until then, the pump does not yield
	abandoned atomic.Bool // ends every wait
}

// until moves frames until done returns true. Whoever else makes it true rings the pump's bell.
func (p *pump) until(done func() bool) error {
	deliver := func(rank int, frame []byte) {
		p.asked = false
		p.network.deliver(rank, frame)
	}
	for active := time.Now(); !done(); {
		if p.abandoned.Load() {
			return boot.ErrClosed
		}
		if p.step(deliver) {
			active = time.Now()
		} else if silence := time.Since(active); p.asked && silence < answerTime {
			continue
		} else if silence < spinTime && active.After(p.contested) {
			p.yield()
		} else {
			p.network.pumpBell.Sleep(min(max(silence/napShare, shortestNap), longestNap), p.network.hasOutput.Load)
		}
	}
	return nil
}

// yield lets the rank's other threads run. One that computes keeps the core for a whole time
// slice, whereas a thread that wakes from a nap gets it back at once.
func (p *pump) yield() {
	start := time.Now()
	if wait.Yield(); time.Since(start) > slowYield {
		p.contested = time.Now().Add(contestTime)
	}
}

// step sends, receives and serves what it can, and reports whether anything moved.
func (p *pump) step(deliver func(int, []byte)) (moved bool) {
	if moved = p.send(); p.broken == nil {
		progressed, err := p.carrier.progress(deliver)
		p.check(err)
		moved = moved || progressed
	}
	return p.network.serve() || moved
}

func (p *pump) send() (sent bool) {
	p.output = slices.DeleteFunc(p.network.takeOutput(p.output), func(s *stream) (finished bool) {
		for more := true; more && p.broken == nil; sent = true {
			frame := p.carrier.buffer(s.peer)
			if frame == nil {
				return false
			}
			frame, more = s.fill(frame)
			p.asked = p.asked || s.dialled
			p.check(p.carrier.send(s.peer, frame))
		}
		return true
	})
	return sent
}

// check fails the streams at MPI's first error, after which its state is undefined.
func (p *pump) check(err error) {
	if err != nil && p.broken == nil {
		p.broken = err
		p.network.fail(err)
	}
}

func (p *pump) flushed() bool { return len(p.output) == 0 && !p.network.hasOutput.Load() }

// complete moves frames until a collective has finished.
func (p *pump) complete(test collective) (result []byte, err error) {
	err = p.until(func() (done bool) {
		var failure error
		result, done, failure = test()
		p.check(failure)
		return done || p.broken != nil
	})
	if p.broken != nil {
		return nil, p.broken
	}
	return result, err
}
