package ga

import (
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/win"
)

// GetPeriodic is [Array.Get] of a box whose indices wrap around on every axis, so that -1 is the last
// (NGA_Periodic_get). The box may be longer than the array.
func (a *Array[T]) GetPeriodic(box Box, buf []T) error {
	return a.transferPeriodic("GetPeriodic", win.Get, 0, &box, buf)
}

// PutPeriodic is [Array.Put] in the manner of [Array.GetPeriodic] (NGA_Periodic_put). Of several
// values for one element, the last stays.
func (a *Array[T]) PutPeriodic(box Box, buf []T) error {
	return a.transferPeriodic("PutPeriodic", win.Put, 0, &box, buf)
}

// AccPeriodic is [Array.Acc] in the manner of [Array.GetPeriodic] (NGA_Periodic_acc).
func (a *Array[T]) AccPeriodic(box Box, scale T, buf []T) error {
	return a.transferPeriodic("AccPeriodic", win.ScaledSum, scale, &box, buf)
}

// transferPeriodic cuts a box where it wraps, and transfers the parts in row-major order.
func (a *Array[T]) transferPeriodic(call string, op win.Op, scale T, box *Box, data []T) error {
	var packed, at, lo, hi [MaxDims]int
	if n, err := a.measurePeriodic(box, &packed, len(data)); err != nil || n == 0 {
		return a.failed(call, err)
	}
	dims := copy(at[:], box.Lo)
	for {
		offset := 0
		for axis, length := range a.shape {
			lo[axis] = wrap(at[axis], length)
			hi[axis] = min(lo[axis]+(box.Hi[axis]-at[axis]), length)
			offset += (at[axis] - box.Lo[axis]) * packed[axis]
		}
		if err := a.transfer(call, op, scale, &Box{lo[:dims], hi[:dims]}, data[offset:], packed[:dims]); err != nil {
			return err
		}
		for axis := dims - 1; ; axis-- {
			if axis < 0 {
				return nil
			}
			if at[axis] += hi[axis] - lo[axis]; at[axis] < box.Hi[axis] {
				break
			}
			at[axis] = box.Lo[axis]
		}
	}
}

// measurePeriodic checks a box, and returns its number of elements and their packed strides.
func (a *Array[T]) measurePeriodic(box *Box, packed *[MaxDims]int, room int) (n int, err error) {
	if a.usable() != nil || len(box.Lo) != len(a.shape) || len(box.Hi) != len(a.shape) {
		return 0, a.misfit(box)
	}
	n = 1
	for axis := len(a.shape) - 1; axis >= 0; axis-- {
		lo, hi := box.Lo[axis], box.Hi[axis]
		if packed[axis] = n; lo > hi {
			return 0, a.misfit(box)
		}
		var ok bool
		if n, ok = plan.Product(hi-lo, n); !ok || hi-lo < 0 {
			return 0, fault.Range.Errorf("box %s is past the limit of 2^60 elements", box.String())
		}
	}
	switch {
	case n > 0 && slices.Contains(a.shape, 0):
		return 0, a.misfit(box)
	case n > room:
		return 0, shortBuffer(box, n, room)
	}
	return n, nil
}
