package win

import (
	"cmp"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/wait"
)

// A latch is a rank's lock in a window whose ranks all map each other. Taking it is one atomic
// instruction, and releasing it one store. A reader marks its own word and then looks for a writer;
// a writer names itself and then looks for readers; whichever finds the other backs off.
//
// A rank that releases a latch may take it again at once, so that it need not cross the machine
// for each epoch. Nobody starves all the same. A rank that has tried for some microseconds joins
// the lock's queue, and at the head of that it reserves the latch: then nobody else takes it, and
// each release wakes the head.
type latch []uint32

// The words of a latch.
const (
	latchWriter  = iota // its rank plus one
	latchHead           // likewise
	latchReaders        // one for each rank
)

func latchWords(ranks int) int { return (latchReaders + ranks + 1) / 2 }

// holder returns a rank that keeps out a request in a mode, or -1.
func (l latch) holder(mode LockMode) int {
	if writer := atomic.LoadUint32(&l[latchWriter]); writer != 0 || mode == LockShared {
		return int(writer) - 1
	}
	return l.reader()
}

func (l latch) reader() int {
	for i := latchReaders; i < len(l); i++ {
		if atomic.LoadUint32(&l[i]) != 0 {
			return i - latchReaders
		}
	}
	return -1
}

func (l latch) reserved() bool { return atomic.LoadUint32(&l[latchHead]) != 0 }

// rankLocks is the caller's side of a window's locks, one for each rank.
type rankLocks struct {
	latches []latch // by rank; nil unless all are mapped
	me      int
	queue   lockTable
}

func newRankLocks(queue lockTable) rankLocks {
	targets := queue.words.targets
	s := rankLocks{me: queue.words.group.Me(), queue: queue}
	for rank := range targets {
		if targets[rank].remote {
			return s
		}
	}
	s.latches = make([]latch, len(targets))
	for rank := range targets {
		s.latches[rank] = kernel.Cast[uint32](targets[rank].Bytes[queue.at(1)*wordBytes:])[:latchReaders+len(targets)]
	}
	return s
}

// acquire takes a rank's lock: its latch if there is one, and otherwise the head of its queue.
func (s *rankLocks) acquire(call string, mode LockMode, rank int) (err error) {
	if s.latches == nil {
		return s.queue.acquire(call, mode, rank, 0)
	}
	w := &s.queue.words.window
	pin := w.home.Guard.EnterAs(guard.Caller())
	if l := s.latches[rank]; w.ready(rank) == nil || l.reserved() || !s.try(l, mode) {
		err = s.contend(call, mode, rank)
	}
	w.home.Guard.Leave(pin)
	return err
}

func (s *rankLocks) try(l latch, mode LockMode) bool {
	if mode == LockShared {
		atomic.StoreUint32(&l[latchReaders+s.me], 1)
		if atomic.LoadUint32(&l[latchWriter]) == 0 {
			return true
		}
	} else if !atomic.CompareAndSwapUint32(&l[latchWriter], 0, uint32(s.me+1)) {
		return false
	} else if l.reader() < 0 {
		return true
	}
	_ = s.drop(l, mode) // if the job has failed, the wait that follows says so
	return false
}

// contend takes a latch that was not to be had at once.
func (s *rankLocks) contend(call string, mode LockMode, rank int) error {
	w, l := s.queue.words, s.latches[rank]
	waiter := w.locker.Waiter
	if w.Freed() {
		return fault.Freed
	}
	// Each look takes the latch's cache line from its holder, so they are few.
	const fewestPauses, mostPauses = 16, 256
	for pauses := fewestPauses; waiter.Err() == nil; pauses *= 2 {
		if !l.reserved() && l.holder(mode) < 0 && s.try(l, mode) {
			return nil
		}
		if pauses > mostPauses || waiter.Crowded {
			return s.takeInTurn(call, mode, rank)
		}
		for range pauses {
			kernel.Pause()
		}
		waiter.Network.Poll()
	}
	return waiter.Err()
}

func (s *rankLocks) takeInTurn(call string, mode LockMode, rank int) (err error) {
	if err := s.queue.acquire(call, LockExclusive, rank, 0); err != nil {
		return err
	}
	w, l := s.queue.words, s.latches[rank]
	if w.profiled() {
		defer s.queue.beginWait(rank).End()
	}
	atomic.StoreUint32(&l[latchHead], uint32(s.me+1))
	for taken := false; !taken && err == nil; {
		if holder := l.holder(mode); w.Freed() {
			err = fault.Freed
		} else if holder < 0 {
			taken = s.try(l, mode)
		} else {
			why := wait.Reason{Call: call + heldByIt, Ranks: w.group.Members()[holder : holder+1]}
			err = w.locker.Waiter.Until(why, func() bool { return l.holder(mode) != holder || w.Freed() })
		}
	}
	atomic.StoreUint32(&l[latchHead], 0)
	return cmp.Or(err, s.queue.release(LockExclusive, rank, 0))
}

// acquireAll takes every rank's lock shared: at one stroke if all are free, or else in order.
func (s *rankLocks) acquireAll(call string) error {
	if s.latches != nil && s.tryAll() {
		return nil
	}
	for rank := range s.queue.words.targets {
		if err := s.acquire(call, LockShared, rank); err != nil {
			return err
		}
	}
	return nil
}

func (s *rankLocks) tryAll() (taken bool) {
	w := &s.queue.words.window
	pin := w.home.Guard.EnterAs(guard.Caller())
	if taken = w.ready(s.me) != nil; taken {
		for _, l := range s.latches[1:] {
			kernel.StoreRelease(&l[latchReaders+s.me], 1)
		}
		atomic.StoreUint32(&s.latches[0][latchReaders+s.me], 1) // one fence serves all
		for _, l := range s.latches {
			taken = taken && atomic.LoadUint32(&l[latchWriter]) == 0 && !l.reserved()
		}
		for rank := 0; !taken && rank < len(s.latches); rank++ {
			_ = s.drop(s.latches[rank], LockShared) // as in try
		}
	}
	w.home.Guard.Leave(pin)
	return taken
}

// release gives up the locks of the ranks [from, to).
func (s *rankLocks) release(mode LockMode, from, to int) (err error) {
	w := &s.queue.words.window
	pin := w.home.Guard.EnterAs(guard.Caller())
	for rank := from; rank < to && err == nil; rank++ {
		switch {
		case s.latches == nil:
			err = s.queue.release(mode, rank, 0)
		case w.home.Guard.Closed():
			err = fault.Freed
		default:
			err = s.drop(s.latches[rank], mode)
		}
	}
	w.home.Guard.Leave(pin)
	return err
}

// drop clears the caller's mark. No fence follows: a head that arrives just too late to be seen
// spins for far longer than the store takes to land, and would look again even if it slept.
func (s *rankLocks) drop(l latch, mode LockMode) error {
	mark := &l[latchWriter]
	if mode == LockShared {
		mark = &l[latchReaders+s.me]
	}
	kernel.StoreRelease(mark, 0)
	if head := atomic.LoadUint32(&l[latchHead]); head != 0 {
		return s.queue.words.wake(int(head - 1))
	}
	return nil
}
