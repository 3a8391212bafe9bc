package job

import (
	"errors"
	"time"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/guard"
)

// watchInterval is how often the first rank of each host looks at the next host. The ring of them
// notices a death that no call happens to wait for.
const watchInterval = 500 * time.Millisecond

// serve is the rank's background duty on its host: it empties the inbox when a sender finds it
// full, and hears of failures.
func (r *Rank) serve() {
	next := -1
	if r.leaders[r.id] == r.id {
		next = r.nextHost()
	}
	record := r.failureRecord()
	for watched := time.Now(); r.Waiter.Err() == nil; {
		r.self.Service.Sleep(watchInterval, func() bool {
			_, _, _, failed := record.Read()
			return failed || !r.self.Inbox.Empty() || r.Waiter.Err() != nil
		})
		r.postman.Collect()
		if culprit, code, text, failed := record.Read(); failed {
			r.fail(culprit, code, text)
		}
		if next >= 0 && time.Since(watched) >= watchInterval {
			watched = time.Now()
			r.Endpoint.Peer(next).Watch()
		}
	}
}

// nextHost returns the first rank of the host after this one, or -1 if there is no other.
func (r *Rank) nextHost() int {
	mine := r.leaders[r.id]
	for i := 1; i < len(r.leaders); i++ {
		if rank := (mine + i) % len(r.leaders); r.leaders[rank] == rank {
			return rank
		}
	}
	return -1
}

// finish leaves the job, or fails it if cause is not nil. Afterwards nothing in this rank touches
// shared memory.
func (r *Rank) finish(cause error) error {
	if cause == nil {
		cause = r.depart()
	}
	if cause != nil {
		r.Abort(cause)
	}
	r.failure.unwatchContext()
	r.failure.mu.Lock()
	r.shut(fault.Freed.Errorf("the job has ended"))
	r.failure.mu.Unlock()
	r.failure.relays.Wait()
	r.self.Service.Ring()
	r.service.Wait()

	// First the calls that make and free windows, and then the windows that they leave.
	r.guard.Refuse()
	r.guard.Drain()
	guards := r.exposures.guards()
	for _, g := range guards {
		g.Refuse()
	}
	guard.DrainAll(guards)
	r.Waiter.Retire()
	return errors.Join(cause, r.Endpoint.Close())
}

// depart tells the other ranks not to wait for this one, and serves them until they are done too.
func (r *Rank) depart() error {
	r.sends.waitAll()
	if err := r.Endpoint.FenceAll(); err != nil {
		return err
	}
	r.failure.departing.Store(true)
	r.self.control.Left.Store(true)
	r.Endpoint.Leave()
	if err := r.departure.Agree(Call{Name: "the end of the job"}); err != nil {
		return err
	}
	return r.reportProfile()
}

// release gives back the rank's memory and its mappings of others'.
func (r *Rank) release() error {
	err := r.backing.Close()
	for _, n := range r.neighbours {
		err = errors.Join(err, n.unmap())
	}
	return err
}
