package wait

import (
	"runtime"
	"time"
)

const (
	// spinTime is several times the cost of sleeping and being woken.
	spinTime = 300 * time.Microsecond
	// After selfishTime a spin offers its core now and then: the awaited rank may be held up by one
	// of its own threads that has none, such as the garbage collector's.
	selfishTime = 50 * time.Microsecond
	// turnsPerLook spaces out readings of the clock.
	turnsPerLook = 64
	// crowdedYields is how often a rank on a crowded host offers its core to the others before it
	// sleeps. That covers a few exchanges by TCP, each of which is much cheaper than a sleep.
	crowdedYields = 128
)

// Spin is the active first phase of a wait.
type Spin struct {
	waiter    *Waiter
	turns     int
	idleSince time.Time
	exclusive bool // this wait holds the rank's one right to spin at length, and serves the desk
	busy      bool // it has been extended since the last look
}

// Spin starts a wait.
func (w *Waiter) Spin() Spin { return Spin{waiter: w} }

// More serves the network and the desk once, and reports whether to look again rather than sleep.
// Work on either extends the spin.
func (s *Spin) More() bool {
	w := s.waiter
	if w.Network.Poll() {
		s.Extend()
	}
	if s.exclusive && w.Desk != nil && w.Desk.Serve() {
		s.Extend()
	}
	s.turns++
	if w.Crowded {
		return s.turns <= crowdedYields && w.Err() == nil && w.offerCore()
	}
	if s.turns%turnsPerLook != 0 || s.worthwhile() {
		return true
	}
	s.Stop()
	return false
}

// offerCore lets the other ranks of a crowded host run, and reports whether that is worth doing. It
// is not, for a while, after a computing thread has taken the offer: that keeps the core for a
// whole time slice, whereas a sleeper gets it back when woken.
func (w *Waiter) offerCore() bool {
	const slice, shyWaits = time.Millisecond, 64
	if w.InProcess {
		runtime.Gosched()
		return true
	}
	if w.shy.Load() > 0 {
		w.shy.Add(-1)
		return false
	}
	start := time.Now()
	if yieldCore(); time.Since(start) > slice {
		w.shy.Store(shyWaits)
	}
	return true
}

func (s *Spin) worthwhile() bool {
	w := s.waiter
	if !s.exclusive {
		s.exclusive = w.spinning.CompareAndSwap(false, true)
	}
	var idle time.Duration
	switch {
	case s.busy: // the next request should not wait for a reading of the clock
		s.busy, s.idleSince = false, time.Time{}
	case s.idleSince.IsZero():
		s.idleSince = time.Now()
	default:
		idle = time.Since(s.idleSince)
	}
	if idle > spinTime || !s.exclusive || w.Err() != nil || w.displaced.Load() && w.displaced.Swap(false) {
		return false
	}
	if idle > selfishTime {
		// If the offer is taken, this core is shared, perhaps with the awaited rank. Only a sleep
		// lets the kernel pick a free one, so this wait or the next one sleeps.
		if yieldCore(); time.Since(s.idleSince)-idle > selfishTime/2 {
			w.displaced.Store(true)
		}
	}
	return true
}

// Extend restarts the spin's time because the wait is getting somewhere.
func (s *Spin) Extend() {
	s.busy = true
	if s.waiter.Crowded {
		s.turns = 0
	}
}

// Stop ends a spin, unless More has done so.
func (s *Spin) Stop() {
	if s.exclusive {
		s.exclusive = false
		if desk := s.waiter.Desk; desk != nil {
			desk.Close()
		}
		s.waiter.spinning.Store(false)
	}
}
