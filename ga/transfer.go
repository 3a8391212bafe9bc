package ga

import (
	"cmp"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// Get copies a box to the start of buf, packed in row-major order (NGA_Get).
func (a *Array[T]) Get(box Box, buf []T) error {
	return a.transfer("Get", win.Get, 0, &box, buf, nil)
}

// Put copies the start of buf to a box (NGA_Put).
func (a *Array[T]) Put(box Box, buf []T) error {
	return a.transfer("Put", win.Put, 0, &box, buf, nil)
}

// Acc adds scale times the start of buf to a box, atomically for each element (NGA_Acc).
func (a *Array[T]) Acc(box Box, scale T, buf []T) error {
	return a.transfer("Acc", win.ScaledSum, scale, &box, buf, nil)
}

// GetBlock is [Array.Get] into a block of the box's shape, with strides of its own.
func (a *Array[T]) GetBlock(box Box, block strided.Block[T]) error {
	return a.transferBlock("GetBlock", win.Get, 0, &box, &block)
}

// PutBlock is [Array.Put] from a block of the box's shape.
func (a *Array[T]) PutBlock(box Box, block strided.Block[T]) error {
	return a.transferBlock("PutBlock", win.Put, 0, &box, &block)
}

// AccBlock is [Array.Acc] from a block of the box's shape.
func (a *Array[T]) AccBlock(box Box, scale T, block strided.Block[T]) error {
	return a.transferBlock("AccBlock", win.ScaledSum, scale, &box, &block)
}

func (a *Array[T]) transferBlock(call string, op win.Op, scale T, box *Box, block *strided.Block[T]) error {
	if err := checkBlock(box, block); err != nil {
		return a.failed(call, err)
	}
	return a.transfer(call, op, scale, box, block.Data, block.Strides)
}

// checkBlock returns an error unless a block is sound and has a box's shape.
func checkBlock[T Number](box *Box, block *strided.Block[T]) error {
	if len(box.Lo) == len(box.Hi) && !box.hasShape(block.Shape) {
		return fault.Argument.Errorf("a block of shape %s for box %s", fault.Ints(block.Shape), box.String())
	}
	return block.Check()
}

func (b *Box) hasShape(shape []int) bool {
	for axis := range min(len(shape), len(b.Lo)) {
		if shape[axis] != b.Hi[axis]-b.Lo[axis] {
			return false
		}
	}
	return len(shape) == len(b.Lo)
}

// aim checks a box and sets a walk's bounds to it. It returns the number of elements, and the
// strides of their packed form.
func (a *Array[T]) aim(w *walk, box *Box, packed *[MaxDims]int) (n int, ok bool) {
	dims := len(a.shape)
	if len(box.Lo) != dims || len(box.Hi) != dims || dims == 0 {
		return 0, false
	}
	n = 1
	for axis := dims - 1; axis >= 0; axis-- {
		lo, hi := box.Lo[axis], box.Hi[axis]
		if uint(hi) > uint(a.shape[axis]) || uint(lo) > uint(hi) {
			return 0, false
		}
		w.lo[axis], w.hi[axis], packed[axis] = lo+a.origin[axis], hi+a.origin[axis], n
		n *= hi - lo
	}
	return n, true
}

// misfit explains why aim refused a box.
func (a *Array[T]) misfit(box *Box) error {
	if err := a.usable(); err != nil {
		return err
	}
	dims, where := len(a.shape), "box "+box.String()+" in shape "+fault.Ints(a.shape)
	if len(box.Lo) != dims || len(box.Hi) != dims {
		return fault.Argument.Errorf("%s: Lo and Hi each need an index for every axis", where)
	}
	for axis, lo := range box.Lo {
		if lo > box.Hi[axis] {
			return fault.Range.Errorf("%s: Lo is past Hi on axis %d", where, axis)
		}
	}
	return fault.Range.Errorf("%s: Lo is 0 or more, and Hi at most the length", where)
}

// transfer applies op between a box and data, which is packed if strides is nil, and otherwise has
// been checked.
func (a *Array[T]) transfer(call string, op win.Op, scale T, box *Box, data []T, strides []int) error {
	if box.single() && len(data) > 0 {
		if rank, offset, ok := a.dist.element(box.Lo, a.origin, a.shape); ok {
			if err := a.memory.Window().Do(op, scale, data[:1], rank, offset); err != nil {
				return a.failed(call, cmp.Or(a.usable(), err))
			}
			return nil
		}
	}
	if err := a.transferPieces(op, scale, box, data, strides); err != nil {
		return a.failed(call, cmp.Or(a.usable(), err))
	}
	return nil
}

// single reports whether the box is one element.
func (b *Box) single() bool {
	if len(b.Lo) != len(b.Hi) {
		return false
	}
	for axis, lo := range b.Lo {
		if b.Hi[axis] != lo+1 {
			return false
		}
	}
	return true
}

// begin checks a box against the array and a buffer of so many elements, and starts a walk of it.
// It returns the buffer's strides, or nil if there is nothing to do.
func (a *Array[T]) begin(w *walk, box *Box, length int, strides []int, packed *[MaxDims]int) ([]int, error) {
	n, ok := a.aim(w, box, packed)
	switch {
	case !ok:
		return nil, a.misfit(box)
	case n == 0:
		return nil, a.usable()
	case strides == nil && length < n:
		return nil, shortBuffer(box, n, length)
	case strides == nil:
		strides = packed[:len(a.shape)]
	}
	w.begin(a.dist)
	return strides, nil
}

func (a *Array[T]) transferPieces(op win.Op, scale T, box *Box, data []T, strides []int) error {
	var w walk
	var packed [MaxDims]int
	strides, err := a.begin(&w, box, len(data), strides, &packed)
	if strides == nil {
		return err
	}
	for {
		if op == win.Get && a.worthStaging(&w) && !w.last() {
			return a.getTogether(&w, data, strides)
		}
		if err := a.doPiece(&w, op, scale, data, strides); err != nil || !w.next() {
			return err
		}
	}
}

func (a *Array[T]) doPiece(w *walk, op win.Op, scale T, data []T, strides []int) error {
	var local strided.Block[T]
	local.Data, local.Shape, local.Strides = data[w.within(strides):], w.shape[:len(strides)], strides
	return a.memory.At(w.rank).Add(w.offset).DoS(op, scale, &local, w.strides[:len(strides)])
}
