package main

import (
	"cmp"

	"gonum.org/v1/gonum/blas"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/ga/sparse"
	"github.com/go-pgas/pgas/strided"
)

func matrixGroups() []group {
	return []group{
		{"Linalg/float32", products[float32]()},
		{"Linalg/float64", products[float64]()},
		{"Linalg/complex64", products[complex64]()},
		{"Linalg/complex128", products[complex128]()},
		{"Linalg/Cyclic32", products[float64](ga.BlockCyclic(32, 32))},
		{"Linalg/Solve", solvers},
		{"Linalg/Permute", permutations},
		{"Sparse", sparseMatrices},
	}
}

// products has for its bare loop the local product of a rank's rows.
func products[T linalg.Float](options ...ga.Option) func(*survey) {
	return func(s *survey) {
		const n = 501
		shape, rows := []int{n, n}, s.share(n)
		a, b, c := array[T](s, shape, options...), array[T](s, shape, options...), array[T](s, shape, options...)
		local := func(rows, cols int) strided.Block[T] {
			return strided.Matrix(filled[T](rows*cols, 1), rows, cols, cols)
		}
		x, y, z := local(rows, n), local(n, n), local(rows, n)
		bare := func() { s.Keep(linalg.LocalMatMul(blas.NoTrans, blas.NoTrans, 1, x, y, 0, z)) }
		s.collective("MatMul/NN", func() error { return linalg.MatMul(blas.NoTrans, blas.NoTrans, 1, a, b, 0, c) }, bare)
		s.collective("MatMul/TT", func() error { return linalg.MatMul(blas.Trans, blas.Trans, 1, a, b, 0, c) }, bare)
		in, out := array[T](s, []int{n, 1}), array[T](s, []int{n, 1})
		s.collective("MatMul/Vector", func() error { return linalg.MatMul(blas.NoTrans, blas.NoTrans, 1, a, in, 0, out) }, func() {
			for i := range rows {
				z.Data[i] = dot(x.Data[i*n:][:n], y.Data)
			}
		})
	}
}

func solvers(s *survey) {
	const n = 301
	shape := []int{n, n}
	a, metric, result, column := array[float64](s, shape), array[float64](s, shape), array[float64](s, shape), array[float64](s, []int{n, 1})
	s.Keep(cmp.Or(ga.Randomize(a, 1), ga.Symmetrize(a), ga.ShiftDiagonal(a, n), ga.ShiftDiagonal(metric, n)))
	s.collective("Cholesky", func() error { return destroyed(linalg.Cholesky(a)) }, nil)
	s.collective("LU", func() error { return destroyed(linalg.LU(a)) }, nil)
	s.collective("Solve", func() error { return cmp.Or(column.Fill(1), linalg.Solve(a, column)) }, nil)
	s.collective("Invert", func() error { return cmp.Or(ga.Copy(result, a), linalg.Invert(result)) }, nil)
	s.collective("SymEigen", func() error { return failure(linalg.SymEigen(a, result)) }, nil)
	s.collective("GenSymEigen", func() error { return failure(linalg.GenSymEigen(a, metric, result)) }, nil)
}

func permutations(s *survey) {
	const side = 21
	x, z, shape := filled(side*side*side*side, 1.0), filled(side*side*side*side, 1.0), []int{side, side, side, side}
	src, dst := strided.Block[float64]{Data: x, Shape: shape}, strided.Block[float64]{Data: z, Shape: shape}
	s.alone("Outer", func() error { return linalg.Permute(1, src, []int{2, 0, 1, 3}, 0, dst) }, func() { add(z, x, x) })
	s.alone("Reversed", func() error { return linalg.Permute(2, src, []int{3, 2, 1, 0}, 1, dst) }, func() { transpose(z, x, side*side) })
}

// sparseMatrices times the five-point Laplacian on a grid.
func sparseMatrices(s *survey) {
	const side, vectors = 300, 8
	const n = side * side
	rows := s.share(n)
	var ends, columns []int
	for row := s.rt.Rank() * rows; len(ends) < rows; row++ {
		for _, col := range []int{row - side, row - 1, row, row + 1, row + side} {
			if 0 <= col && col < n {
				columns = append(columns, col)
			}
		}
		ends = append(ends, len(columns))
	}
	assemble := func() (*sparse.Matrix[float64], error) {
		b, k := sparse.NewBuilder[float64](s.rt, n, n), 0
		for i, end := range ends {
			for ; k < end; k++ {
				b.Add(s.rt.Rank()*rows+i, columns[k], 1)
			}
		}
		return b.Assemble()
	}
	m, err := assemble()
	if !s.Keep(err) {
		return
	}
	values, x, z := filled(len(columns), 1.0), filled(n, 1.0), filled(rows, 1.0)
	multiply := func() {
		k := 0
		for i, end := range ends {
			sum := 0.0
			for ; k < end; k++ {
				sum += values[k] * x[columns[k]]
			}
			z[i] = sum
		}
	}
	in, out := array[float64](s, []int{n}), array[float64](s, []int{n})
	ins, outs := array[float64](s, []int{n, vectors}), array[float64](s, []int{n, vectors})
	s.collective("Multiply", func() error { return sparse.Multiply(out, m, in) }, multiply)
	s.collective("Multiply/8", func() error { return sparse.Multiply(outs, m, ins) }, func() {
		for range vectors {
			multiply()
		}
	})
	s.collective("MultiplyLeft", func() error { return sparse.MultiplyLeft(out, in, m) }, multiply)
	s.collective("Scale", func() error { return sparse.Scale(m, 1) }, multiply)
	s.collective("ScaleRows", func() error { return sparse.ScaleRows(m, in) }, multiply)
	s.collective("ScaleColumns", func() error { return sparse.ScaleColumns(m, in) }, multiply)
	s.collective("GetDiagonal", func() error { return sparse.GetDiagonal(out, m) }, multiply)
	s.collective("ShiftDiagonal", func() error { return sparse.ShiftDiagonal(m, 0) }, multiply)
	s.collective("Assemble", func() error { return destroyed(assemble()) }, nil)
	s.collective("Duplicate", func() error { return destroyed(m.Duplicate()) }, nil)
	s.collective("Transpose", func() error { return destroyed(sparse.Transpose(m)) }, nil)
	s.collective("Product", func() error { return destroyed(sparse.Product(m, m)) }, nil)
	s.alone("Entries", func() error { return failure(m.Entries(ga.Box{Lo: []int{n - side, 0}, Hi: []int{n, n}})) }, nil)
	s.Keep(m.Destroy())
}
