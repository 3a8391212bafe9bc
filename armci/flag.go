package armci

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// PutFlag is [Ptr.Put], and then stores value at flag and wakes [Ptr.WaitFor] there
// (ARMCI_Put_flag). Whoever sees the flag sees the data. The flag may be on any rank, in any
// allocation.
func (p Ptr[T]) PutFlag(src []T, flag Ptr[int32], value int32) error {
	return fault.In("armci.PutFlag", p.putAndFlag(&strided.Block[T]{Data: src, Shape: []int{len(src)}}, nil, flag, value))
}

// PutSFlag is [Ptr.PutS] with a flag, in the manner of [Ptr.PutFlag] (ARMCI_PutS_flag).
func (p Ptr[T]) PutSFlag(src strided.Block[T], strides []int, flag Ptr[int32], value int32) error {
	return fault.In("armci.PutSFlag", p.putAndFlag(&src, strides, flag, value))
}

func (p Ptr[T]) putAndFlag(src *strided.Block[T], strides []int, flag Ptr[int32], value int32) error {
	if flag.allocation == nil {
		return errNowhere("the flag")
	}
	w, word := flag.allocation.window, []int32{value}
	if err := w.Check(win.Replace, win.Origin[int32]{Data: word}, win.Target{Rank: flag.rank, Offset: flag.offset}); err != nil {
		return fault.In("the flag", err)
	}
	if err := p.DoS(win.Put, 0, src, strides); err != nil {
		return err
	}
	// Writes to one rank keep their order, so only a flag elsewhere needs a round trip.
	if rt := p.allocation.rt; flag.rank != p.rank || w.Comm() != rt.comm {
		if err := rt.Fence(p.rank); err != nil {
			return err
		}
	}
	if err := w.Accumulate(win.Replace, word, flag.rank, flag.offset); err != nil {
		return err
	}
	return w.Wake(flag.rank)
}

// WaitFor returns when the caller's own element at p has a value, which [Ptr.PutFlag] stores. It
// spins briefly and then sleeps, and fails as [win.Window.WaitUntil] does.
func (p Ptr[T]) WaitFor(value T) error {
	const call = "armci.WaitFor"
	if p.allocation == nil {
		return errNowhere(call)
	}
	if me := p.allocation.rt.Rank(); p.rank != me {
		return fault.In(call, fault.Rank.Errorf("rank %d can wait only for its own memory, not that of rank %d", me, p.rank))
	}
	_, err := p.allocation.window.WaitUntil(p.offset, func(current T) bool { return current == value })
	return fault.In(call, err)
}
