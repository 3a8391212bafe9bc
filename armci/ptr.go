package armci

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/win"
)

// Ptr is the address of an element of an allocation on some rank. Any value may be formed; it is
// checked when it is used.
type Ptr[T Number] struct {
	allocation   *Allocation[T]
	rank, offset int
}

// Add returns the address n elements further on.
func (p Ptr[T]) Add(n int) Ptr[T] { return Ptr[T]{p.allocation, p.rank, p.offset + n} }

// Rank returns the rank that p points into.
func (p Ptr[T]) Rank() int { return p.rank }

// Offset returns how many elements precede p on that rank.
func (p Ptr[T]) Offset() int { return p.offset }

func errNowhere(call string) error {
	return fault.In(call, fault.Freed.Errorf("the address is in no allocation"))
}

// Put copies src to the elements from p on (ARMCI_Put).
func (p Ptr[T]) Put(src []T) error {
	if p.allocation == nil {
		return errNowhere("armci.Put")
	}
	return fault.In("armci.Put", p.allocation.window.Put(src, p.rank, p.offset))
}

// Get fills dst from the elements from p on (ARMCI_Get).
func (p Ptr[T]) Get(dst []T) error {
	if p.allocation == nil {
		return errNowhere("armci.Get")
	}
	return fault.In("armci.Get", p.allocation.window.Get(dst, p.rank, p.offset))
}

// Acc adds scale*src to the elements from p on (ARMCI_Acc).
func (p Ptr[T]) Acc(scale T, src []T) error {
	if p.allocation == nil {
		return errNowhere("armci.Acc")
	}
	return fault.In("armci.Acc", p.allocation.window.AddScaled(scale, src, p.rank, p.offset))
}

// FetchAdd adds to the element at p and returns what was there (ARMCI_Rmw with
// ARMCI_FETCH_AND_ADD).
func (p Ptr[T]) FetchAdd(value T) (old T, err error) {
	if p.allocation == nil {
		return 0, errNowhere("armci.FetchAdd")
	}
	old, err = p.allocation.window.FetchAdd(value, p.rank, p.offset)
	return old, fault.In("armci.FetchAdd", err)
}

// Swap stores to the element at p and returns what was there (ARMCI_Rmw with ARMCI_SWAP).
func (p Ptr[T]) Swap(value T) (old T, err error) {
	if p.allocation == nil {
		return 0, errNowhere("armci.Swap")
	}
	old, err = p.allocation.window.FetchAndOp(win.Replace, value, p.rank, p.offset)
	return old, fault.In("armci.Swap", err)
}

// CompareAndSwap stores replacement at p if the element there has the same bits as expected, and
// returns what was there.
func (p Ptr[T]) CompareAndSwap(expected, replacement T) (old T, err error) {
	if p.allocation == nil {
		return 0, errNowhere("armci.CompareAndSwap")
	}
	old, err = p.allocation.window.CompareAndSwap(expected, replacement, p.rank, p.offset)
	return old, fault.In("armci.CompareAndSwap", err)
}
