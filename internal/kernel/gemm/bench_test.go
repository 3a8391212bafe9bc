package gemm

import (
	"fmt"
	"slices"
	"testing"

	"github.com/go-pgas/pgas/internal/kernel"
)

func BenchmarkGemm(b *testing.B) {
	b.Run("float64", benchmarkGemm[float64])
	b.Run("float32", benchmarkGemm[float32])
	b.Run("complex128", benchmarkGemm[complex128])
	b.Run("complex64", benchmarkGemm[complex64])
}

func benchmarkGemm[T Element](b *testing.B) {
	for _, s := range [][3]int{
		{512, 1024, 1024}, {512, 1024, 256}, {512, 1024, 128}, {1001, 999, 333}, {4, 4, 4}, {16, 16, 16}, {64, 64, 64},
		{128, 128, 128}, {1, 1024, 1024}, {1024, 1, 1024}, {8, 1024, 1024}, {1024, 8, 1024}, {1024, 1024, 8},
	} {
		m, n, k := s[0], s[1], s[2]
		x, y, c := slices.Repeat([]T{1}, m*k), slices.Repeat([]T{1}, k*n), make([]T, m*n)
		flops := 2 * float64(m*n*k)
		if kernel.KindOf[T]() >= kernel.Complex64 {
			flops *= 4
		}
		for i, name := range []string{"NN", "NT", "TN"} {
			transA, transB := Trans(i/2), Trans(i%2)
			lda, ldb := []int{k, m}[transA], []int{n, k}[transB]
			b.Run(fmt.Sprintf("%dx%dx%d/%s", m, n, k, name), func(b *testing.B) {
				for b.Loop() {
					Gemm(transA, transB, m, n, k, 1, x, lda, y, ldb, 1, c, n)
				}
				b.ReportMetric(flops*float64(b.N)/float64(b.Elapsed()), "GFLOPS")
			})
		}
	}
}
