package linalg

import (
	"cmp"

	"gonum.org/v1/gonum/blas"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/kernel/gemm"
	"github.com/go-pgas/pgas/strided"
)

// Float is any of float32, float64, complex64 and complex128.
type Float = gemm.Element

// The ways to read a matrix, which are gonum's. For real types the last two are the same.
const (
	NoTrans   = blas.NoTrans
	Trans     = blas.Trans
	ConjTrans = blas.ConjTrans
)

// Option changes how a call computes.
type Option[T Float] struct{ gemm multiplier[T] }

// WithGemm has all local multiplication done by a row-major BLAS routine with gonum's signature,
// such as the Dgemm method of a [blas.Float64]. Nil stands for the built-in one.
func WithGemm[T Float](gemm func(transA, transB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)) Option[T] {
	return Option[T]{gemm}
}

// multiplier is a user's GEMM, or nil.
type multiplier[T Float] func(transA, transB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

func chosenGemm[T Float](options []Option[T]) (chosen multiplier[T]) {
	for _, option := range options {
		chosen = option.gemm
	}
	return chosen
}

// apply sets c = alpha*op(a)*op(b) + beta*c. The shapes fit, and c shares no element with a or b.
func (custom multiplier[T]) apply(transA, transB blas.Transpose, alpha T, a, b matrix[T], beta T, c matrix[T]) {
	_, k := oriented(transA, a.rows, a.cols)
	if custom == nil || c.rows == 0 || c.cols == 0 || k == 0 {
		gemm.Gemm(builtinTrans(transA), builtinTrans(transB), c.rows, c.cols, k, alpha, a.data, a.stride, b.data, b.stride, beta, c.data, c.stride)
		return
	}
	custom(transA, transB, c.rows, c.cols, k, alpha, a.data, a.stride, b.data, b.stride, beta, c.data, c.stride)
}

func builtinTrans(trans blas.Transpose) gemm.Trans {
	switch trans {
	case Trans:
		return gemm.Transposed
	case ConjTrans:
		return gemm.ConjTransposed
	}
	return gemm.NoTrans
}

// oriented swaps what belongs to the rows and to the columns, if the matrix is read transposed.
func oriented[V any](trans blas.Transpose, rows, cols V) (V, V) {
	if trans == NoTrans {
		return rows, cols
	}
	return cols, rows
}

func checkTrans(trans blas.Transpose) error {
	if trans != NoTrans && trans != Trans && trans != ConjTrans {
		return fault.Argument.Errorf("transpose flag %d is not NoTrans, Trans or ConjTrans", trans)
	}
	return nil
}

// checkProduct returns an error unless op(a)*op(b) exists and has the shape of c. Each shape has
// two axes.
func checkProduct(transA, transB blas.Transpose, a, b, c []int) error {
	if err := cmp.Or(checkTrans(transA), checkTrans(transB)); err != nil {
		return err
	}
	m, k := oriented(transA, a[0], a[1])
	l, n := oriented(transB, b[0], b[1])
	if k != l || m != c[0] || n != c[1] {
		return fault.Argument.Errorf("op(a) is %d x %d and op(b) is %d x %d, but c is %d x %d", m, k, l, n, c[0], c[1])
	}
	return nil
}

// LocalMatMul is [MatMul] for matrices in the caller's memory, such as [strided.Matrix] makes
// (dgemm). It runs on the calling goroutine. The rows of each matrix must be contiguous and in
// ascending order, and c may share no element with a or b.
func LocalMatMul[T Float](transA, transB blas.Transpose, alpha T, a, b strided.Block[T], beta T, c strided.Block[T], options ...Option[T]) error {
	x, errA := asMatrix("a", a)
	y, errB := asMatrix("b", b)
	z, errC := asMatrix("c", c)
	err := cmp.Or(errA, errB, errC)
	if err == nil {
		err = checkProduct(transA, transB, a.Shape, b.Shape, c.Shape)
	}
	if err == nil && (z.overlaps(x) || z.overlaps(y)) {
		err = errAliased()
	}
	if err != nil {
		return fault.In("linalg.LocalMatMul", err)
	}
	chosenGemm(options).apply(transA, transB, alpha, x, y, beta, z)
	return nil
}

// asMatrix checks a user's block.
func asMatrix[T Float](name string, b strided.Block[T]) (matrix[T], error) {
	if len(b.Shape) != 2 || b.Strides != nil && len(b.Strides) != 2 {
		return matrix[T]{}, fault.Argument.Errorf("%s has shape %s and strides %s, but a matrix has two axes", name, fault.Ints(b.Shape), fault.Ints(b.Strides))
	}
	m := matrixOf(b)
	switch {
	case m.rows < 0 || m.cols < 0:
		return m, fault.Argument.Errorf("%s has the negative shape %s", name, fault.Ints(b.Shape))
	case m.rows == 0 || m.cols == 0:
		return m, nil
	case b.Strides != nil && (m.cols > 1 && b.Strides[1] != 1 || m.stride < m.cols):
		return m, fault.Argument.Errorf("%s has shape %s and strides %s, but its rows must be contiguous and ascend", name, fault.Ints(b.Shape), fault.Ints(b.Strides))
	case !kernel.HoldsMatrix(len(m.data), m.stride, m.rows, m.cols):
		return m, fault.Range.Errorf("%s is %d x %d with row stride %d, but has %d elements", name, m.rows, m.cols, m.stride, len(m.data))
	}
	return m, nil
}
