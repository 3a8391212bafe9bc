package linalg

import "gonum.org/v1/gonum/blas"

// triangle says which half of a square matrix is meant, and how it is read.
type triangle struct {
	lower bool // as stored
	unit  bool // the diagonal is taken to be all ones
	trans blas.Transpose
}

// forward reports whether substitution starts at the first row.
func (t triangle) forward() bool { return t.lower == (t.trans == NoTrans) }

// solve sets b = inv(op(a))*b. It halves a down to single elements, so that all of the work but
// the divisions is in products.
func (gemm multiplier[T]) solve(t triangle, a, b matrix[T]) {
	if a.rows == 1 {
		switch {
		case t.unit:
		case t.trans == ConjTrans:
			divide(b.row(0), conj(a.data[0]))
		default:
			divide(b.row(0), a.data[0])
		}
		return
	}
	first, second := span{0, a.rows / 2}, span{a.rows / 2, a.rows}
	if !t.forward() {
		first, second = second, first
	}
	known, rest := b.band(first), b.band(second)
	gemm.solve(t, a.sub(first, first), known)
	gemm.apply(t.trans, NoTrans, -1, a.sub(oriented(t.trans, second, first)), known, 1, rest)
	gemm.solve(t, a.sub(second, second), rest)
}
