package gemm

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/kernel/isa"
)

func atEveryLevel(t *testing.T, test func(t *testing.T)) {
	defer func() { level = isa.Best() }()
	for level = isa.Generic; level <= isa.Best(); level++ {
		t.Run(level.String(), test)
	}
}

// narrow drops the imaginary part if T has none.
func narrow[T Element](v complex128) (out T) {
	switch p := any(&out).(type) {
	case *float32:
		*p = float32(real(v))
	case *float64:
		*p = real(v)
	case *complex64:
		*p = complex64(v)
	case *complex128:
		*p = v
	}
	return out
}

// operand returns a stored matrix of small integers, whose products are exact in any order, and
// op(matrix) without gaps. The gaps between stored rows hold gap.
func operand[T Element](rng *rand.Rand, trans Trans, rows, cols int, gap T) (stored []T, stride int, plain []T) {
	height, width := rows, cols
	if trans != NoTrans {
		height, width = cols, rows
	}
	stride = width + rng.IntN(3)
	stored, plain = slices.Repeat([]T{gap}, max(0, (height-1)*stride+width)), make([]T, rows*cols)
	for i := range rows {
		for j := range cols {
			v, at := complex(float64(rng.IntN(7)-3), float64(rng.IntN(7)-3)), j*stride+i
			plain[i*cols+j] = narrow[T](v)
			switch trans {
			case NoTrans:
				at = i*stride + j
			case ConjTransposed:
				v = cmplx.Conj(v)
			}
			stored[at] = narrow[T](v)
		}
	}
	return stored, stride, plain
}

func checkGemm[T Element](t *testing.T, rng *rand.Rand, transA, transB Trans, m, n, k int) {
	nan := narrow[T](cmplx.NaN())
	factor := func(choices ...complex128) T { return narrow[T](choices[rng.IntN(len(choices))]) }
	alpha, beta := factor(1, -2, 2+3i), factor(0, 1, 3, -1+2i)
	a, lda, plainA := operand(rng, transA, m, k, nan)
	b, ldb, plainB := operand(rng, transB, k, n, nan)
	c, ldc, _ := operand[T](rng, NoTrans, m, n, 99)
	c = append(c, slices.Repeat([]T{99}, 70)...)
	want := slices.Clone(c)
	for i := range m {
		for j := range n {
			var sum T
			for l, v := range plainA[i*k:][:k] {
				sum += v * plainB[l*n+j]
			}
			want[i*ldc+j] = alpha*sum + beta*c[i*ldc+j]
			if beta == 0 {
				c[i*ldc+j] = nan
			}
		}
	}
	Gemm(transA, transB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	require.True(t, slices.Equal(want, c), "trans %d %d, %d x %d x %d, alpha %v, beta %v", transA, transB, m, n, k, alpha, beta)
}

func testGemm[T Element](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for m := range 15 { // every tile and every mask
		for n := range 70 {
			checkGemm[T](t, rng, NoTrans, NoTrans, m, n, rng.IntN(6))
			checkGemm[T](t, rng, Trans(rng.IntN(3)), Trans(rng.IntN(3)), m, n, rng.IntN(20))
		}
	}
	for _, s := range [][3]int{ // across every kind of block
		{1030, 5, 9}, {1030, 3, 64}, {13, 35, 600}, {7, 4200, 3}, {13, 290, 256}, {3, 300, 70},
		{1, 70, 100}, {70, 1, 100}, {2, 3, 4200}, {3, 2, 4200}, {1, 1, 70},
	} {
		for trans := range Trans(9) {
			checkGemm[T](t, rng, trans/3, trans%3, s[0], s[1], s[2])
		}
	}
}

func TestGemm(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		t.Run("float32", testGemm[float32])
		t.Run("float64", testGemm[float64])
		t.Run("complex64", testGemm[complex64])
		t.Run("complex128", testGemm[complex128])
	})
}

func TestZeroAlphaReadsNeitherAnorB(t *testing.T) {
	nan, c := []float64{math.NaN()}, []float64{3}
	Gemm(NoTrans, NoTrans, 1, 1, 1, 0, nan, 1, nan, 1, 2, c, 1)
	require.Equal(t, []float64{6}, c)
}

func TestBadArgumentsPanic(t *testing.T) {
	x, c := slices.Repeat([]float64{1}, 6), make([]float64, 4)
	for i, call := range []func(){
		func() { Gemm(NoTrans, NoTrans, 2, 2, 3, 1, x[:5], 3, x, 2, 0, c, 2) },
		func() { Gemm(NoTrans, NoTrans, 2, 2, 3, 1, x, 3, x[:5], 2, 0, c, 2) },
		func() { Gemm(NoTrans, NoTrans, 2, 2, 3, 1, x, 3, x, 2, 0, c[:3], 2) },
		func() { Gemm(NoTrans, NoTrans, 2, 2, 3, 1, x, 2, x, 2, 0, c, 2) },
		func() { Gemm(Transposed, NoTrans, 2, 2, 3, 1, x, 3, x, 2, 0, c, 2) },
		func() { Gemm(NoTrans, NoTrans, 2, 2, 3, 1, x, 3, x, math.MaxInt, 0, c, 2) },
		func() { Gemm(NoTrans, NoTrans, 2, 2, -1, 1, x, 3, x, 2, 0, c, 2) },
		func() { Gemm(3, NoTrans, 2, 2, 3, 1, x, 2, x, 2, 0, c, 2) },
	} {
		require.Panics(t, call, "call %d", i)
	}
	require.Equal(t, make([]float64, 4), c)
}

func TestNothingEscapes(t *testing.T) {
	require.Zero(t, testing.AllocsPerRun(10, func() {
		var a, b, c [64]float64
		Gemm(NoTrans, NoTrans, 8, 8, 8, 1, a[:], 8, b[:], 8, 0, c[:], 8)
	}))
}
