package ga

import (
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/win"
)

// operand is an array whose elements are matched with those of another, the guide.
type operand[T Number] struct {
	array   *Array[T]
	follows axisMap
}

// axisMap gives, for each axis of an operand, the axis of the guide whose index it takes. The
// operand is repeated along the guide's other axes.
type axisMap [MaxDims]int8

// noAxis is followed by an axis of length 1 that the guide lacks.
const noAxis = -1

func sameAxes() axisMap    { return axisMap{0, 1, 2, 3, 4, 5, 6} }
func swappedAxes() axisMap { return axisMap{1, 0} }

// transposed reports whether the operand is a matrix whose axes are swapped. A vector that follows
// the guide's second axis has the same map.
func (o *operand[T]) transposed() bool { return len(o.array.shape) == 2 && o.follows == swappedAxes() }

// matchAxes pairs the axes of two shapes that differ at most by axes of length 1.
func matchAxes(guide, shape []int) (follows axisMap, ok bool) {
	if slices.Equal(guide, shape) {
		return sameAxes(), true
	}
	next := 0
	for axis, length := range shape {
		if follows[axis] = noAxis; length == 1 {
			continue
		}
		for next < len(guide) && guide[next] == 1 {
			next++
		}
		if next == len(guide) || guide[next] != length {
			return follows, false
		}
		follows[axis], next = int8(next), next+1
	}
	return follows, !slices.ContainsFunc(guide[next:], func(length int) bool { return length != 1 })
}

// matching adds an array of the guide's shape to an operation.
func matching[T Number](op *operation, guide *frame, a *Array[T]) operand[T] {
	f := frameOf(a)
	op.include(guide, &f)
	return operand[T]{a, op.match(guide, &f)}
}

func (op *operation) match(guide, other *frame) axisMap {
	follows, ok := matchAxes(guide.shape, other.shape)
	if !ok {
		op.fail(fault.Argument.Errorf("%s does not match %s", other.String(), guide.String()))
	}
	return follows
}

// collides reports whether writing an element of dst could change another's operand.
func (o *operand[T]) collides(dst *frame) bool {
	if dst.memory != any(o.array.memory) {
		return false
	}
	f := frameOf(o.array)
	return f.overlaps(dst) && (o.follows != sameAxes() || !slices.Equal(f.origin, dst.origin))
}

// separate runs work with copies in place of the operands that collide with dst.
func separate[T Number](op *operation, dst *frame, operands []operand[T], work func() error) error {
	for i := range operands {
		if o := &operands[i]; o.collides(dst) {
			return withCopy(op, operand[T]{o.array, sameAxes()}, func(copied *Array[T]) error {
				o.array = copied
				return separate(op, dst, operands[i+1:], work)
			})
		}
	}
	return work()
}

// begin starts a walk over the operand's part of a tile, and returns its number of elements.
func (o *operand[T]) begin(w *walk, t *tile) (n int) {
	n = 1
	for axis, origin := range o.array.origin {
		lo, length := 0, 1
		if from := o.follows[axis]; from != noAxis {
			lo, length = t.lo[from], t.shape[from]
		}
		w.lo[axis], w.hi[axis], n = origin+lo, origin+lo+length, n*length
	}
	w.begin(o.array.dist)
	return n
}

// inGuideOrder moves strides from the operand's axes to the guide's.
func (o *operand[T]) inGuideOrder(strides *[MaxDims]int) (moved [MaxDims]int) {
	for axis := range o.array.shape {
		if from := o.follows[axis]; from != noAxis {
			moved[from] = strides[axis]
		}
	}
	return moved
}

// inOwnOrder moves strides from the guide's axes to the operand's.
func (o *operand[T]) inOwnOrder(strides *[MaxDims]int) (moved [MaxDims]int) {
	for axis := range o.array.shape {
		if moved[axis] = 1; o.follows[axis] != noAxis {
			moved[axis] = strides[o.follows[axis]]
		}
	}
	return moved
}

// packedStrides returns the strides of a walk's box when it is packed.
func packedStrides(w *walk, dims int) (strides [MaxDims]int) {
	for axis, n := dims-1, 1; axis >= 0; axis-- {
		strides[axis], n = n, n*(w.hi[axis]-w.lo[axis])
	}
	return strides
}

// startWalk begins to get or put the box of a walk that has begun.
func startWalk[T Number](a *Array[T], r *win.Request, op win.Op, w *walk, data []T, strides *[MaxDims]int) error {
	for {
		if err := a.startPiece(r, w, op, 0, data, strides[:len(a.shape)]); err != nil || !w.next() {
			return err
		}
	}
}

// startRange begins to get or put the elements from number first on, in row-major order.
func startRange[T Number](a *Array[T], r *win.Request, op win.Op, first int, data []T) error {
	for dims := len(a.shape); len(data) > 0; {
		// The longest box that starts here takes some axes whole, and a part of the one before.
		index, axis, whole := indexOf(first, a.shape), dims-1, 1
		for ; axis > 0 && index[axis] == 0 && whole*a.shape[axis] <= len(data); axis-- {
			whole *= a.shape[axis]
		}
		count := min(a.shape[axis]-index[axis], len(data)/whole)
		var w walk
		for i, origin := range a.origin {
			if w.lo[i], w.hi[i] = origin+index[i], origin+index[i]+1; i > axis {
				w.hi[i] = origin + a.shape[i]
			}
		}
		w.hi[axis] = w.lo[axis] + count
		w.begin(a.dist)
		strides := packedStrides(&w, dims)
		if err := startWalk(a, r, op, &w, data, &strides); err != nil {
			return err
		}
		first, data = first+count*whole, data[count*whole:]
	}
	return nil
}

// indexOf returns the index of the element with a number in row-major order.
func indexOf(number int, shape []int) (index [MaxDims]int) {
	for axis := len(shape) - 1; axis >= 0; axis-- {
		index[axis], number = number%shape[axis], number/shape[axis]
	}
	return index
}
