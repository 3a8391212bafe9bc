package ga

import (
	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// NbGet begins an [Array.Get] as a part of h (NGA_NbGet). Buf must be left alone until h has been
// waited for; the box may be reused at once. An error is both returned and kept in h, so checking
// the wait is enough. With a nil handle, the next fence or collective call completes the operation.
func (a *Array[T]) NbGet(h *armci.Handle, box Box, buf []T) error {
	return h.Keep(a.failed("NbGet", a.start(h, win.Get, 0, &box, buf, nil)))
}

// NbPut begins an [Array.Put], in the manner of [Array.NbGet] (NGA_NbPut).
func (a *Array[T]) NbPut(h *armci.Handle, box Box, buf []T) error {
	return h.Keep(a.failed("NbPut", a.start(h, win.Put, 0, &box, buf, nil)))
}

// NbAcc begins an [Array.Acc], in the manner of [Array.NbGet] (NGA_NbAcc).
func (a *Array[T]) NbAcc(h *armci.Handle, box Box, scale T, buf []T) error {
	return h.Keep(a.failed("NbAcc", a.start(h, win.ScaledSum, scale, &box, buf, nil)))
}

// NbGetBlock begins an [Array.GetBlock], in the manner of [Array.NbGet].
func (a *Array[T]) NbGetBlock(h *armci.Handle, box Box, block strided.Block[T]) error {
	return h.Keep(a.failed("NbGetBlock", a.startBlock(h, win.Get, 0, &box, &block)))
}

// NbPutBlock begins an [Array.PutBlock], in the manner of [Array.NbGet].
func (a *Array[T]) NbPutBlock(h *armci.Handle, box Box, block strided.Block[T]) error {
	return h.Keep(a.failed("NbPutBlock", a.startBlock(h, win.Put, 0, &box, &block)))
}

// NbAccBlock begins an [Array.AccBlock], in the manner of [Array.NbGet].
func (a *Array[T]) NbAccBlock(h *armci.Handle, box Box, scale T, block strided.Block[T]) error {
	return h.Keep(a.failed("NbAccBlock", a.startBlock(h, win.ScaledSum, scale, &box, &block)))
}

// Fence returns when the caller's operations on the array, unwaited ones too, have taken effect and
// are visible to all ranks (GA_Init_fence and GA_Fence). It is not collective.
func (a *Array[T]) Fence() error {
	if err := a.usable(); err != nil {
		return a.failed("Fence", err)
	}
	return a.failed("Fence", a.memory.Window().FlushAll())
}

func (a *Array[T]) startBlock(h *armci.Handle, op win.Op, scale T, box *Box, block *strided.Block[T]) error {
	if err := checkBlock(box, block); err != nil {
		return err
	}
	return a.start(h, op, scale, box, block.Data, block.Strides)
}

// start is the non-blocking form of transfer. They are apart so that a blocking call's buffer does
// not escape.
func (a *Array[T]) start(h *armci.Handle, op win.Op, scale T, box *Box, data []T, strides []int) error {
	if err := a.usable(); err != nil { // checked here so that the error that h keeps names the array
		return err
	}
	if box.single() && len(data) > 0 {
		if rank, offset, ok := a.dist.element(box.Lo, a.origin, a.shape); ok {
			return a.memory.Window().Start(h, op, win.Origin[T]{Data: data[:1], Scale: scale}, win.Target{Rank: rank, Offset: offset})
		}
	}
	var w walk
	var packed [MaxDims]int
	strides, err := a.begin(&w, box, len(data), strides, &packed)
	for more := strides != nil; more; more = err == nil && w.next() {
		err = a.startPiece(h, &w, op, scale, data, strides)
	}
	return err
}

func (a *Array[T]) startPiece(h *armci.Handle, w *walk, op win.Op, scale T, data []T, strides []int) error {
	if !a.memory.Window().Remote(w.rank) {
		return a.doPiece(w, op, scale, data, strides)
	}
	dims := len(strides)
	return a.memory.At(w.rank).Add(w.offset).StartS(h, op, scale, data[w.within(strides):], w.shape[:dims], strides, w.strides[:dims])
}

func shortBuffer(box *Box, need, have int) error {
	return fault.Range.Errorf("box %s needs %d elements, and the buffer has %d", box.String(), need, have)
}
