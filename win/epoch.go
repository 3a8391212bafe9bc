package win

import (
	"sync"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
)

// epoch is the caller's state of synchronisation on a window.
type epoch struct {
	epochMu   sync.Mutex
	lockedAll bool
}

// LockAll begins an epoch in which the caller may access all ranks (MPI_Win_lock_all).
func (w *window) LockAll() error { return w.failed("LockAll", w.setLockedAll(true)) }

// UnlockAll completes the caller's operations and ends that epoch (MPI_Win_unlock_all).
func (w *window) UnlockAll() error {
	err := w.setLockedAll(false)
	if err == nil {
		err = CompleteAll(w.Comm())
	}
	return w.failed("UnlockAll", err)
}

func (w *window) setLockedAll(locked bool) error {
	w.epochMu.Lock()
	defer w.epochMu.Unlock()
	switch {
	case w.home.Guard.Closed():
		return fault.Freed
	case w.alwaysOpen:
		return fault.Epoch.Errorf("the window is always open")
	case w.lockedAll && locked:
		return fault.Epoch.Errorf("all ranks are locked already")
	case !w.lockedAll && !locked:
		return fault.Epoch.Errorf("there has been no LockAll")
	}
	w.lockedAll = locked
	for rank := range w.targets {
		w.targets[rank].open.Store(locked)
	}
	return nil
}

// Flush returns when the caller's operations on a rank have taken effect and are visible to all
// (MPI_Win_flush).
func (w *window) Flush(rank int) error {
	w.flushes.Add(1)
	t, err := w.admit(rank)
	if err == nil {
		err = t.peer.Fence()
	}
	return w.failed("Flush", err)
}

// FlushAll is Flush for all ranks at once (MPI_Win_flush_all).
func (w *window) FlushAll() error {
	w.flushes.Add(1)
	if w.home.Guard.Closed() {
		return w.failed("FlushAll", fault.Freed)
	}
	return w.failed("FlushAll", CompleteAll(w.Comm()))
}

// Complete flushes a rank of c in every window at once, whatever their epochs.
func Complete(c *comm.Comm, rank int) error {
	g := (*job.Group)(c)
	members := g.Members()
	if uint(rank) >= uint(len(members)) {
		return g.Check(rank)
	}
	if peer := g.Owner().Endpoint.Peer(members[rank]); !peer.Settled() {
		return peer.Fence()
	}
	return nil
}

// CompleteAll completes all of the caller's operations, on every rank and window of the job.
func CompleteAll(c *comm.Comm) error { return (*job.Group)(c).Owner().Endpoint.FenceAll() }
