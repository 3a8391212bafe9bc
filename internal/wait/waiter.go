// Package wait is the one place where a rank waits. A wait spins for a moment if cores are free,
// serving the network meanwhile, then sleeps; and it ends with an error when the job fails.
package wait

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/kernel"
)

// Tick is how often a sleeping wait looks at the rank that it waits for.
const Tick = 100 * time.Millisecond

// Network is the part of the pt2pt engine that waiting callers drive.
type Network interface {
	// Poll does any work that is ready, and reports whether there was some.
	Poll() bool
	// Park hands that duty to the background until Unpark.
	Park()
	Unpark()
}

// Desk is where the other ranks of the host leave requests, for as long as this one spins anyway.
type Desk interface {
	// Serve opens the desk, does what is there, and reports whether there was anything.
	Serve() bool
	Close()
	// Called reports whether a rank has rung the bell to have the desk opened.
	Called() bool
}

// Reason says what a wait is for.
type Reason struct {
	Call string
	// Ranks are the job ranks of which one must act. The wait fails if all of them have left
	// the job. It is empty when they are unknown.
	Ranks []int
	// Passive is set when the ranks need only be alive, which those that have left still are.
	Passive bool
}

func (r Reason) String() string {
	switch len(r.Ranks) {
	case 0:
		return r.Call
	case 1:
		return fmt.Sprintf("%s, waiting for rank %d", r.Call, r.Ranks[0])
	}
	return fmt.Sprintf("%s, waiting for any of %d ranks", r.Call, len(r.Ranks))
}

// Waiter is one rank's way of waiting. Its exported fields are set before first use.
type Waiter struct {
	Bell      *Bell
	Network   Network
	Desk      Desk // may be nil
	Crowded   bool // the host's ranks outnumber its cores
	InProcess bool // the other ranks are goroutines
	// HasLeft reports whether a rank has finished its work, and starts watching it.
	HasLeft func(rank int) bool
	// Abandoned fails the job because the ranks that a wait needs have left.
	Abandoned func(Reason)

	failure   atomic.Pointer[error]
	spinning  atomic.Bool
	shy       atomic.Int32 // how many more waits go straight to sleep
	displaced atomic.Bool  // a spin has found another thread on its core

	mu     sync.Mutex
	asleep map[*Reason]struct{}
}

// Fail ends every present and future wait with err. It reports whether err is the first cause.
func (w *Waiter) Fail(err error) bool {
	if !w.failure.CompareAndSwap(nil, &err) {
		return false
	}
	w.Bell.Ring()
	return true
}

// Err returns the first cause given to Fail.
func (w *Waiter) Err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Until waits until done returns true. Whoever makes it true must ring the rank's bell.
func (w *Waiter) Until(why Reason, done func() bool) error {
	var checked time.Time
	return w.until(&why, &checked, done, done)
}

// WorkUntil is Until for a wait that has work to do, and calls that before each look at done. Work
// reports whether it did any, which begins a new spin, so that a long task does not outlast one.
func (w *Waiter) WorkUntil(why Reason, work, done func() bool) error {
	var checked time.Time
	moved, over := func() bool { return work() || done() }, func() bool { work(); return done() }
	for {
		if err := w.until(&why, &checked, moved, over); err != nil || done() || w.check(&why, &checked, over) {
			return err
		}
		if err := w.Err(); err != nil { // the work may be for others, and never end
			return err
		}
	}
}

// until waits for ready. If the ranks that it needs have left, only done can save the job.
func (w *Waiter) until(why *Reason, checked *time.Time, ready, done func() bool) error {
	for !w.spinUntil(why, checked, ready, done) {
		if over, err := w.sleepUntil(*why, checked, ready, done); over {
			return err
		}
	}
	return nil
}

func (w *Waiter) spinUntil(why *Reason, checked *time.Time, ready, done func() bool) bool {
	const turnsPerCheck = 1 << 12 // requests can keep a spin going for ever
	spin := w.Spin()
	defer spin.Stop()
	for turns := 1; !ready(); turns++ {
		if turns%turnsPerCheck == 0 && w.check(why, checked, done) {
			break
		}
		if !spin.More() {
			return false
		}
	}
	return true
}

// sleepUntil returns when the wait is over, or when it should spin again to serve the desk.
func (w *Waiter) sleepUntil(why Reason, checked *time.Time, ready, done func() bool) (over bool, err error) {
	if err := w.Err(); err != nil {
		return true, err
	}
	defer w.Park(why)()
	for finished := false; !w.check(&why, checked, done); {
		if w.Bell.Sleep(Tick, func() bool { finished = ready(); return finished || w.Err() != nil }) {
			if finished {
				break
			}
			return true, w.Err()
		}
		if w.Desk != nil && w.Desk.Called() {
			return false, nil
		}
	}
	return true, nil
}

// check fails the job if the ranks that a wait needs have left, looking once in a Tick. A rank
// does its part before it leaves, so it first looks at done again, and reports if that was true.
func (w *Waiter) check(why *Reason, checked *time.Time, done func() bool) bool {
	if checked.IsZero() {
		*checked = time.Now()
	} else if time.Since(*checked) >= Tick {
		if *checked = time.Now(); w.allLeft(why.Ranks) && !why.Passive {
			if done() {
				return true
			}
			w.Abandoned(*why)
		}
	}
	return false
}

// Retire follows Fail. When it returns, no wait serves the desk or ever will.
func (w *Waiter) Retire() {
	for !w.spinning.CompareAndSwap(false, true) {
		time.Sleep(selfishTime)
	}
}

func (w *Waiter) allLeft(ranks []int) bool {
	for _, rank := range ranks {
		if !w.HasLeft(rank) {
			return false
		}
	}
	return len(ranks) > 0
}

// Park declares that the caller is about to sleep, and returns the call that ends that.
func (w *Waiter) Park(why Reason) (unpark func()) {
	w.note(&why)
	w.Network.Park()
	return func() {
		w.Network.Unpark()
		w.forget(&why)
	}
}

func (w *Waiter) note(why *Reason) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.asleep == nil {
		w.asleep = map[*Reason]struct{}{}
	}
	w.asleep[why] = struct{}{}
}

func (w *Waiter) forget(why *Reason) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.asleep, why)
}

// Asleep returns what the rank's sleeping goroutines wait for.
func (w *Waiter) Asleep() []Reason {
	w.mu.Lock()
	defer w.mu.Unlock()
	reasons := make([]Reason, 0, len(w.asleep))
	for why := range w.asleep {
		reasons = append(reasons, *why)
	}
	return reasons
}

// Retry waits until try returns true, for things that are held briefly and whose release rings
// no bell. It does not serve the network, so the network's own work may call it.
func (w *Waiter) Retry(try func() bool) error {
	return w.RetryFor(func() Reason { return Reason{Call: "a step that waits for another rank of this host"} }, try)
}

// RetryFor is Retry with a reason, which it asks for only if the wait grows long.
func (w *Waiter) RetryFor(reason func() Reason, try func() bool) error {
	const spins, yields, longestNap = 2000, 200, 2 * time.Millisecond
	nap := 20 * time.Microsecond
	var why *Reason
	defer func() {
		if why != nil {
			w.forget(why)
		}
	}()
	for tries := 0; !try(); tries++ {
		switch {
		case tries < spins && !w.Crowded:
			kernel.Pause()
		case w.Err() != nil:
			return w.Err()
		case tries < yields || tries < spins+yields && !w.Crowded:
			runtime.Gosched()
			yieldCore()
		default:
			if nap == longestNap && why == nil {
				why = new(reason())
				w.note(why)
			}
			time.Sleep(nap)
			nap = min(2*nap, longestNap)
		}
	}
	return nil
}
