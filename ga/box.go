package ga

import "github.com/go-pgas/pgas/internal/fault"

// MaxDims is the most dimensions that an array can have.
const MaxDims = 7

// Box is the elements whose index on each axis is at least Lo and less than Hi.
type Box struct{ Lo, Hi []int }

// Len returns the number of elements.
func (b Box) Len() int {
	n := 1
	for axis := range b.Lo {
		n *= max(b.Hi[axis]-b.Lo[axis], 0)
	}
	return n
}

// Shape returns the box's length on each axis.
func (b Box) Shape() []int {
	shape := make([]int, len(b.Lo))
	for axis := range shape {
		shape[axis] = b.Hi[axis] - b.Lo[axis]
	}
	return shape
}

func (b Box) String() string { return fault.Ints(b.Lo) + " to " + fault.Ints(b.Hi) }
