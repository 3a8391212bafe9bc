package ga

import "slices"

// place says where the elements of a box lie in a slice.
type place struct {
	offset  int
	strides [MaxDims]int
}

// tile is a box within one of the caller's blocks of the guide.
type tile struct {
	lo, shape [MaxDims]int
	own       place // in the guide's storage
}

// view is an operand's elements for a tile, with strides along the guide's axes.
type view[T Number] struct {
	data []T
	place
}

// need is what a visitor must know of where its elements are. The less, the longer runs can be.
type need uint8

const (
	anyOrder need = iota // nothing
	boxed                // the tile's box
	numbered             // their numbers in row-major order
)

// piece is what a sweep shows its visitor: a tile, and the operands' matching elements.
type piece[T Number] struct {
	tile
	extent   []int // the guide's shape
	operands []operand[T]
	views    []view[T]
	need     need

	// The current run.
	in     [][]T // each operand's elements
	number int   // of its first element in the guide
}

func (p *piece[T]) prepare(extent []int, operands []operand[T], need need) {
	n := len(operands)
	p.extent, p.need, p.operands = extent, need, append(p.operands[:0], operands...)
	p.views, p.in = slices.Grow(p.views[:0], n)[:n], slices.Grow(p.in[:0], n)[:n]
}

// forget lets go of the arrays.
func (p *piece[T]) forget() {
	clear(p.operands)
	clear(p.views)
	clear(p.in)
}

// runs yields, in row-major order, the start in the guide's storage and the length of each stretch
// that is contiguous in all of the arrays. It uses up the piece.
func (p *piece[T]) runs(yield func(at, n int) bool) {
	numbers := place{}
	for axis, stride := len(p.extent)-1, 1; axis >= 0; axis-- {
		numbers.offset, numbers.strides[axis], stride = numbers.offset+p.lo[axis]*stride, stride, stride*p.extent[axis]
	}
	outer, n := len(p.extent), 1
	for ; outer > 0 && p.continues(outer-1, n, &numbers); outer-- {
		n *= p.shape[outer-1]
	}
	var index [MaxDims]int
	for axis := 0; axis >= 0; {
		for i := range p.views {
			p.in[i] = p.views[i].data[p.views[i].offset:][:n:n]
		}
		if p.number = numbers.offset; !yield(p.own.offset, n) {
			return
		}
		for axis = outer - 1; axis >= 0; axis-- {
			step := 1
			if index[axis]++; index[axis] == p.shape[axis] {
				step, index[axis] = 1-p.shape[axis], 0
			}
			p.own.offset += step * p.own.strides[axis]
			numbers.offset += step * numbers.strides[axis]
			for i := range p.views {
				p.views[i].offset += step * p.views[i].strides[axis]
			}
			if step == 1 {
				break
			}
		}
	}
}

// continues reports whether a step along an axis leads to the end of a run of n elements.
func (p *piece[T]) continues(axis, n int, numbers *place) bool {
	if p.shape[axis] == 1 {
		return true
	}
	for i := range p.views {
		if p.views[i].strides[axis] != n {
			return false
		}
	}
	return p.own.strides[axis] == n && (p.need != numbered || numbers.strides[axis] == n)
}
