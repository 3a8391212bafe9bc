package npy

import (
	"iter"
	"slices"

	"github.com/go-pgas/pgas/ga"
)

// slabs cuts a shape into boxes that follow each other in the order of a file. A slab is whole on
// the file's fastest axes, a part of the next, and one element thick on the others.
type slabs struct {
	shape   []int
	axes    []int // from the fastest in the file to the slowest
	lengths []int // of a slab
	count   int
}

// cutIntoSlabs makes slabs of at most so many elements, from a shape that is not empty.
func cutIntoSlabs(shape []int, fortranOrder bool, most int) slabs {
	s := slabs{shape: shape, lengths: make([]int, len(shape)), count: 1}
	for axis := range shape {
		s.axes = append(s.axes, axis)
	}
	if !fortranOrder {
		slices.Reverse(s.axes)
	}
	for _, axis := range s.axes {
		s.lengths[axis] = min(shape[axis], most)
		most, s.count = most/s.lengths[axis], s.count*s.along(axis)
	}
	return s
}

// along returns the number of slabs on an axis.
func (s *slabs) along(axis int) int { return (s.shape[axis]-1)/s.lengths[axis] + 1 }

func (s *slabs) box(number int) ga.Box {
	box := ga.Box{Lo: make([]int, len(s.shape)), Hi: make([]int, len(s.shape))}
	for _, axis := range s.axes {
		box.Lo[axis], number = number%s.along(axis)*s.lengths[axis], number/s.along(axis)
		box.Hi[axis] = min(box.Lo[axis]+s.lengths[axis], s.shape[axis])
	}
	return box
}

// packed returns the strides of a shape that is stored in the file's order.
func (s *slabs) packed(shape []int) []int {
	strides, stride := make([]int, len(shape)), 1
	for _, axis := range s.axes {
		strides[axis], stride = stride, stride*shape[axis]
	}
	return strides
}

// run is elements that are contiguous both in a packed slab and in the file.
type run struct{ inSlab, inFile, length int }

// runs yields the runs of a slab, given the file's shape and the array's corner in it, or nil.
func (s *slabs) runs(box ga.Box, fileShape, corner []int) iter.Seq[run] {
	shape, strides := box.Shape(), s.packed(fileShape)
	start := 0
	for axis, lo := range box.Lo {
		if start += lo * strides[axis]; corner != nil {
			start += corner[axis] * strides[axis]
		}
	}
	length, outer := 1, s.axes
	for len(outer) > 0 && strides[outer[0]] == length {
		length, outer = length*shape[outer[0]], outer[1:]
	}
	return func(yield func(run) bool) {
		for number := range box.Len() / length {
			r, rest := run{number * length, start, length}, number
			for _, axis := range outer {
				r.inFile, rest = r.inFile+rest%shape[axis]*strides[axis], rest/shape[axis]
			}
			if !yield(r) {
				return
			}
		}
	}
}
