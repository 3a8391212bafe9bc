package ga

import (
	"math/bits"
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

// locate finds the place of each index. It returns the number of one that is outside the array,
// or -1. It goes an axis at a time, since a loop over one axis has all that it needs in registers.
func (a *Array[T]) locate(points []win.Point, indices []int) (bad int) {
	const batch = 512 // points that stay in the first-level cache from one axis to the next
	dims := len(a.shape)
	for done := 0; done < len(points); done += batch {
		some := points[done:min(done+batch, len(points))]
		clear(some)
		for axis := range dims {
			if n := a.dist.axes[axis].advance(some, indices[done*dims+axis:], dims, a.origin[axis], a.shape[axis]); n < len(some) {
				return done + n
			}
		}
		homes := a.dist.homes
		for n, p := range some {
			some[n] = win.Point{Rank: homes[p.Rank].rank, Offset: homes[p.Rank].base + p.Offset}
		}
	}
	return -1
}

// advance takes every step-th index into account in points, whose Rank holds the block so far. It
// returns how many indices were less than length.
func (a *axis) advance(points []win.Point, indices []int, step, origin, length int) int {
	spans := a.spans
	if len(spans) == 1 {
		pitch, shift := spans[0].pitch, spans[0].shift+origin
		for n := range points {
			i := indices[n*step]
			if uint(i) >= uint(length) {
				return n
			}
			points[n].Offset = points[n].Offset*pitch + i + shift
		}
		return len(points)
	}
	for n := 0; n < len(points); n++ {
		// Good guesses have a loop of their own, free of calls.
		for ; n < len(points); n++ {
			i := indices[n*step]
			if uint(i) >= uint(length) {
				return n
			}
			i += origin
			number := a.guess(i)
			if i < spans[number].lo || i >= spans[number].hi {
				break
			}
			points[n] = a.enter(points[n], number, i)
		}
		if n < len(points) {
			i := indices[n*step] + origin
			points[n] = a.enter(points[n], a.search(i), i)
		}
	}
	return len(points)
}

// enter takes index i, which is in the span with a number, into account in p.
func (a *axis) enter(p win.Point, number, i int) win.Point {
	s := &a.spans[number]
	return win.Point{Rank: p.Rank*len(a.spans) + number, Offset: p.Offset*s.pitch + i + s.shift}
}

// guess returns the number of the span that would hold index i if all were equally long.
func (a *axis) guess(i int) int {
	number, _ := bits.Mul64(uint64(i)+1, a.reciprocal)
	return int(number)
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
