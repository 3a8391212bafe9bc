package pt2pt

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// lingerTime is how long a small request may wait in a buffer, or a reply in the kernel, when
// the rank makes no further call.
const lingerTime = 500 * time.Microsecond

// outstanding tracks the streams that a fence would have to visit.
type outstanding struct {
	unsettledMu sync.Mutex
	unsettled   []*Stream    // may also hold streams that have settled since
	anyListed   atomic.Bool  // unsettled is not empty
	unsent      atomic.Int32 // streams with requests that wait for company
	timer       *time.Timer
	armed       atomic.Bool
	pushed      atomic.Bool  // a caller has sent waiting requests since the timer last fired
	linger      atomic.Int64 // the timer's delay, if longer than lingerTime
}

// unsettle notes that a fence must cover the last request. The caller holds sending.
func (s *Stream) unsettle() {
	if s.needed > s.answered {
		return // whichever reply covers that request will cover this one
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsettleLocked()
}

func (s *Stream) unsettleLocked() {
	s.needed = s.issued
	s.shutGateLocked()
}

func (s *Stream) shutGateLocked() {
	if !s.peer.Pending() {
		s.peer.gate.Or(unconfirmed)
	}
	if e := s.peer.endpoint; !s.listed.Load() {
		e.unsettledMu.Lock()
		defer e.unsettledMu.Unlock()
		if !s.listed.Swap(true) {
			e.unsettled = append(e.unsettled, s)
			e.anyListed.Store(true)
		}
	}
}

func (s *Stream) settleLocked() {
	if s.confirmed.Load() >= s.needed && s.finished.Load() == s.queued && s.refusal == nil {
		s.peer.gate.And(^uint32(unconfirmed))
	}
}

// listUnsettled appends the unsettled streams to streams, and forgets the others.
func (e *Endpoint) listUnsettled(streams []*Stream) []*Stream {
	e.unsettledMu.Lock()
	defer e.unsettledMu.Unlock()
	e.unsettled = slices.DeleteFunc(e.unsettled, func(s *Stream) bool {
		// The reverse of the order in shutGateLocked, so that one of the two sees the other.
		s.listed.Store(false)
		if !s.peer.Pending() {
			return true
		}
		s.listed.Store(true)
		return false
	})
	e.anyListed.Store(len(e.unsettled) > 0)
	return append(streams, e.unsettled...)
}

// startFence makes sure that a reply will confirm all that a fence must cover, and returns the
// number of the request that it answers.
func (s *Stream) startFence() (uint64, error) {
	s.runBacklog()
	if err := s.lock(); err != nil {
		return 0, err
	}
	defer s.sending.Unlock()
	if s.answered < s.needed {
		s.request(header{verb: verbFlush}, &layout{})
		s.expect(&s.empty)
	}
	return s.answered, s.push()
}

// endFence waits for that reply, and reports any refusal that no caller has heard of.
func (s *Stream) endFence(number uint64) error {
	if err := s.awaitConfirmed(number); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	refusal := s.refusal
	if refusal != nil {
		s.refusal = nil
		s.settleLocked()
	}
	return refusal
}

func (s *Stream) fence() error {
	number, err := s.startFence()
	if err != nil {
		return err
	}
	return s.endFence(number)
}

// FenceAll completes every operation issued to any peer, in one round trip.
func (e *Endpoint) FenceAll() error {
	if !e.anyListed.Load() {
		return e.waiter().Err()
	}
	return e.fenceListed()
}

func (e *Endpoint) fenceListed() (first error) {
	streams := e.listUnsettled(make([]*Stream, 0, 16))
	numbers := make([]uint64, 0, 16)
	for _, s := range streams {
		number, err := s.startFence()
		if err != nil {
			return err
		}
		numbers = append(numbers, number)
	}
	for i, s := range streams {
		first = cmp.Or(first, s.endFence(numbers[i]))
	}
	return cmp.Or(first, e.waiter().Err())
}

func (e *Endpoint) tend() (more bool) {
	for _, s := range e.listUnsettled(make([]*Stream, 0, 16)) {
		more = s.tend() || more
	}
	return more
}

func (e *Endpoint) armTimer() {
	if !e.armed.Load() && e.armed.CompareAndSwap(false, true) {
		e.timer.Reset(max(lingerTime, time.Duration(e.linger.Load())))
	}
}

func (e *Endpoint) tendLater() {
	if !e.pushed.Swap(false) {
		e.linger.Store(0)
	} else {
		e.linger.Store(int64(lengthen(max(lingerTime, time.Duration(e.linger.Load())))))
	}
	e.armed.Store(false)
	if e.waiter().Err() == nil && e.tend() {
		e.armTimer()
	}
}
