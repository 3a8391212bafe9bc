package job

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/internal/wait"
)

const (
	// blameDelay is how long a broken connection waits for a better explanation: the peer may
	// have gone only because a third rank failed, and the news of that may still be on its way.
	blameDelay = 400 * time.Millisecond
	// departureDelay replaces it during the last barrier, which some ranks leave before others.
	departureDelay = 3 * time.Second
	// relayTime bounds the telling of other hosts.
	relayTime = time.Second
)

// Failure is the error of every call that needs other ranks, once one of them has failed.
type Failure struct {
	Rank int // the first rank that died, failed or left early
	code fault.Code
	text string
}

func (f *Failure) Error() string { return fault.PeerFailed.Error() + ": " + f.text }

// Unwrap makes a failure match the class of failed jobs, and cancellation if that was the cause.
func (f *Failure) Unwrap() []error {
	if f.code == fault.Canceled || f.code == fault.Deadline {
		return []error{fault.PeerFailed, f.code}
	}
	return []error{fault.PeerFailed}
}

type failureState struct {
	unwatchContext func() bool
	suspected      atomic.Bool // a connection has broken
	departing      atomic.Bool

	mu     sync.Mutex // held while a failure is spread, which closing waits for
	relays sync.WaitGroup
}

// fail ends the job here, and spreads the news: on this host through shared memory, and to other
// hosts through the ranks a power of two away, who do the same.
func (r *Rank) fail(culprit int, code fault.Code, text string) {
	r.failure.mu.Lock()
	defer r.failure.mu.Unlock()
	if r.Waiter.Err() != nil {
		return
	}
	record := r.failureRecord()
	record.Write(culprit, code, text)
	if first, firstCode, firstText, ok := record.Read(); ok {
		culprit, code, text = first, firstCode, firstText
	}
	r.shut(&Failure{culprit, code, text})
	for _, n := range r.neighbours {
		n.Service.Ring()
	}
	size, told := len(r.leaders), map[int]bool{}
	for step := 1; step < size; step *= 2 {
		for _, rank := range []int{(r.id + step) % size, (r.id - step + size) % size} {
			if !r.SharesHost(rank) && !told[rank] {
				told[rank] = true
				r.failure.relays.Go(func() {
					ctx, cancel := context.WithTimeout(context.Background(), relayTime)
					defer cancel()
					r.Endpoint.Relay(ctx, rank, culprit, code, text)
				})
			}
		}
	}
}

// shut makes every later call fail with err. The caller holds failure.mu.
func (r *Rank) shut(err error) {
	if r.Waiter.Fail(err) {
		r.Endpoint.Shut()
		r.cancel(err)
	}
}

func (r *Rank) failureRecord() *shm.FailureRecord {
	return &r.neighbours[r.leaders[r.id]].control.Failure
}

// Abort fails the job in this rank's name.
func (r *Rank) Abort(cause error) { r.abortAs(fault.CodeOf(cause), cause) }

func (r *Rank) abortAs(code fault.Code, cause error) {
	r.fail(r.id, code, fmt.Sprintf("rank %d failed: %v", r.id, cause))
}

// toBlame reports whether the job failed because of this rank.
func (r *Rank) toBlame() bool {
	failure, failed := r.Waiter.Err().(*Failure) //nolint:errorlint // stored unwrapped
	return failed && failure.Rank == r.id
}

func (r *Rank) died(rank int) {
	r.fail(rank, fault.Other, fmt.Sprintf("rank %d died, or exited without leaving the job", rank))
}

func (r *Rank) hasLeft(rank int) bool {
	if r.SharesHost(rank) {
		return r.neighbours[rank].control.Left.Load()
	}
	return r.Endpoint.Peer(rank).Watch()
}

func (r *Rank) abandoned(why wait.Reason) {
	r.fail(why.Ranks[0], fault.Other, fmt.Sprintf("rank %d left the job while rank %d was in %s", why.Ranks[0], r.id, why.Call))
}

// engineView is a rank as the pt2pt engine sees it.
type engineView struct{ *Rank }

func (r engineView) Lost(peer int, cause error) {
	if r.failure.suspected.Swap(true) {
		return
	}
	delay := blameDelay
	if r.failure.departing.Load() {
		delay = departureDelay
	}
	time.AfterFunc(delay, func() {
		r.fail(peer, fault.Other, fmt.Sprintf("rank %d died or cannot be reached from rank %d: %v", peer, r.id, cause))
	})
}

func (r engineView) Violated(peer int, cause error) {
	r.fail(peer, fault.Protocol, fmt.Sprintf("rank %d sent rank %d a bad frame: %v", peer, r.id, cause))
}

func (r engineView) Told(culprit int, code fault.Code, text string) { r.fail(culprit, code, text) }
