package shm

import (
	"encoding/binary"
	"math/bits"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/race"
	"github.com/go-pgas/pgas/internal/wait"
)

const (
	// StripeBytes of the owner's address space share a lock: wide enough for one kernel call to
	// cover many rows, narrow enough to be held for microseconds.
	StripeBytes = 256 << 10
	stripeCount = 256
)

// Locks makes updates of one rank's memory atomic, whichever window and engine they come by. An
// element is guarded by the stripe of its first byte. Whoever holds several stripes takes them in
// ascending order, and holds none of another rank.
type Locks [stripeCount]Lock

// Lock is zero when free, and otherwise names its holder.
type Lock struct {
	holder uint32
	_      [cacheLine - 4]byte
}

// At returns the lock for an address of the owner.
func (l *Locks) At(address uintptr) *Lock { return &l[stripeOf(address)] }

func stripeOf(address uintptr) uint8 { return uint8(address / StripeBytes % stripeCount) }

// Locker is a rank in its role of taking locks.
type Locker struct {
	Name   uint32 // its rank in the job, plus one
	Waiter *wait.Waiter
}

// Try takes l if it is free.
func (l *Lock) Try(by *Locker) bool {
	taken := atomic.CompareAndSwapUint32(&l.holder, 0, by.Name)
	race.Sync()
	return taken
}

// Acquire takes l. It fails if the job does, since the holder may be dead.
func (l *Lock) Acquire(by *Locker) error {
	if l.Try(by) {
		return nil
	}
	return by.Waiter.RetryFor(l.reason, func() bool { return atomic.LoadUint32(&l.holder) == 0 && l.Try(by) })
}

func (l *Lock) reason() wait.Reason {
	why := wait.Reason{Call: "an atomic update"}
	if holder := atomic.LoadUint32(&l.holder); holder != 0 {
		why.Ranks = []int{int(holder) - 1}
	}
	return why
}

// ReleaseFenced frees l, and makes the holder's stores visible before its later loads.
func (l *Lock) ReleaseFenced() {
	race.Sync()
	atomic.StoreUint32(&l.holder, 0)
}

// Release frees l, more cheaply, for a caller that fences later.
func (l *Lock) Release() {
	race.Sync()
	kernel.StoreRelease(&l.holder, 0)
}

// batchRuns is how many scattered runs, of StripeBytes in all, are updated under one set of locks.
const batchRuns = 1024

// stripeSet has a 1 for each of its stripes. Unlike bits, bytes are set without being read.
type stripeSet [stripeCount]byte

// each yields the set's stripes in ascending order.
func (s *stripeSet) each(yield func(stripe int) bool) {
	for first := 0; first < len(s); first += 8 {
		for word := binary.LittleEndian.Uint64(s[first:]); word != 0; word &= word - 1 {
			if !yield(first + bits.TrailingZeros64(word)/8) {
				return
			}
		}
	}
}

// acquireAll takes the locks of a set, or none if the job fails.
func (l *Locks) acquireAll(set *stripeSet, by *Locker) error {
	for stripe := range set.each {
		if err := l[stripe].Acquire(by); err != nil {
			clear(set[stripe:])
			l.releaseAll(set)
			return err
		}
	}
	return nil
}

func (l *Locks) releaseAll(set *stripeSet) {
	for stripe := range set.each {
		l[stripe].Release()
	}
}

// Hold is at most one lock, kept from one small update to the next.
type Hold struct{ lock *Lock }

// Move releases the lock held, and acquires l.
func (h *Hold) Move(l *Lock, by *Locker) error {
	h.Release()
	if err := l.Acquire(by); err != nil {
		return err
	}
	h.lock = l
	return nil
}

// Release is [Lock.Release] for the lock held, if any.
func (h *Hold) Release() {
	if h.lock != nil {
		h.lock.Release()
		h.lock = nil
	}
}
