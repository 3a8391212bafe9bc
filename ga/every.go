package ga

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// GetEvery is [Array.Get] of every steps[axis]-th element of a box, from its first on
// (NGA_Strided_get). They are packed in buf, with no gaps.
func (a *Array[T]) GetEvery(box Box, steps []int, buf []T) error {
	return a.failed("GetEvery", a.transferEvery(win.Get, 0, &box, steps, buf))
}

// PutEvery is [Array.Put] in the manner of [Array.GetEvery] (NGA_Strided_put).
func (a *Array[T]) PutEvery(box Box, steps []int, buf []T) error {
	return a.failed("PutEvery", a.transferEvery(win.Put, 0, &box, steps, buf))
}

// AccEvery is [Array.Acc] in the manner of [Array.GetEvery] (NGA_Strided_acc).
func (a *Array[T]) AccEvery(box Box, steps []int, scale T, buf []T) error {
	return a.failed("AccEvery", a.transferEvery(win.ScaledSum, scale, &box, steps, buf))
}

func (a *Array[T]) transferEvery(op win.Op, scale T, box *Box, steps []int, data []T) error {
	var w walk
	var packed, shape, strides [MaxDims]int
	if _, ok := a.aim(&w, box, &packed); !ok {
		return a.misfit(box)
	}
	if err := checkPerAxis("steps ", given(steps), a.shape, true, 1); err != nil {
		return err
	}
	dims, n := len(a.shape), 1
	for axis := dims - 1; axis >= 0; axis-- {
		packed[axis], n = n, n*stepsIn(box.Hi[axis]-box.Lo[axis], steps[axis])
	}
	switch {
	case n == 0:
		return a.usable()
	case n > len(data):
		return fault.In("steps "+fault.Ints(steps), shortBuffer(box, n, len(data)))
	}
	w.begin(a.dist)
	for more := true; more; more = w.next() {
		here, there, elements := 0, w.offset, 1
		for axis, step := range steps {
			before := stepsIn(w.corner[axis], step)
			shape[axis] = stepsIn(w.corner[axis]+w.shape[axis], step) - before
			here, there = here+before*packed[axis], there+(before*step-w.corner[axis])*w.strides[axis]
			strides[axis], elements = min(step, w.shape[axis])*w.strides[axis], elements*shape[axis]
		}
		if elements == 0 {
			continue
		}
		local := strided.Block[T]{Data: data[here:], Shape: shape[:dims], Strides: packed[:dims]}
		if err := a.memory.At(w.rank).Add(there).DoS(op, scale, &local, strides[:dims]); err != nil {
			return err
		}
	}
	return nil
}

// stepsIn returns how many multiples of step are at least 0 and less than length.
func stepsIn(length, step int) int {
	if length == 0 {
		return 0
	}
	return (length-1)/step + 1
}
