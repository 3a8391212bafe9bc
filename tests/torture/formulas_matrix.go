package torture

import (
	"slices"

	"gonum.org/v1/gonum/blas"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/internal/gatest"
)

type inexact interface {
	ga.Inexact
	linalg.Float
}

// update sets each element of a matrix's model to f of its place and value.
func (o *operand[T]) update(f func(row, column int, value T) T) {
	for i, value := range o.model {
		o.model[i] = f(i/o.shape[1], i%o.shape[1], value)
	}
}

func (o *operand[T]) updateDiagonal(f func(i int, value T) T) {
	for i := range slices.Min(o.shape) {
		*o.at(i, i) = f(i, *o.at(i, i))
	}
}

func (o *operand[T]) diagonal() []T {
	values := make([]T, slices.Min(o.shape))
	for i := range values {
		values[i] = *o.at(i, i)
	}
	return values
}

// as returns a copy of a matrix's model, transposed as the BLAS would.
func (o *operand[T]) as(trans blas.Transpose) *operand[T] {
	m := &operand[T]{shape: oriented(trans, o.shape[0], o.shape[1]), model: slices.Clone(o.model)}
	switch trans {
	case linalg.Trans:
		m.update(func(row, column int, _ T) T { return *o.at(column, row) })
	case linalg.ConjTrans:
		m.update(func(row, column int, _ T) T { return conjugate(*o.at(column, row)) })
	}
	return m
}

func oriented(trans blas.Transpose, rows, columns int) []int {
	if trans == linalg.NoTrans {
		return []int{rows, columns}
	}
	return []int{columns, rows}
}

func (c *calculation) transposition() blas.Transpose {
	return pick(c.common, linalg.NoTrans, linalg.Trans, linalg.ConjTrans)
}

// product multiplies the models of two matrices.
func product[T ga.Number](a, b *operand[T]) []T {
	columns := b.shape[1]
	model := make([]T, a.shape[0]*columns)
	for i, factor := range a.model {
		row := model[i/a.shape[1]*columns:][:columns]
		for j, value := range b.model[i%a.shape[1]*columns:][:columns] {
			row[j] += factor * value
		}
	}
	return model
}

// plain returns a random matrix that has only a model.
func plain[T ga.Number](c *calculation, rows, columns int) *operand[T] {
	return &operand[T]{shape: []int{rows, columns}, model: values[T](c.common, rows*columns)}
}

func editDiagonal[T ga.Number](c *calculation) {
	a, value := newOperand[T](c, c.side(), c.side()), values[T](c.common, 1)[0]
	v := newOperand[T](c, slices.Min(a.shape))
	edit := func(err error, f func(int, T) T) {
		must(err)
		a.updateDiagonal(f)
	}
	c.inAnyOrder(
		func() { edit(ga.SetDiagonal(a.Array, v.Array), func(i int, _ T) T { return v.model[i] }) },
		func() { edit(ga.AddDiagonal(a.Array, v.Array), func(i int, old T) T { return old + v.model[i] }) },
		func() { edit(ga.FillDiagonal(a.Array, value), func(int, T) T { return value }) },
		func() { edit(ga.ShiftDiagonal(a.Array, value), func(_ int, old T) T { return old + value }) },
		func() {
			must(ga.GetDiagonal(v.Array, a.Array))
			v.model = a.diagonal()
		})
}

func scaleLines[T ga.Number](c *calculation) {
	a := newOperand[T](c, c.side(), c.side())
	rows, columns := newOperand[T](c, a.shape[0]), newOperand[T](c, a.shape[1])
	must(ga.ScaleRows(a.Array, rows.Array))
	must(ga.ScaleColumns(a.Array, columns.Array))
	a.update(func(i, j int, value T) T { return rows.model[i] * value * columns.model[j] })
}

func symmetrize[T inexact](c *calculation) {
	n := c.side()
	a := newOperand[T](c, n, n)
	must(ga.Symmetrize(a.Array))
	mirror := a.as(linalg.Trans)
	a.update(func(i, j int, value T) T { return (value + *mirror.at(i, j)) / 2 })
}

func multiply[T inexact](c *calculation) {
	m, n, k, transA, transB := c.side(), c.side(), c.side(), c.transposition(), c.transposition()
	a, b := newOperand[T](c, oriented(transA, m, k)...), newOperand[T](c, oriented(transB, k, n)...)
	dst, alpha, beta := newOperand[T](c, m, n), values[T](c.common, 1)[0], pick[T](c.common, 0, 1, -2)
	must(linalg.MatMul(transA, transB, alpha, a.Array, b.Array, beta, dst.Array))
	for i, value := range product(a.as(transA), b.as(transB)) {
		dst.model[i] = alpha*value + beta*dst.model[i]
	}
}

// positiveDefinite returns the model of a Hermitian matrix whose diagonal outweighs the rest.
func positiveDefinite[T inexact](c *calculation, n int) *operand[T] {
	a := plain[T](c, n, n)
	mirror := a.as(linalg.ConjTrans)
	a.update(func(i, j int, value T) T { return value + *mirror.at(i, j) })
	a.updateDiagonal(func(_ int, value T) T { return value + gatest.Narrow[T](complex(float64(16*n), 0)) })
	return a
}

// system returns a well-conditioned matrix. Unless it must be Hermitian, its rows are shuffled so
// that it needs pivoting.
func system[T inexact](c *calculation, hermitian bool) *operand[T] {
	n := c.side()
	rows := slices.Collect(slices.Chunk(positiveDefinite[T](c, n).model, n))
	if !hermitian {
		c.common.Shuffle(n, func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	return operandOf(c, []int{n, n}, slices.Concat(rows...))
}

// solves checks that a call turns a*x into x.
func solves[T inexact](c *calculation, a *operand[T], call func(b *ga.Array[T]) error) {
	x := plain[T](c, a.shape[0], c.side())
	b := operandOf(c, x.shape, product(a, x))
	must(call(b.Array))
	b.model, b.inexact = x.model, true
}

// learn makes an operand's model what it holds, for results that are checked by their properties.
func (o *operand[T]) learn() *operand[T] {
	must(o.Get(o.Bounds(), o.model))
	return o
}

// expectProduct checks that a*b is near a matrix whose greatest elements are about scale.
func expectProduct[T inexact](what string, a, b *operand[T], scale T, want func(row, column int) T) {
	for i, value := range product(a, b) {
		expectNear(what, value/scale, want(i/b.shape[1], i%b.shape[1])/scale)
	}
}

func identity[T inexact](row, column int) T {
	if row == column {
		return 1
	}
	return 0
}

func solve[T inexact](c *calculation) {
	a := system[T](c, false)
	solves(c, a, func(b *ga.Array[T]) error { return linalg.Solve(a.Array, b) })
	before := a.as(linalg.NoTrans)
	must(linalg.Invert(a.Array))
	expectProduct("the product with the inverse", before, a.learn(), 1, identity[T])
}

func factorise[T inexact](c *calculation) {
	hermitian, method := oneIn(c.common, 2), linalg.LU[T]
	if hermitian {
		method = linalg.Cholesky[T]
	}
	a, trans := system[T](c, hermitian), c.transposition()
	f := result(method(a.Array))
	solves(c, a.as(trans), func(b *ga.Array[T]) error { return f.Solve(trans, b) })
	written := func(write func(*ga.Array[T]) error) *operand[T] {
		dst := newOperand[T](c, a.shape...)
		must(write(dst.Array))
		return dst.learn()
	}
	rows := f.Permutation()
	expectProduct("the product of the factors", written(f.Lower), written(f.Upper), 64, func(i, j int) T { return *a.at(rows[i], j) })
	expectProduct("the product with the inverse", a, written(f.Inverse), 1, identity[T])
	must(f.Destroy())
}

func diagonalise(c *calculation) {
	a := system[float64](c, true)
	n := a.shape[0]
	vectors, metric := newOperand[float64](c, n, n), plain[float64](c, n, n)
	var eigenvalues []float64
	if oneIn(c.common, 2) {
		metric.update(func(i, j int, _ float64) float64 { return identity[float64](i, j) })
		eigenvalues = result(linalg.SymEigen(a.Array, vectors.Array))
	} else {
		metric = operandOf(c, a.shape, positiveDefinite[float64](c, n).model)
		eigenvalues = result(linalg.GenSymEigen(a.Array, metric.Array, vectors.Array))
	}
	weighted := &operand[float64]{shape: a.shape, model: product(metric, vectors.learn())}
	expectProduct("a times a vector", a, vectors, 1, func(i, j int) float64 { return eigenvalues[j] * *weighted.at(i, j) })
	expectProduct("the vectors' overlap", vectors.as(linalg.Trans), weighted, 1, identity[float64])
}
