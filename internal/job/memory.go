package job

import (
	"errors"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/host"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/slab"
)

// classify gives an allocator's error its class.
func classify(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, slab.ErrBudget):
		return fault.Budget.WithText(err.Error())
	case errors.Is(err, slab.ErrNotLive):
		return fault.Freed.WithText(err.Error())
	}
	return fault.NoMemory.WithText(err.Error())
}

// reserve sets a piece aside, and returns how much memory the host has if it needs any.
func (r *Rank) reserve(size int) (piece slab.Piece, available int, err error) {
	if size < 0 {
		return piece, 0, fault.Argument.Errorf("a size of %d bytes is negative", size)
	}
	if limit := r.Settings.MemoryLimit; limit > 0 {
		if left := limit - (r.allocator.Stats().LiveBytes - firstPieceBytes); size > left {
			return piece, 0, fault.NoMemory.Errorf("%d bytes wanted, and %d available under PGAS_MEMORY_LIMIT=%d", size, max(left, 0), limit)
		}
	}
	// A size that the host cannot have must not cost a registration.
	const plausible = 1 << 30
	if size > plausible {
		if available, err = host.AvailableMemory(); err == nil && size > available+r.allocator.Stats().KeptBytes {
			return piece, 0, shortage(size, available)
		}
	}
	if piece, err = r.reserveColoured(size); err != nil || piece.Uncommitted == 0 {
		return piece, 0, classify(err)
	}
	if available, err = host.AvailableMemory(); err != nil {
		return slab.Piece{}, 0, errors.Join(err, r.allocator.Free(piece))
	}
	return piece, available, nil
}

func shortage(wanted, available int) error {
	return fault.NoMemory.Errorf("%d bytes wanted on this host, and %d available", wanted, available)
}

// Alloc returns zeroed memory that the rank's neighbours can reach once it is exposed.
func (r *Rank) Alloc(size int) (piece slab.Piece, err error) {
	err = r.guarded(func() error {
		if piece, err = r.tryAlloc(size); errors.Is(err, fault.NoMemory) { // the memory kept may be enough
			if err = classify(r.allocator.Trim()); err == nil {
				piece, err = r.tryAlloc(size)
			}
		}
		return err
	})
	return piece, err
}

func (r *Rank) tryAlloc(size int) (slab.Piece, error) {
	piece, available, err := r.reserve(size)
	switch {
	case err != nil || piece.Uncommitted == 0:
		return piece, err
	case piece.Uncommitted > available:
		err = shortage(piece.Uncommitted, available)
	default:
		if err = classify(r.allocator.Commit(piece)); err == nil {
			return piece, nil
		}
	}
	return slab.Piece{}, errors.Join(err, r.allocator.Free(piece))
}

// Release frees what Alloc returned, unless a window uses it.
func (r *Rank) Release(piece slab.Piece) error {
	if err := r.CheckUnborrowed(piece.Bytes); err != nil {
		return err
	}
	return r.guarded(func() error { return classify(r.allocator.Free(piece)) })
}

// CheckUnborrowed returns an error if a window has been created over part of some memory, or has
// it attached.
func (r *Rank) CheckUnborrowed(memory []byte) error {
	if r.exposures.inUse(memory) {
		return fault.Argument.Errorf("a created or dynamic window still uses the memory")
	}
	return nil
}

// Borrow notes that a window uses memory that it does not own, until GiveBack.
func (r *Rank) Borrow(memory []byte) { r.exposures.borrow(kernel.Address(memory)) }

// GiveBack undoes a Borrow.
func (r *Rank) GiveBack(memory []byte) { r.exposures.giveBack(kernel.Address(memory)) }
