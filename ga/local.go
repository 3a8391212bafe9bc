package ga

import (
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/strided"
)

// Access lends each of the caller's own blocks to use, with the box that it holds, and copies
// nothing (NGA_Access and NGA_Release_update). A rank with no data gets no call. Neither argument
// may be kept after use returns. It is not collective, and does not synchronise.
func (a *Array[T]) Access(use func(box Box, data strided.Block[T]) error) error {
	if err := a.usable(); err != nil {
		return a.failed("Access", err)
	}
	return a.memory.Window().Borrow(func(storage []T) error {
		dims := len(a.shape)
		for _, block := range a.dist.mine {
			var w walk
			if !a.aimAtBlock(&w, block) {
				continue
			}
			w.begin(a.dist)
			ints, last := make([]int, 4*dims), 0
			lo, hi, shape, strides := ints[:dims:dims], ints[dims:2*dims:2*dims], ints[2*dims:3*dims:3*dims], ints[3*dims:]
			for axis := range dims {
				lo[axis], hi[axis] = w.lo[axis]-a.origin[axis], w.hi[axis]-a.origin[axis]
				shape[axis], strides[axis] = w.shape[axis], w.strides[axis]
				last += (shape[axis] - 1) * strides[axis]
			}
			data := storage[w.offset:][: last+1 : last+1]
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

// Fill sets every element to a value (GA_Fill, GA_Zero). It is collective.
func (a *Array[T]) Fill(value T) error {
	return a.collective(comm.Call{Name: "ga.Fill"}, func() error {
		return a.Access(func(_ Box, data strided.Block[T]) error {
			for row := range data.Rows() {
				kernel.Fill(row, value)
			}
			return nil
		})
	})
}
