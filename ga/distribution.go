package ga

import (
	"math"
	"math/bits"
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
	guess, _ := bits.Mul64(uint64(i)+1, a.reciprocal)
	if s := &a.spans[guess]; s.lo <= i && i < s.hi {
		return int(guess)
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

// regular cuts each axis into grid[axis] nearly equal spans, and gives block n to rank n.
func regular(shape, grid []int, me int) *distribution {
	d := &distribution{axes: make([]axis, len(shape))}
	blocks := 1
	for axis, length := range shape {
		spans := make([]span, min(grid[axis], length))
		for n, lo := 0, 0; n < len(spans); n++ {
			size := (length - lo) / (len(spans) - n)
			spans[n], lo = span{lo: lo, hi: lo + size, shift: -lo, pitch: size}, lo+size
		}
		d.axes[axis], blocks = newAxis(spans), blocks*len(spans)
	}
	d.homes = make([]home, blocks)
	for block := range d.homes {
		d.homes[block].rank = block
	}
	if me < blocks {
		spans := d.spansOf(me)
		d.mine, d.local = []int{me}, 1
		for _, s := range spans[:len(shape)] {
			d.local *= s.pitch
		}
	}
	return d
}
