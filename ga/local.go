package ga

import (
	"errors"
	"iter"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/strided"
)

// Access lends each of the caller's own blocks to use, with the box that it holds, and copies
// nothing (NGA_Access and NGA_Release_update). A rank with no data gets no call. Neither argument
// may be kept after use returns. It is not collective, and does not synchronise.
func (a *Array[T]) Access(use func(box Box, data strided.Block[T]) error) error {
	return a.lend("Access", &[MaxDims]int{}, use)
}

// Local is [Array.Access] as an iterator. It yields nothing if [Array.Err] is not nil.
func (a *Array[T]) Local() iter.Seq2[Box, strided.Block[T]] {
	return func(yield func(Box, strided.Block[T]) bool) {
		_ = a.Access(func(box Box, data strided.Block[T]) error { // its only error is that of Err
			if !yield(box, data) {
				return errors.New("the loop has ended")
			}
			return nil
		})
	}
}

// lend is Access with a margin of ghosts around each block's data.
func (a *Array[T]) lend(call string, margin *[MaxDims]int, use func(Box, strided.Block[T]) error) error {
	if err := a.usable(); err != nil {
		return a.failed(call, err)
	}
	if len(a.dist.mine) == 0 {
		return nil
	}
	dims := len(a.shape)
	ints := make([]int, 4*dims)
	lo, hi, shape, strides := ints[:dims:dims], ints[dims:2*dims:2*dims], ints[2*dims:3*dims:3*dims], ints[3*dims:]
	return a.memory.Window().Borrow(func(storage []T) error {
		var w walk
		for _, block := range a.dist.mine {
			if !a.aimAtBlock(&w, block) {
				continue
			}
			w.begin(a.dist)
			first, last := w.offset, 0
			for axis := range dims {
				lo[axis], hi[axis] = w.lo[axis]-a.origin[axis], w.hi[axis]-a.origin[axis]
				shape[axis], strides[axis] = w.shape[axis]+2*margin[axis], w.strides[axis]
				first, last = first-margin[axis]*strides[axis], last+(shape[axis]-1)*strides[axis]
			}
			data := storage[first:][: last+1 : last+1]
			if err := use(Box{lo, hi}, strided.Block[T]{Data: data, Shape: shape, Strides: strides}); err != nil {
				return err
			}
		}
		return nil
	})
}

// aimAtBlock sets a walk's bounds to the part of a block that is in the array or patch, and reports
// whether there is any.
func (a *Array[T]) aimAtBlock(w *walk, block int) bool {
	spans := a.dist.spansOf(block)
	for axis, origin := range a.origin {
		w.lo[axis], w.hi[axis] = max(spans[axis].lo, origin), min(spans[axis].hi, origin+a.shape[axis])
		if w.lo[axis] >= w.hi[axis] {
			return false
		}
	}
	return true
}

// Zero sets every element to 0 (GA_Zero). It is collective.
func (a *Array[T]) Zero() error { return a.Fill(0) }

// Fill sets every element to a value, which is the same on all ranks (GA_Fill). Ghosts keep theirs.
// It is collective.
func (a *Array[T]) Fill(value T) error {
	detail := appendNumber(append(append(make([]byte, 0, 96), a.label...), ", "...), value)
	call := comm.Call{Name: "ga.Fill", Detail: string(detail), Err: a.Err()}
	return a.collective(call, func() error {
		if !a.isPatch && a.dist.halo == nil {
			return a.memory.Window().Borrow(func(storage []T) error {
				kernel.Fill(storage, value)
				return nil
			})
		}
		return a.Access(func(_ Box, data strided.Block[T]) error {
			for row := range data.Rows() {
				kernel.Fill(row, value)
			}
			return nil
		})
	})
}
