package win

import (
	"cmp"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
)

// epochs is the caller's state of synchronisation on a window.
type epochs struct {
	mu     sync.Mutex // held by the calls that begin or end a fence's or Begin's epoch; guards accessing
	kind   word       // of the access epoch, unless that is made of locks on single ranks
	detail string     // tells this window's fences from another's; set by the first

	locks     rankLocks
	held      []word      // by rank: the mode of the lock that the caller holds or waits for
	lockedAny atomic.Bool // ever

	posts, completes signals
	accessing        []int

	exposureMu sync.Mutex // guards exposedTo
	exposed    atomic.Bool
	exposedTo  []int // those that have yet to complete
}

func newEpochs(control *Window[int64]) *epochs {
	ranks := len(control.targets)
	received := make([]int64, 2*ranks)
	return &epochs{
		locks:     newRankLocks(controlQueue(control)),
		held:      make([]word, ranks),
		posts:     signals{control, postWords, received[:ranks]},
		completes: signals{control, completeWords, received[ranks:]},
	}
}

// The kinds of access epoch.
const (
	noEpoch = iota
	fenceEpoch
	lockAllEpoch
	lockAllChanging // its locks are being taken or released
	beginEpoch
)

func errOpen(kind uint32) error {
	return fault.Epoch.Errorf("the epoch of %s has not ended", [...]string{lockAllEpoch: "LockAll", lockAllChanging: "LockAll", beginEpoch: "Begin"}[kind])
}

// synchronisable returns an error unless the window's epochs may be begun and ended.
func (w *window) synchronisable() error {
	switch {
	case w.Freed():
		return fault.Freed
	case w.epochs == nil:
		return fault.Epoch.Errorf("the window is always open")
	}
	return nil
}

// changeEpoch runs change, which is the call of a name, with mu held.
func (w *window) changeEpoch(call string, change func(*epochs) error) error {
	if err := w.synchronisable(); err != nil {
		return w.failed(call, err)
	}
	w.epochs.mu.Lock()
	defer w.epochs.mu.Unlock()
	return w.failed(call, change(w.epochs))
}

// enter changes the kind of epoch from before, unless that is one that must be ended first. A
// fence's need not be, as in MPI, but then the caller holds mu.
func (w *window) enter(before, kind uint32) error {
	e := w.epochs
	if before > fenceEpoch {
		return errOpen(before)
	}
	if before == kind { // from fence to fence, and no lock can be held
		return nil
	}
	// Lock does these two in the other order, so one of the calls sees the other.
	if !e.kind.CompareAndSwap(before, kind) {
		return fault.Epoch.Errorf("another goroutine is beginning an epoch")
	}
	if rank := e.firstLocked(); rank >= 0 {
		e.kind.Store(before)
		return fault.Epoch.Errorf("rank %d is still locked", rank)
	}
	if before == fenceEpoch {
		w.openAll(false)
	}
	return nil
}

// firstLocked returns a rank that the caller has locked by itself, or -1.
func (e *epochs) firstLocked() int {
	for rank := 0; rank < len(e.held) && e.lockedAny.Load(); rank++ {
		if e.held[rank].Load() != 0 {
			return rank
		}
	}
	return -1
}

func (w *window) openAll(open bool) {
	targets := w.targets
	for rank := range targets {
		targets[rank].open.Store(open)
	}
}

// Fence completes all ranks' operations, and begins an epoch in which the caller may access all of
// them (MPI_Win_fence). It is collective. The next fence ends the epoch, and so does the beginning
// of one of another kind.
func (w *window) Fence() error { return w.fence("win.Fence", fenceEpoch) }

// LastFence is a [Window.Fence] that begins no epoch (MPI_Win_fence with MPI_MODE_NOSUCCEED).
func (w *window) LastFence() error { return w.fence("win.LastFence", noEpoch) }

func (w *window) fence(name string, next uint32) error {
	if err := w.synchronisable(); err != nil {
		return w.failed(name[len("win."):], err)
	}
	e := w.epochs
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.detail == "" {
		e.detail = "the group's allocation no. " + strconv.Itoa(w.home.Serial)
	}
	before, call := e.kind.Load(), comm.Call{Name: name, Detail: e.detail}
	if e.exposed.Load() {
		call.Err = fault.Epoch.Errorf("the epoch of Post has not ended")
	} else {
		call.Err = w.enter(before, fenceEpoch)
	}
	if call.Err != nil {
		return w.group.Agree(call)
	}
	call.Err = CompleteAll(w.Comm())
	err := w.group.Agree(call)
	if err != nil {
		next = before
	}
	e.kind.Store(next)
	if (before == fenceEpoch) != (next == fenceEpoch) {
		w.openAll(next == fenceEpoch)
	}
	return err
}

// inEpoch returns an error unless the caller has an access epoch of some kind.
func (w *window) inEpoch() error {
	if e := w.epochs; e != nil && e.kind.Load() == noEpoch && e.firstLocked() < 0 {
		return cmp.Or(w.synchronisable(), fault.Epoch.Errorf("no epoch is open"))
	} else if w.Freed() {
		return fault.Freed
	}
	return nil
}
