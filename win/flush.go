package win

import (
	"cmp"
	"sync/atomic"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/profile"
)

// Flush returns when the caller's operations on a rank have taken effect and are visible to all
// (MPI_Win_flush).
func (w *window) Flush(rank int) error {
	if w.flushes.EnterAs(guard.Caller()); w.ready(rank) != nil {
		w.unfenced.Pay()
		return nil
	}
	t, err := w.admit(rank)
	if err == nil {
		err = fence(w.Comm(), t.peer.Rank())
	}
	return w.failed("Flush", err)
}

// FlushAll is Flush for all ranks at once (MPI_Win_flush_all).
func (w *window) FlushAll() error {
	w.flushes.Enter()
	err := w.inEpoch()
	if err == nil {
		err = CompleteAll(w.Comm())
	}
	return w.failed("FlushAll", err)
}

// FlushLocal returns when the caller's non-blocking operations on a rank have finished with their
// buffers (MPI_Win_flush_local). Writes may still be on their way.
func (w *window) FlushLocal(rank int) error {
	t, err := w.admit(rank)
	if err == nil {
		err = t.peer.FinishLocally()
	}
	return w.failed("FlushLocal", err)
}

// FlushLocalAll is FlushLocal for all ranks at once (MPI_Win_flush_local_all).
func (w *window) FlushLocalAll() error {
	err := w.inEpoch()
	if err == nil {
		for rank := range w.targets {
			err = cmp.Or(err, w.targets[rank].peer.FinishLocally())
		}
	}
	return w.failed("FlushLocalAll", err)
}

// Sync is a memory barrier: other ranks see the caller's own loads and stores before it as earlier
// than those after it (MPI_Win_sync).
func (w *window) Sync() {
	var barrier atomic.Uint32
	barrier.Add(1)
	barrier.Load() // on arm64 it is the pair that orders later loads
}

// Complete flushes a rank of c in every window at once, whatever their epochs.
func Complete(c *comm.Comm, rank int) error {
	g := (*job.Group)(c)
	members := g.Members()
	if uint(rank) >= uint(len(members)) {
		return g.Check(rank)
	}
	if peer := g.Owner().Endpoint.Peer(members[rank]); !peer.Settled() {
		return fence(c, members[rank])
	}
	g.Owner().Unfenced.Pay()
	return nil
}

// CompleteAll completes all of the caller's operations, on every rank and window of the job.
func CompleteAll(c *comm.Comm) error { return fence(c, profile.NoPeer) }

// fence completes the operations on a peer, or on all if it is [profile.NoPeer].
func fence(c *comm.Comm, peer int) error {
	r := (*job.Group)(c).Owner()
	if r.Profile != nil {
		defer r.Profile.Begin(profile.Operation{Name: "Flush", Peer: peer}).End()
	}
	if r.Unfenced.Pay(); peer == profile.NoPeer {
		return r.Endpoint.FenceAll()
	}
	return r.Endpoint.Peer(peer).Fence()
}
