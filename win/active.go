package win

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
)

// Post begins an epoch in which the ranks listed may access the caller (MPI_Win_post). It does not
// wait for them.
func (w *window) Post(origins ...int) error {
	return w.changeExposure("Post", func(e *epochs) (err error) {
		if e.exposed.Load() {
			return fault.Epoch.Errorf("the epoch of an earlier Post has not ended")
		}
		if e.exposedTo, err = w.sortedRanks(e.exposedTo, origins); err != nil {
			return err
		}
		e.exposed.Store(true)
		for _, rank := range e.exposedTo {
			if err := e.posts.send(rank); err != nil {
				return err
			}
		}
		return nil
	})
}

// Wait ends the epoch of [Window.Post], when each of its ranks has called [Window.Complete] and
// its operations have taken effect (MPI_Win_wait).
func (w *window) Wait() error {
	_, err := w.endExposure("Wait", true)
	return err
}

// Test is Wait if that would not have to wait, and otherwise returns false (MPI_Win_test).
func (w *window) Test() (done bool, err error) { return w.endExposure("Test", false) }

func (w *window) endExposure(call string, patient bool) (done bool, err error) {
	err = w.changeExposure(call, func(e *epochs) error {
		if !e.exposed.Load() {
			return fault.Epoch.Errorf("there has been no Post")
		}
		for last := len(e.exposedTo) - 1; last >= 0; last-- {
			if came, err := e.completes.receive("win.Wait", e.exposedTo[last], patient); !came {
				return err
			}
			e.exposedTo = e.exposedTo[:last]
		}
		e.exposed.Store(false)
		done = true
		return nil
	})
	return done, err
}

func (w *window) changeExposure(call string, change func(*epochs) error) error {
	if err := w.synchronisable(); err != nil {
		return w.failed(call, err)
	}
	w.epochs.exposureMu.Lock()
	defer w.epochs.exposureMu.Unlock()
	return w.failed(call, change(w.epochs))
}

// Begin begins an epoch in which the caller may access the ranks listed (MPI_Win_start). It returns
// when each of them has called [Window.Post] for the caller.
func (w *window) Begin(targets ...int) error {
	return w.changeEpoch("Begin", func(e *epochs) (err error) {
		if kind := e.kind.Load(); kind > fenceEpoch {
			return errOpen(kind)
		}
		if e.accessing, err = w.sortedRanks(e.accessing, targets); err != nil {
			return err
		}
		if err := w.enter(e.kind.Load(), beginEpoch); err != nil {
			return err
		}
		for _, rank := range e.accessing {
			if _, err := e.posts.receive("win.Begin", rank, true); err != nil {
				return err
			}
			w.targets[rank].open.Store(true)
		}
		return nil
	})
}

// Complete ends the epoch of [Window.Begin] (MPI_Win_complete). The caller's operations have
// finished with their buffers, and take effect before each target's [Window.Wait] returns.
func (w *window) Complete() error {
	return w.changeEpoch("Complete", func(e *epochs) (err error) {
		if e.kind.Load() != beginEpoch {
			return fault.Epoch.Errorf("there has been no Begin")
		}
		for _, rank := range e.accessing {
			t := &w.targets[rank]
			t.open.Store(false)
			if w.dynamic != nil { // only a reply can say that an address was wrong
				err = cmp.Or(err, t.settle())
			}
			err = cmp.Or(err, t.peer.FinishLocally(), e.completes.send(rank))
		}
		e.kind.Store(noEpoch)
		return err
	})
}

// sortedRanks copies a list of distinct ranks to room.
func (w *window) sortedRanks(room, ranks []int) ([]int, error) {
	room = append(room[:0], ranks...)
	slices.Sort(room)
	for i, rank := range room {
		if err := w.group.Check(rank); err != nil {
			return room, err
		}
		if i > 0 && rank == room[i-1] {
			return room, fault.Argument.Errorf("rank %d is listed twice", rank)
		}
	}
	return room, nil
}
