// Package strided describes blocks of multi-dimensional arrays, and lowers transfers of them onto
// a window by one of ARMCI's methods.
//
// A transfer is first normalised: axes of length 1 are dropped, and axes that continue each other
// are folded. What is left is either contiguous, or one operation with a datatype on each side
// ([Direct]), or a vector transfer ([IOV]). Axes are never reordered, so where strides make
// elements overlap they act in row-major order under every method.
package strided

import (
	"iter"

	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Block is a row-major block of elements within a slice. The element at index (i, j, ...) is
// Data[i*Strides[0] + j*Strides[1] + ...]. An empty Shape means one element, and a nil one is
// an error.
type Block[T datatype.Element] struct {
	Data    []T
	Shape   []int
	Strides []int // in elements, one for each axis; nil means packed
}

// Matrix returns the block of rows x cols elements whose rows start stride elements apart.
func Matrix[T datatype.Element](data []T, rows, cols, stride int) Block[T] {
	return Block[T]{Data: data, Shape: []int{rows, cols}, Strides: []int{stride, 1}}
}

// Len returns the number of elements.
func (b Block[T]) Len() int {
	n := 1
	for _, length := range b.Shape {
		n *= length
	}
	return n
}

// Index returns where in Data the element at an index is.
func (b Block[T]) Index(index ...int) (offset int) {
	for axis, i := range index {
		if b.Strides == nil {
			offset = offset*b.Shape[axis] + i
		} else {
			offset += i * b.Strides[axis]
		}
	}
	return offset
}

// inlineAxes is how many axes a transfer may have before it allocates.
const inlineAxes = 8

// checkAxes returns an error unless there is a shape and, if there are strides, one for each.
func checkAxes(shape, strides []int) error {
	if shape == nil {
		return fault.Argument.Errorf("the block has no shape")
	}
	if strides != nil && len(strides) != len(shape) {
		return fault.Argument.Errorf("strides %s for shape %s: each axis needs one", fault.Ints(strides), fault.Ints(shape))
	}
	return nil
}

// layout returns the plan of a block, whose loops it keeps in room.
func layout[T datatype.Element](shape, strides []int, room []plan.Loop) plan.Plan {
	size := kernel.SizeOf[T]()
	if len(shape) > len(room) {
		room = make([]plan.Loop, len(shape))
	}
	packed := size
	for axis := len(shape) - 1; axis >= 0; axis-- {
		stride := packed
		if strides == nil {
			packed *= shape[axis] // if this overflows, so does the plan's size
		} else {
			stride = plan.Scale(strides[axis], size)
		}
		room[axis] = plan.Loop{Count: shape[axis], Stride: stride}
	}
	return plan.Regular(kernel.KindOf[T](), 0, size, room[:len(shape)])
}

// Copy copies the elements of src to dst in row-major order. The two have equally many, in
// whatever shapes, and do not overlap (armci_write_strided, armci_read_strided).
func Copy[T datatype.Element](dst, src Block[T]) error {
	var dstRoom, srcRoom [inlineAxes]plan.Loop
	to, err := dst.checkedLayout(dstRoom[:])
	if err != nil {
		return fault.In("strided.Copy", err)
	}
	from, err := src.checkedLayout(srcRoom[:])
	if err != nil {
		return fault.In("strided.Copy", err)
	}
	if to.Size() != from.Size() {
		return fault.In("strided.Copy", fault.Argument.Errorf("shape %s to shape %s", fault.Ints(src.Shape), fault.Ints(dst.Shape)))
	}
	for there, here := to.Walk(0), from.Walk(0); there.Left() > 0; {
		kernel.CopyRows(kernel.Bytes(dst.Data), kernel.Bytes(src.Data), plan.Match(&there, &here))
	}
	return nil
}

// Check returns an error unless all of the block's elements are within Data.
func (b Block[T]) Check() error {
	var room [inlineAxes]plan.Loop
	_, err := b.checkedLayout(room[:])
	return err
}

func (b *Block[T]) checkedLayout(room []plan.Loop) (plan.Plan, error) {
	if err := checkAxes(b.Shape, b.Strides); err != nil {
		return plan.Plan{}, err
	}
	p := layout[T](b.Shape, b.Strides, room)
	return p, p.Suits(kernel.KindOf[T](), len(b.Data)*kernel.SizeOf[T]())
}

// Rows yields the block's elements in row-major order, in the longest contiguous slices that its
// strides allow. It yields nothing if the block fails [Block.Check].
func (b Block[T]) Rows() iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		var room [inlineAxes]plan.Loop
		p, err := b.checkedLayout(room[:])
		if err != nil {
			return
		}
		size := kernel.SizeOf[T]()
		for at := p.Walk(0); at.Left() > 0; {
			rows := at.Take(at.Left())
			for i := range rows.Count {
				if !yield(b.Data[(rows.Offset+i*rows.Stride)/size:][: rows.Bytes/size : rows.Bytes/size]) {
					return
				}
			}
		}
	}
}
