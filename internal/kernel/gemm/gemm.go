// Package gemm multiplies row-major matrices on one core.
//
// One blocked loop serves all four types. It multiplies rows of A by packed panels of B, a
// register-sized tile of C at a time, using AVX-512, AVX2 or portable Go. Complex matrices go
// through the real tiles: A and C are read as real matrices of twice the width, and each element
// of B is packed as a real 2 x 2 block. Results may be fused and reordered.
package gemm

import (
	"fmt"

	"github.com/go-pgas/pgas/internal/kernel"
)

// Element lists the types that Gemm multiplies.
type Element interface {
	float32 | float64 | complex64 | complex128
}

type float interface{ float32 | float64 }

// Trans says how an operand is read.
type Trans uint8

// The ways to read an operand. For real types the last two are the same.
const (
	NoTrans Trans = iota
	Transposed
	ConjTransposed
)

// Gemm sets C = alpha*op(A)*op(B) + beta*C, where op(A) is m x k, op(B) is k x n and C is m x n.
// The strides lda, ldb and ldc are those of the matrices as stored. C must not overlap A or B.
//
// As in the BLAS, C is not read if beta is zero, nor A and B if alpha is. Gemm panics if a matrix
// does not fit its slice. It is safe for concurrent use.
func Gemm[T Element](transA, transB Trans, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	if !fits(transA, m, k, len(a), lda) || !fits(transB, k, n, len(b), ldb) || !fits(NoTrans, m, n, len(c), ldc) {
		panic(fmt.Sprintf("gemm: m, n, k = %d, %d, %d do not fit Trans %d, %d with lengths %d, %d, %d and strides %d, %d, %d",
			m, n, k, transA, transB, len(a), len(b), len(c), lda, ldb, ldc))
	}
	if m == 0 || n == 0 {
		return
	}
	kind := kernel.KindOf[T]()
	if kind < kernel.Complex64 {
		transA, transB = min(transA, Transposed), min(transB, Transposed)
	}
	// Field by field, because composite literals are built and then copied.
	var p product[T]
	p.a.data, p.a.stride, p.a.trans = a, lda, transA
	p.b.data, p.b.stride, p.b.trans = b, ldb, transB
	p.c.data, p.c.stride = c, ldc
	p.m, p.n, p.k, p.alpha, p.beta = m, n, k, alpha, beta
	switch {
	case k == 0 || alpha == 0:
		p.scaleC()
	case p.suitsDots():
		p.byDots()
	case p.suitsFlip():
		p.flipped()
	case kind == kernel.Float32 || kind == kernel.Complex64:
		byTiles[float32](&p)
	default:
		byTiles[float64](&p)
	}
}

// fits reports whether length elements hold an operand that reads as rows x cols.
func fits(trans Trans, rows, cols, length, stride int) bool {
	if trans != NoTrans {
		rows, cols = cols, rows
	}
	return trans <= ConjTransposed && kernel.HoldsMatrix(length, stride, rows, cols)
}

// A matrix is an operand. Rows and columns are those of op(matrix).
type matrix[T Element] struct {
	data   []T
	stride int
	trans  Trans
}

// from returns the data from element (i, j) on.
func (x *matrix[T]) from(i, j int) []T {
	if x.trans != NoTrans {
		i, j = j, i
	}
	return x.data[i*x.stride+j:]
}

// gather copies the block at (i, j) into rows of dst, without conjugating it.
func (x *matrix[T]) gather(dst []T, stride, i, j, rows, cols int) {
	if x.trans != NoTrans {
		kernel.Transpose(dst, stride, x.from(i, j), x.stride, cols, rows)
		return
	}
	size := kernel.SizeOf[T]()
	kernel.CopyRows(kernel.Bytes(dst), kernel.Bytes(x.from(i, j)),
		kernel.Rows{DstStride: stride * size, SrcStride: x.stride * size, Bytes: cols * size, Count: rows})
}

// A product holds the checked arguments of Gemm.
type product[T Element] struct {
	a, b, c     matrix[T]
	m, n, k     int
	alpha, beta T
}

// scaleC applies beta on its own.
func (p *product[T]) scaleC() {
	for i := 0; i < p.m && p.beta != 1; i++ {
		if row := p.c.from(i, 0)[:p.n]; p.beta == 0 {
			clear(row)
		} else {
			kernel.Scale(row, p.beta)
		}
	}
	p.beta = 1
}
