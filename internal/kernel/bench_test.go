package kernel

import (
	"fmt"
	"testing"
)

// floats returns touched memory that starts on a page if it is large.
func floats(n int) []float64 {
	s := make([]float64, n)
	Fill(s, 1)
	return s
}

func BenchmarkRows(b *testing.B) {
	const stride = 8 << 10
	array, other := Bytes(floats(1<<20)), Bytes(floats(1<<20))
	u := Update{Op: ScaledSum, Kind: Float64, Scale: ScalarOf(2.0)}
	for _, shape := range [][2]int{{16, 16}, {32, 32}, {1024, 1}, {128, 128}, {101, 77}, {512, 512}, {1024, 512}} {
		count, n := shape[0], 8*shape[1]
		run := func(name string, r Rows, combine bool) {
			b.Run(fmt.Sprintf("%dx%d/%s", count, n/8, name), func(b *testing.B) {
				r.Bytes, r.Count = n, count
				b.SetBytes(int64(n * count))
				for range b.N {
					if combine {
						CombineRows(u, array, other, r)
					} else {
						CopyRows(array, other, r)
					}
				}
			})
		}
		run("get", Rows{DstStride: n, SrcStride: stride}, false)
		run("put", Rows{DstStride: stride, SrcStride: n}, false)
		run("both", Rows{DstStride: stride, SrcStride: stride}, false)
		run("acc", Rows{DstStride: stride, SrcStride: n}, true)
	}
}

func BenchmarkContiguous(b *testing.B) {
	for _, n := range []int{8, 32, 128, 1 << 10, 64 << 10, 1 << 20, 8 << 20, 16 << 20, 32 << 20, 128 << 20} {
		dst, src := floats(n/8), floats(n/8)
		d, s := Bytes(dst), Bytes(src)
		u := Update{Op: Sum, Kind: Float64}
		run := func(name string, f func()) {
			b.Run(fmt.Sprintf("%d/%s", n, name), func(b *testing.B) {
				b.SetBytes(int64(n))
				for range b.N {
					f()
				}
			})
		}
		run("builtin", func() { copy(d, s) })
		run("Copy", func() { Copy(d, s) })
		run("CopyUnaligned", func() { Copy(d[3:], s[5:]) })
		run("AddScaled", func() { AddScaled(dst, 2, src) })
		run("Combine", func() { Combine(u, d, s) })
		run("Add", func() { Add(dst, 0.5, dst, 2, src) })
		run("Dot", func() { Dot(dst, src) })
		run("Fill", func() { Fill(dst, 3) })
	}
}

func BenchmarkTranspose(b *testing.B) {
	b.Run("float32", benchmarkTranspose[float32])
	b.Run("float64", benchmarkTranspose[float64])
	b.Run("complex128", benchmarkTranspose[complex128])
}

func benchmarkTranspose[T Number](b *testing.B) {
	for _, shape := range [][4]int{{64, 64, 64}, {512, 1024, 1024}, {512, 1024, 1024, 1}, {500, 1001, 1001}} {
		rows, cols, stride, offset := shape[0], shape[1], shape[2], shape[3]
		dst, src := make([]T, offset+cols*stride)[offset:], make([]T, offset+rows*stride)[offset:]
		Fill(src, 1)
		Fill(dst, 1)
		b.Run(fmt.Sprintf("%dx%d+%d", rows, cols, offset), func(b *testing.B) {
			b.SetBytes(int64(rows * cols * SizeOf[T]()))
			for range b.N {
				Transpose(dst, stride, src, stride, rows, cols)
			}
		})
	}
}
