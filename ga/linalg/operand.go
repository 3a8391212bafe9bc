package linalg

import (
	"errors"

	"gonum.org/v1/gonum/blas"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/kernel/gemm"
	"github.com/go-pgas/pgas/strided"
)

// operand is a distributed matrix, with one block of it that the caller can use in place. Rows and
// columns are those of op(matrix).
type operand[T Float] struct {
	array            *ga.Array[T]
	axes             int // 1 for a vector, which is one column
	trans            blas.Transpose
	ownRows, ownCols span
	own              matrix[T] // as stored
}

func operandOf[T Float](a *ga.Array[T], trans blas.Transpose) operand[T] {
	return operand[T]{array: a, axes: len(a.Shape()), trans: trans}
}

var errOneBlock = errors.New("one block is enough")

// borrow calls use once, while the caller's first block, if it has any, is on loan.
func (x *operand[T]) borrow(use func() error) (err error) {
	lending := x.array.Access(func(box ga.Box, data strided.Block[T]) error {
		rows, cols := spansOf(box)
		x.ownRows, x.ownCols = oriented(x.trans, rows, cols)
		x.own = matrixOf(data)
		err = use()
		return errOneBlock
	})
	switch {
	case lending == nil:
		return use()
	case errors.Is(lending, errOneBlock):
		return err
	}
	return lending
}

func (x *operand[T]) owns(rows, cols span) bool {
	return x.ownRows.holds(rows) && x.ownCols.holds(cols)
}

// inPlace returns a part that the caller owns, as it is stored.
func (x *operand[T]) inPlace(rows, cols span) matrix[T] {
	return x.own.sub(oriented(x.trans, rows.from(x.ownRows.lo), cols.from(x.ownCols.lo)))
}

// fetch returns a part as it is stored: in place if the caller owns it, and otherwise in buf, once
// gets has been waited for.
func (x *operand[T]) fetch(gets *armci.Handle, buf *gemm.Buffer, rows, cols span) (matrix[T], error) {
	if x.owns(rows, cols) {
		return x.inPlace(rows, cols), nil
	}
	rows, cols = oriented(x.trans, rows, cols)
	part := scratch[T](buf, rows.len(), cols.len())
	return part, x.array.NbGet(gets, boxIn(x.axes, rows, cols), part.data)
}
