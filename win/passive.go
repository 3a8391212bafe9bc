package win

import (
	"cmp"

	"github.com/go-pgas/pgas/internal/fault"
)

// LockMode says whom a lock keeps out.
type LockMode uint8

// The modes.
const (
	LockShared    LockMode = 1 + iota // those who want it exclusively (MPI_LOCK_SHARED)
	LockExclusive                     // all others (MPI_LOCK_EXCLUSIVE)
)

// Lock begins an epoch in which the caller may access a rank, and returns when it holds that
// rank's lock (MPI_Win_lock). A request may be overtaken for some microseconds, and then joins a
// queue, so nobody starves. The wait ends with an error if the job fails or a holder leaves it. The
// lock belongs to the calling rank, whose goroutines may hold those of different ranks at once.
func (w *window) Lock(mode LockMode, rank int) error {
	if err := w.claim(mode, rank); err != nil {
		return w.failed("Lock", err)
	}
	if err := w.epochs.locks.acquire("win.Lock", mode, rank); err != nil {
		w.epochs.held[rank].Store(0)
		return w.failed("Lock", err)
	}
	w.targets[rank].open.Store(true)
	return nil
}

// claim records that the caller asks for a rank's lock, unless its epochs forbid that.
func (w *window) claim(mode LockMode, rank int) error {
	if !w.lockable(rank) {
		return w.whyNotLockable(rank)
	}
	if mode != LockShared && mode != LockExclusive {
		return fault.Argument.Errorf("%d is no lock mode", mode)
	}
	e := w.epochs
	if !e.lockedAny.Load() {
		e.lockedAny.Store(true)
	}
	if !e.held[rank].CompareAndSwap(0, uint32(mode)) {
		return fault.Epoch.Errorf("rank %d is locked already", rank)
	}
	if e.kind.Load() == noEpoch {
		return nil
	}
	err := w.leaveFence()
	if err != nil {
		e.held[rank].Store(0)
	}
	return err
}

// leaveFence ends the epoch of a fence, and refuses to end any other.
func (w *window) leaveFence() error {
	e := w.epochs
	e.mu.Lock()
	defer e.mu.Unlock()
	if kind := e.kind.Load(); kind > fenceEpoch {
		return errOpen(kind)
	} else if kind == fenceEpoch {
		w.openAll(false)
		e.kind.Store(noEpoch)
	}
	return nil
}

func (w *window) lockable(rank int) bool {
	return uint(rank) < uint(len(w.targets)) && w.epochs != nil && !w.home.Guard.Closed()
}

func (w *window) whyNotLockable(rank int) error { return cmp.Or(w.checkRank(rank), w.synchronisable()) }

// Unlock completes the caller's operations on a rank, and releases its lock (MPI_Win_unlock).
func (w *window) Unlock(rank int) error {
	if !w.lockable(rank) {
		return w.failed("Unlock", w.whyNotLockable(rank))
	}
	held := &w.epochs.held[rank]
	mode := LockMode(held.Load())
	if mode == 0 || !w.targets[rank].open.Take() {
		return w.failed("Unlock", fault.Epoch.Errorf("there has been no Lock of rank %d", rank))
	}
	err := w.release(mode, rank, rank+1)
	held.Store(0)
	return w.failed("Unlock", err)
}

// release gives up the locks of the ranks [from, to), even if an operation was refused. By pt2pt it
// follows the operations on their stream, and so completes them in the same round trip. The
// caller's compare-and-swap has been the fence that non-blocking puts may owe.
func (w *window) release(mode LockMode, from, to int) (err error) {
	settled := true
	for rank := from; rank < to; rank++ {
		if t := &w.targets[rank]; !t.peer.Settled() {
			if settled = false; !w.control.targets[rank].remote {
				err = cmp.Or(err, t.settle())
			}
		}
	}
	if settled {
		return w.epochs.locks.release(mode, from, to)
	}
	for rank := from; rank < to; rank++ {
		err = cmp.Or(err, w.epochs.locks.release(mode, rank, rank+1), w.targets[rank].settle())
	}
	return err
}

// LockAll begins an epoch in which the caller may access all ranks (MPI_Win_lock_all). It takes a
// shared lock on each, and waits for them in order of rank. A window that nobody locks
// exclusively is better made [AlwaysOpen].
func (w *window) LockAll() error {
	e, err := w.epochs, w.synchronisable()
	switch {
	case err != nil:
		return w.failed("LockAll", err)
	case e.kind.Load() == noEpoch:
		err = w.failed("LockAll", w.enter(noEpoch, lockAllChanging))
	default:
		err = w.changeEpoch("LockAll", func(*epochs) error { return w.enter(e.kind.Load(), lockAllChanging) })
	}
	if err != nil {
		return err
	}
	if err := e.locks.acquireAll("win.LockAll"); err != nil {
		e.kind.Store(noEpoch)
		return w.failed("LockAll", err)
	}
	w.openAll(true)
	e.kind.Store(lockAllEpoch)
	return nil
}

// UnlockAll completes the caller's operations and ends that epoch (MPI_Win_unlock_all).
func (w *window) UnlockAll() error {
	err := w.synchronisable()
	if err == nil && !w.epochs.kind.CompareAndSwap(lockAllEpoch, lockAllChanging) {
		err = fault.Epoch.Errorf("there has been no LockAll")
	}
	if err == nil {
		w.openAll(false)
		err = w.release(LockShared, 0, len(w.targets))
		w.epochs.kind.Store(noEpoch)
	}
	return w.failed("UnlockAll", err)
}
