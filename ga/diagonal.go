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
				multiplyRun(row, factors, row)
			}
		}
		return nil
	})
}

// GetDiagonal sets the vector dst to the diagonal of a matrix, which need not be square
// (GA_Get_diag). It is collective.
func GetDiagonal[T Number](dst, a *Array[T]) error {
	vector, matrix := frameOf(dst), frameOf(a)
	op := newOperation("ga.GetDiagonal", &vector)
	op.include(&vector, &matrix)
	lengths := op.requireMatrix(&matrix)
	op.requireVector(&vector, min(lengths[0], lengths[1]), &matrix)
	return op.run(func() error {
		g := gatherer[T]{from: a}
		return g.over(dst, func(t *tile) (first, n, at, stride int) { return t.lo[0], t.shape[0], t.own.offset, 1 }, replace[T])
	})
}

// SetDiagonal sets the diagonal of a matrix to a vector (GA_Set_diagonal). It is collective.
func SetDiagonal[T Number](a, diagonal *Array[T]) error {
	return changeDiagonal("ga.SetDiagonal", a, diagonal, replace[T])
}

// AddDiagonal adds a vector to the diagonal of a matrix (GA_Add_diagonal). It is collective.
func AddDiagonal[T Number](a, diagonal *Array[T]) error {
	return changeDiagonal("ga.AddDiagonal", a, diagonal, increase[T])
}

// FillDiagonal sets each element on the diagonal of a matrix to a value (GA_Zero_diagonal). It is
// collective.
func FillDiagonal[T Number](a *Array[T], value T) error {
	return updateDiagonal("ga.FillDiagonal", a, value, replace[T])
}

// ShiftDiagonal adds a value to each element on the diagonal of a matrix (GA_Shift_diagonal). It is
// collective.
func ShiftDiagonal[T Number](a *Array[T], value T) error {
	return updateDiagonal("ga.ShiftDiagonal", a, value, increase[T])
}

func replace[T Number](element *T, value T)  { *element = value }
func increase[T Number](element *T, value T) { *element += value }

// diagonalOf returns the n elements of a tile that are on the diagonal, from (first, first) on, and
// where they lie in the storage.
func diagonalOf(t *tile) (first, n, at, stride int) {
	first = max(t.lo[0], t.lo[1])
	n = min(t.lo[0]+t.shape[0], t.lo[1]+t.shape[1]) - first
	return first, n, t.own.offset + (first-t.lo[0])*t.own.strides[0] + first - t.lo[1], t.own.strides[0] + 1
}

func updateDiagonal[T Number](name string, a *Array[T], value T, change func(*T, T)) error {
	matrix := frameOf(a)
	op := newOperation(name, &matrix)
	op.requireMatrix(&matrix)
	noteNumber(&op, value)
	return evaluate(&op, a, nil, boxed, func(own []T, p *piece[T]) error {
		_, n, at, stride := diagonalOf(&p.tile)
		for i := range n {
			change(&own[at+i*stride], value)
		}
		return nil
	})
}

func changeDiagonal[T Number](name string, a, diagonal *Array[T], change func(*T, T)) error {
	matrix, vector := frameOf(a), frameOf(diagonal)
	op := newOperation(name, &matrix)
	op.include(&matrix, &vector)
	lengths := op.requireMatrix(&matrix)
	op.requireVector(&vector, min(lengths[0], lengths[1]), &matrix)
	return op.run(func() error {
		g := gatherer[T]{from: diagonal}
		return g.over(a, diagonalOf, change)
	})
}

// gatherer brings element i of a vector, or (i, i) of a matrix, to a place in the caller's storage.
type gatherer[T Number] struct {
	from            *Array[T]
	indices, places []int
}

const gatheredAtOnce = 1024

// over changes the elements of dst that pick chooses from each of its tiles.
func (g *gatherer[T]) over(dst *Array[T], pick func(*tile) (first, n, at, stride int), change func(*T, T)) error {
	return dst.memory.Window().Borrow(func(own []T) error {
		for _, block := range dst.dist.mine {
			t, ok := ownTile(dst, block)
			if !ok {
				continue
			}
			first, n, at, stride := pick(&t)
			for i := range n {
				for range g.from.shape {
					g.indices = append(g.indices, first+i)
				}
				if g.places = append(g.places, at+i*stride); len(g.places) < gatheredAtOnce {
					continue
				}
				if err := g.flush(own, change); err != nil {
					return err
				}
			}
		}
		return g.flush(own, change)
	})
}

func (g *gatherer[T]) flush(own []T, change func(*T, T)) error {
	values := make([]T, len(g.places))
	if err := g.from.Gather(g.indices, values); err != nil {
		return err
	}
	for i, at := range g.places {
		change(&own[at], values[i])
	}
	g.indices, g.places = g.indices[:0], g.places[:0]
	return nil
}
