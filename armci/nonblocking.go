package armci

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// Handle collects any number and mix of non-blocking operations (armci_hdl_t, aggregate or not).
// Its zero value is ready, and Wait or a Test that reports done makes it so again.
//
// Every non-blocking call returns the error that it finds in its arguments, and also keeps it for
// the handle's wait, so checking only that is enough. With a nil handle the operation is implicit:
// [Runtime.Fence], [Runtime.AllFence] or [Runtime.Barrier] completes it. Either way the local
// elements must be left alone until then; shapes, strides and lists may be reused at once.
type Handle = win.Request

// NbPut begins a [Ptr.Put] (ARMCI_NbPut).
func (p Ptr[T]) NbPut(h *Handle, src []T) error { return p.start("armci.NbPut", h, win.Put, 0, src) }

// NbGet begins a [Ptr.Get] (ARMCI_NbGet).
func (p Ptr[T]) NbGet(h *Handle, dst []T) error { return p.start("armci.NbGet", h, win.Get, 0, dst) }

// NbAcc begins a [Ptr.Acc] (ARMCI_NbAcc).
func (p Ptr[T]) NbAcc(h *Handle, scale T, src []T) error {
	return p.start("armci.NbAcc", h, win.ScaledSum, scale, src)
}

func (p Ptr[T]) start(call string, h *Handle, op win.Op, scale T, data []T) error {
	if p.allocation == nil {
		return h.Keep(errNowhere(call))
	}
	w := p.allocation.window
	if !w.Remote(p.rank) {
		return h.Keep(fault.In(call, w.Do(op, scale, data, p.rank, p.offset)))
	}
	return fault.In(call, w.Start(h, op, win.Origin[T]{Data: data, Scale: scale}, win.Target{Rank: p.rank, Offset: p.offset}))
}

// NbPutS begins a [Ptr.PutS] (ARMCI_NbPutS).
func (p Ptr[T]) NbPutS(h *Handle, src strided.Block[T], strides []int) error {
	return fault.In("armci.NbPutS", p.StartS(h, win.Put, 0, src.Data, src.Shape, src.Strides, strides))
}

// NbGetS begins a [Ptr.GetS] (ARMCI_NbGetS).
func (p Ptr[T]) NbGetS(h *Handle, dst strided.Block[T], strides []int) error {
	return fault.In("armci.NbGetS", p.StartS(h, win.Get, 0, dst.Data, dst.Shape, dst.Strides, strides))
}

// NbAccS begins a [Ptr.AccS] (ARMCI_NbAccS).
func (p Ptr[T]) NbAccS(h *Handle, scale T, src strided.Block[T], strides []int) error {
	return fault.In("armci.NbAccS", p.StartS(h, win.ScaledSum, scale, src.Data, src.Shape, src.Strides, strides))
}

// NbPutV begins a [PutV] (ARMCI_NbPutV).
func NbPutV[T Number](h *Handle, vectors ...Vector[T]) error {
	return fault.In("armci.NbPutV", startV(h, win.Put, 0, vectors))
}

// NbGetV begins a [GetV] (ARMCI_NbGetV).
func NbGetV[T Number](h *Handle, vectors ...Vector[T]) error {
	return fault.In("armci.NbGetV", startV(h, win.Get, 0, vectors))
}

// NbAccV begins an [AccV] (ARMCI_NbAccV).
func NbAccV[T Number](h *Handle, scale T, vectors ...Vector[T]) error {
	return fault.In("armci.NbAccV", startV(h, win.ScaledSum, scale, vectors))
}

func startV[T Number](h *Handle, op win.Op, scale T, vectors []Vector[T]) error {
	err := h.Keep(checkV(op, vectors))
	for i := 0; i < len(vectors) && err == nil; i++ {
		t := vectors[i].transfer(op, scale)
		err = t.Start(h, vectors[i].Segments)
	}
	return err
}
