package ga

import "github.com/go-pgas/pgas/win"

// walk visits the pieces of a box, one for each block that it meets, in row-major order. It is the
// one place where boxes become addresses.
type walk struct {
	dist *distribution
	// The box, in the distribution's own indices, and the spans of the current piece.
	lo, hi, first, at [MaxDims]int

	// The current piece.
	rank, offset int          // where it starts
	corner       [MaxDims]int // its first element, counted from the box's
	shape        [MaxDims]int
	strides      [MaxDims]int // in the owner's storage
}

// begin goes to the first piece of the box in lo and hi, which is not empty.
func (w *walk) begin(d *distribution) {
	w.dist = d
	for axis := range d.axes {
		w.first[axis] = d.axes[axis].find(w.lo[axis])
		w.at[axis] = w.first[axis]
	}
	w.measure()
}

// next goes to the next piece, and reports whether there is one.
func (w *walk) next() bool {
	for axis := len(w.dist.axes) - 1; axis >= 0; axis-- {
		if w.dist.axes[axis].spans[w.at[axis]].hi < w.hi[axis] {
			w.at[axis]++
			w.measure()
			return true
		}
		w.at[axis] = w.first[axis]
	}
	return false
}

// last reports whether next would return false.
func (w *walk) last() bool {
	for axis := range w.dist.axes {
		if w.dist.axes[axis].spans[w.at[axis]].hi < w.hi[axis] {
			return false
		}
	}
	return true
}

// length returns the number of elements in the current piece.
func (w *walk) length() int {
	n := 1
	for _, length := range w.shape[:len(w.dist.axes)] {
		n *= length
	}
	return n
}

func (w *walk) measure() {
	block, blocks, offset, stride := 0, 1, 0, 1
	for axis := len(w.dist.axes) - 1; axis >= 0; axis-- {
		spans := w.dist.axes[axis].spans
		s := &spans[w.at[axis]]
		lo := max(s.lo, w.lo[axis])
		w.corner[axis], w.shape[axis], w.strides[axis] = lo-w.lo[axis], min(s.hi, w.hi[axis])-lo, stride
		block, blocks = block+w.at[axis]*blocks, blocks*len(spans)
		offset, stride = offset+(lo+s.shift)*stride, stride*s.pitch
	}
	home := w.dist.homes[block]
	w.rank, w.offset = home.rank, home.base+offset
}

// within returns where the current piece starts in a buffer that holds the box with these strides.
func (w *walk) within(strides []int) (offset int) {
	for axis, stride := range strides {
		offset += w.corner[axis] * stride
	}
	return offset
}

// element is the walk of a box of one element. It reports whether the index is in the array.
func (d *distribution) element(index, origin, shape []int) (rank, offset int, ok bool) {
	if len(index) != len(shape) || len(index) == 0 {
		return 0, 0, false
	}
	var p win.Point
	for axis, i := range index {
		if uint(i) >= uint(shape[axis]) {
			return 0, 0, false
		}
		a := &d.axes[axis]
		i += origin[axis]
		number := a.guess(i)
		if i < a.spans[number].lo || i >= a.spans[number].hi {
			number = a.search(i)
		}
		p = a.enter(p, number, i)
	}
	return d.homes[p.Rank].rank, d.homes[p.Rank].base + p.Offset, true
}
