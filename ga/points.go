package ga

import (
	"slices"
	"sync"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/win"
)

// ReadInc adds to one element and returns what was there, atomically (NGA_Read_inc).
func (a *Array[T]) ReadInc(index []int, add T) (T, error) {
	rank, offset, ok := a.dist.element(index, a.origin, a.shape)
	if !ok {
		return 0, a.failed("ReadInc", a.badIndex(index))
	}
	old, err := a.memory.Window().FetchAdd(add, rank, offset)
	if err != nil {
		return 0, a.failed("ReadInc", err)
	}
	return old, nil
}

// Gather reads single elements (NGA_Gather_flat). Indices holds the index of each value, one after
// another, so it is as many times longer than values as the array has dimensions.
func (a *Array[T]) Gather(indices []int, values []T) error {
	return a.failed("Gather", a.doPoints(win.Get, 0, indices, values))
}

// Scatter writes single elements, in the manner of [Array.Gather] (NGA_Scatter_flat). Of several
// values for one element, the last stays.
func (a *Array[T]) Scatter(indices []int, values []T) error {
	return a.failed("Scatter", a.doPoints(win.Put, 0, indices, values))
}

// ScatterAcc adds scale times each value to its element, atomically (NGA_Scatter_acc_flat).
func (a *Array[T]) ScatterAcc(indices []int, scale T, values []T) error {
	return a.failed("ScatterAcc", a.doPoints(win.ScaledSum, scale, indices, values))
}

var pointLists = sync.Pool{New: func() any { return new([]win.Point) }}

func (a *Array[T]) doPoints(op win.Op, scale T, indices []int, values []T) error {
	dims := len(a.shape)
	if err := a.usable(); err != nil {
		return err
	}
	if len(indices) != dims*len(values) {
		return fault.Argument.Errorf("%d indices for %d values in %d dimensions", len(indices), len(values), dims)
	}
	list := pointLists.Get().(*[]win.Point)
	defer pointLists.Put(list)
	*list = slices.Grow((*list)[:0], len(values))[:len(values)]
	if bad := a.locate(*list, indices); bad >= 0 {
		return a.badIndex(indices[bad*dims:][:dims])
	}
	return a.memory.DoPoints(op, scale, values, *list)
}

func (a *Array[T]) badIndex(index []int) error {
	if err := a.usable(); err != nil {
		return err
	}
	class := fault.Range
	if len(index) != len(a.shape) {
		class = fault.Argument
	}
	return class.Errorf("index %s in shape %s", fault.Ints(index), fault.Ints(a.shape))
}
