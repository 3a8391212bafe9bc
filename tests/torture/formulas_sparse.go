package torture

import (
	"slices"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/ga/sparse"
	"github.com/go-pgas/pgas/internal/gatest"
)

// newSparse returns a sparse matrix, made in either way, and its model.
func newSparse[T ga.Number](c *calculation, rows, columns int) (*sparse.Matrix[T], *operand[T]) {
	dense := operandOf(c, []int{rows, columns}, sparseValues[T](c, rows*columns))
	if oneIn(c.common, 2) {
		return result(sparse.FromDense(dense.Array)), dense.as(linalg.NoTrans)
	}
	builder := sparse.NewBuilder[T](c.Runtime, rows, columns)
	for i, value := range dense.model {
		for _, part := range []T{2 * value, -value} {
			if value != 0 && c.common.IntN(c.Size()) == c.Rank() {
				builder.Add(i/columns, i%columns, part)
			}
		}
	}
	return result(builder.Assemble()), dense.as(linalg.NoTrans)
}

// expectSparse checks a sparse matrix, by a one-sided read and by a dense copy, and destroys it.
func expectSparse[T ga.Number](c *calculation, m *sparse.Matrix[T], want *operand[T]) {
	box, got := gatest.Box(c.private, want.shape), &operand[T]{shape: want.shape, model: make([]T, len(want.model))}
	for _, entry := range result(m.Entries(box)) {
		*got.at(entry.Row, entry.Col) += entry.Value
	}
	offsets := lattice(want.shape, box, nil)
	must(within(compare(want.shape, offsets, gather(got.model, offsets), gather(want.model, offsets)), "Entries"))
	dense := newOperand[T](c, want.shape...)
	must(sparse.ToDense(dense.Array, m))
	dense.model = want.model
	must(m.Destroy())
}

func editSparse[T ga.Number](c *calculation) {
	m, model := newSparse[T](c, c.side(), c.side())
	value := values[T](c.common, 1)[0]
	scale := func(axis int, call func(*sparse.Matrix[T], *ga.Array[T]) error) func() {
		return func() {
			factors := newOperand[T](c, model.shape[axis])
			must(call(m, factors.Array))
			model.update(func(i, j int, old T) T { return old * factors.model[[...]int{i, j}[axis]] })
		}
	}
	replace := func(next *sparse.Matrix[T], nextModel *operand[T]) {
		expectSparse(c, m, model)
		m, model = next, nextModel
	}
	c.inAnyOrder(scale(0, sparse.ScaleRows[T]), scale(1, sparse.ScaleColumns[T]),
		func() { replace(result(m.Duplicate()), model.as(linalg.NoTrans)) },
		func() { replace(result(sparse.Transpose(m)), model.as(linalg.Trans)) },
		func() {
			must(sparse.Scale(m, value))
			model.update(func(_, _ int, old T) T { return value * old })
		},
		func() {
			must(sparse.ShiftDiagonal(m, value))
			model.updateDiagonal(func(_ int, old T) T { return old + value })
		},
		func() {
			diagonal := newOperand[T](c, slices.Min(model.shape))
			must(sparse.GetDiagonal(diagonal.Array, m))
			diagonal.model = model.diagonal()
		})
	expectSparse(c, m, model)
}

func multiplySparse[T ga.Number](c *calculation) {
	rows, columns, others := c.side(), c.side(), pick(c.common, 1, c.side())
	m, model := newSparse[T](c, rows, columns)
	asVectors := others == 1 && oneIn(c.common, 2)
	// dense returns an operand, and a view of its model that is always a matrix.
	dense := func(rows, columns int) (array, matrix *operand[T]) {
		matrix = plain[T](c, rows, columns)
		if asVectors {
			return operandOf(c, []int{rows * columns}, matrix.model), matrix
		}
		return operandOf(c, matrix.shape, matrix.model), matrix
	}
	c.inAnyOrder(
		func() {
			x, right := dense(columns, others)
			dst, _ := dense(rows, others)
			must(sparse.Multiply(dst.Array, m, x.Array))
			dst.model = product(model, right)
		},
		func() {
			x, left := dense(others, rows)
			dst, _ := dense(others, columns)
			must(sparse.MultiplyLeft(dst.Array, x.Array, m))
			dst.model = product(left, model)
		},
		func() {
			second, right := newSparse[T](c, columns, others)
			expectSparse(c, result(sparse.Product(m, second)), &operand[T]{shape: []int{rows, others}, model: product(model, right)})
			expectSparse(c, second, right)
		})
	expectSparse(c, m, model)
}
