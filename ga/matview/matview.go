// Package matview views the local blocks of distributed arrays as gonum matrices and vectors, and
// gonum's as blocks, without copying. A view of lent data must not outlive the loan.
//
// It is apart from package ga so that programs without gonum need not link it.
package matview

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/cblas128"
	"gonum.org/v1/gonum/mat"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/strided"
)

// Dense views a two-dimensional block with contiguous rows as a matrix.
func Dense(b strided.Block[float64]) (*mat.Dense, error) {
	stride, err := rowStride(b, 2)
	if err != nil {
		return nil, fault.In("matview.Dense", err)
	}
	m := new(mat.Dense)
	m.SetRawMatrix(blas64.General{Rows: b.Shape[0], Cols: b.Shape[1], Stride: stride, Data: b.Data})
	return m, nil
}

// CDense is [Dense] for complex numbers.
func CDense(b strided.Block[complex128]) (*mat.CDense, error) {
	stride, err := rowStride(b, 2)
	if err != nil {
		return nil, fault.In("matview.CDense", err)
	}
	m := new(mat.CDense)
	m.SetRawCMatrix(cblas128.General{Rows: b.Shape[0], Cols: b.Shape[1], Stride: stride, Data: b.Data})
	return m, nil
}

// VecDense views a one-dimensional block as a vector.
func VecDense(b strided.Block[float64]) (*mat.VecDense, error) {
	stride, err := rowStride(b, 1)
	if err != nil {
		return nil, fault.In("matview.VecDense", err)
	}
	v := new(mat.VecDense)
	v.SetRawVector(blas64.Vector{N: b.Shape[0], Inc: stride, Data: b.Data})
	return v, nil
}

// Block views a matrix, or a slice of one, as a block for [ga.Array.GetBlock] and its kin.
func Block(m *mat.Dense) strided.Block[float64] {
	raw := m.RawMatrix()
	return strided.Matrix(raw.Data, raw.Rows, raw.Cols, raw.Stride)
}

// rowStride returns the stride of a block's first axis, or why gonum cannot describe the block.
func rowStride[T ga.Number](b strided.Block[T], dims int) (int, error) {
	if err := b.Check(); err != nil {
		return 0, err
	}
	if len(b.Shape) != dims || b.Len() == 0 {
		return 0, fault.Argument.Errorf("shape %s: the view needs %d axes, none empty", fault.Ints(b.Shape), dims)
	}
	row := b.Len() / b.Shape[0]
	switch {
	case b.Strides == nil:
		return row, nil
	case row > 1 && b.Strides[1] != 1 || b.Shape[0] > 1 && b.Strides[0] < row:
		return 0, fault.Argument.Errorf("strides %s for shape %s: rows must be contiguous and apart", fault.Ints(b.Strides), fault.Ints(b.Shape))
	}
	return max(b.Strides[0], row), nil
}
