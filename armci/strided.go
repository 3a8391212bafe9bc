package armci

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// PutS copies src to the block of the same shape that starts at p and has the given strides, one
// for each axis (ARMCI_PutS). Nil strides mean that the block is packed.
func (p Ptr[T]) PutS(src strided.Block[T], strides []int) error {
	if n := strided.Contiguous(src.Shape, src.Strides, strides); uint(n) <= uint(len(src.Data)) && p.allocation != nil {
		return fault.In("armci.PutS", p.allocation.window.Put(src.Data[:n], p.rank, p.offset))
	}
	return fault.In("armci.PutS", p.DoS(win.Put, 0, &src, strides))
}

// GetS fills dst from a block, in the manner of [Ptr.PutS] (ARMCI_GetS).
func (p Ptr[T]) GetS(dst strided.Block[T], strides []int) error {
	if n := strided.Contiguous(dst.Shape, dst.Strides, strides); uint(n) <= uint(len(dst.Data)) && p.allocation != nil {
		return fault.In("armci.GetS", p.allocation.window.Get(dst.Data[:n], p.rank, p.offset))
	}
	return fault.In("armci.GetS", p.DoS(win.Get, 0, &dst, strides))
}

// AccS adds scale*src to a block, in the manner of [Ptr.PutS] (ARMCI_AccS).
func (p Ptr[T]) AccS(scale T, src strided.Block[T], strides []int) error {
	if n := strided.Contiguous(src.Shape, src.Strides, strides); uint(n) <= uint(len(src.Data)) && p.allocation != nil {
		return fault.In("armci.AccS", p.allocation.window.AddScaled(scale, src.Data[:n], p.rank, p.offset))
	}
	return fault.In("armci.AccS", p.DoS(win.ScaledSum, scale, &src, strides))
}

// DoS is the strided transfer for any operation, by ARMCI_STRIDED_METHOD.
func (p Ptr[T]) DoS(op win.Op, scale T, local *strided.Block[T], strides []int) error {
	a := p.allocation
	if a == nil {
		return errNowhere("armci.DoS")
	}
	var t strided.Transfer[T] // set by field, since a copy of a literal would stall on its narrow stores
	t.Config, t.Window, t.Op, t.Scale, t.Rank, t.Offset = &a.rt.methods, a.window, op, scale, p.rank, p.offset
	return t.Do(local, strides)
}

// StartS begins a [Ptr.DoS] as a part of r, in the manner of [win.Window.Start].
func (p Ptr[T]) StartS(r *win.Request, op win.Op, scale T, data []T, shape, localStrides, strides []int) error {
	a := p.allocation
	if a == nil {
		return r.Keep(errNowhere("armci.StartS"))
	}
	t := strided.Transfer[T]{Config: &a.rt.methods, Window: a.window, Op: op, Scale: scale, Rank: p.rank, Offset: p.offset}
	return t.Start(r, data, shape, localStrides, strides)
}
