package ga

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
)

// Symmetrize sets a square matrix to the mean of itself and its transpose, with no conjugate
// (GA_Symmetrize). It is collective.
func Symmetrize[T Inexact](a *Array[T]) error {
	f := frameOf(a)
	op := newOperation("ga.Symmetrize", &f)
	if len(f.shape) != 2 || f.shape[0] != f.shape[1] {
		op.fail(fault.Argument.Errorf("%s is no square matrix", f.String()))
	}
	return op.run(func() error {
		return withCopy(&op, operand[T]{a, swappedAxes()}, func(transposed *Array[T]) error {
			return sweepOver(a, []operand[T]{{transposed, sameAxes()}}, anyOrder, func(own []T, p *piece[T]) error {
				for at, n := range p.runs {
					kernel.Add(own[at:][:n], 0.5, own[at:][:n], 0.5, p.in[0])
				}
				return nil
			})
		})
	})
}

// requireMatrix returns the lengths of a matrix.
func (op *operation) requireMatrix(f *frame) (lengths [2]int) {
	if copy(lengths[:], f.shape); len(f.shape) != 2 {
		op.fail(fault.Argument.Errorf("%s is no matrix", f.String()))
	}
	return lengths
}

func (op *operation) requireVector(v *frame, length int, matrix *frame) {
	if len(v.shape) != 1 || v.shape[0] != length {
		op.fail(fault.Argument.Errorf("%s is not the vector of %d that %s needs", v.String(), length, matrix.String()))
	}
}

// ScaleRows multiplies row i of a matrix by factors[i] (GA_Scale_rows). It is collective.
func ScaleRows[T Number](a, factors *Array[T]) error {
	return scaleAlong("ga.ScaleRows", a, factors, 0)
}

// ScaleColumns multiplies column j of a matrix by factors[j] (GA_Scale_cols). It is collective.
func ScaleColumns[T Number](a, factors *Array[T]) error {
	return scaleAlong("ga.ScaleColumns", a, factors, 1)
}

func scaleAlong[T Number](name string, a, factors *Array[T], axis int8) error {
	matrix, vector := frameOf(a), frameOf(factors)
	op := newOperation(name, &matrix)
	op.include(&matrix, &vector)
	op.requireVector(&vector, op.requireMatrix(&matrix)[axis], &matrix)
	return evaluate(&op, a, []operand[T]{{factors, axisMap{axis}}}, boxed, func(own []T, p *piece[T]) error {
		factors := p.views[0].data[p.views[0].offset:]
		for i := range p.shape[0] {
			if row := own[p.own.offset+i*p.own.strides[0]:][:p.shape[1]]; axis == 0 {
				kernel.Scale(row, factors[i])
			} else {
				kernel.Pairwise(kernel.Prod, row, factors, row)
			}
		}
		return nil
	})
}
