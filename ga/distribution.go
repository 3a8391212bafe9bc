package ga

import (
	"math"
	"sort"
)

// distribution says where each element of an array lives. It is plain data, so that a layout is
// only a way of filling it in, and the code that walks it is the same for all.
//
// Each axis is cut into spans, and one span from each axis makes a block. A block has a home on
// one rank, where it lies within a row-major piece of storage: the block alone, or the block with
// ghosts around it, or all of that rank's blocks together. The element at index (i, j) is at
//
//	home.base + (i+rows.shift)*columns.pitch + (j+columns.shift)
//
// and likewise in more dimensions.
type distribution struct {
	axes  []axis
	homes []home // by block, in row-major order
	mine  []int  // the caller's blocks
	local int    // elements of storage on the calling rank

	mirrored bool // the homes are those of the caller's host
	replica  bool // and that is not rank 0's
	halo     *halo

	// room saves a small distribution from allocating.
	room struct {
		axes  [2]axis
		spans [4]span
		homes [4]home
		mine  [1]int
	}
}

type axis struct {
	spans      []span // in order, none empty
	reciprocal uint64 // 2^64 divided by the mean length of a span
}

// span is the indices [lo, hi) of one axis.
type span struct {
	lo, hi int
	shift  int // from an index to its position in the storage
	pitch  int // the storage's length on this axis
}

type home struct{ rank, base int }

func newAxis(spans []span) axis {
	if len(spans) == 0 {
		return axis{}
	}
	return axis{spans, math.MaxUint64 / uint64(spans[len(spans)-1].hi) * uint64(len(spans))}
}

// find returns the number of the span that holds index i. It guesses without dividing, and is
// right at once nearly always if the spans are about equal.
func (a *axis) find(i int) int {
	guess := a.guess(i)
	if s := &a.spans[guess]; s.lo <= i && i < s.hi {
		return guess
	}
	return a.search(i)
}

func (a *axis) search(i int) int {
	return sort.Search(len(a.spans), func(n int) bool { return i < a.spans[n].hi })
}

// spansOf returns the spans that make a block.
func (d *distribution) spansOf(block int) (spans [MaxDims]span) {
	for axis := len(d.axes) - 1; axis >= 0; axis-- {
		all := d.axes[axis].spans
		spans[axis], block = all[block%len(all)], block/len(all)
	}
	return spans
}

// eachBlock calls visit with every block in order, and the number of its span on each axis.
func (d *distribution) eachBlock(visit func(block int, at *[MaxDims]int)) {
	var at [MaxDims]int
	for block := range d.homes {
		visit(block, &at)
		for axis := len(d.axes) - 1; axis >= 0; axis-- {
			if at[axis]++; at[axis] < len(d.axes[axis].spans) {
				break
			}
			at[axis] = 0
		}
	}
}
