package ga_test

import (
	"fmt"
	"testing"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func BenchmarkMath(b *testing.B) {
	const n = 1024
	rows, columns := []ga.Option{ga.Chunk(1, n)}, []ga.Option{ga.Chunk(n, 1)}
	cyclic := []ga.Option{ga.BlockCyclic(16, 16), ga.Grid(2, 1)}
	benchmarkMath[float64](b, "rows", 2, n, rows, rows)
	benchmarkMath[float64](b, "cyclic", 2, n, cyclic, cyclic)
	benchmarkMath[float64](b, "rows from columns", 2, n, rows, columns)
	benchmarkMath[float64](b, "cyclic from rows", 2, n, cyclic, rows)
	benchmarkMath[float32](b, "rows", 2, n, rows, rows)
	benchmarkMath[complex128](b, "rows", 2, n, rows, rows)
	benchmarkMath[float64](b, "small", 2, 10, nil, nil)
	benchmarkMath[float64](b, "small alone", 1, 10, nil, nil)
}

func benchmarkMath[T ga.Inexact](b *testing.B, layout string, ranks, n int, dst, src []ga.Option) {
	second := func(_ any, err error) error { return err }
	operations := []struct {
		name string
		run  func(c, x, y *ga.Array[T]) error
	}{
		{"Dot", func(c, x, _ *ga.Array[T]) error { _, err := ga.Dot(c, x); return err }},
		{"Add", func(c, x, y *ga.Array[T]) error { return ga.Add(c, 2, x, 2, y) }},
		{"Copy", func(c, x, _ *ga.Array[T]) error { return ga.Copy(c, x) }},
		{"Transpose", func(c, x, _ *ga.Array[T]) error { return ga.Transpose(c, x) }},
		{"Symmetrize", func(c, _, _ *ga.Array[T]) error { return ga.Symmetrize(c) }},
		{"ElemMultiply", func(c, x, y *ga.Array[T]) error { return ga.ElemMultiply(c, x, y) }},
		{"MaxAbs", func(c, _, _ *ga.Array[T]) error { return second(ga.MaxAbs(c)) }},
		{"FrobeniusNorm", func(c, _, _ *ga.Array[T]) error { return second(ga.FrobeniusNorm(c)) }},
		{"Randomize", func(c, _, _ *ga.Array[T]) error { return ga.Randomize(c, 1) }},
		{"ScanAdd", func(c, x, _ *ga.Array[T]) error { return ga.ScanAdd(c, x, nil) }},
	}
	for _, mix := range []jobtest.Mix{jobtest.Shm, jobtest.Pt2pt}[:ranks] {
		for _, op := range operations {
			b.Run(fmt.Sprintf("%s/%T/%s/%s", mix, *new(T), layout, op.name), func(b *testing.B) {
				b.ReportAllocs()
				jobtest.Run(b, ranks, func(r *jobtest.Rank) {
					scope, shape := ga.NewScope(r.Runtime()), []int{n, n}
					c, x, y := ga.Temp[T](scope, shape, dst...), ga.Temp[T](scope, shape, src...), ga.Temp[T](scope, shape, src...)
					for _, a := range []*ga.Array[T]{c, x, y} {
						scope.Keep(ga.Randomize(a, 1))
					}
					if scope.Keep(op.run(c, x, y)); r.Rank() == 0 {
						b.ResetTimer()
					}
					for range b.N {
						scope.Keep(op.run(c, x, y))
					}
					if r.Rank() == 0 {
						b.StopTimer()
					}
					r.NoError(scope.Close())
				}, mix.Options()...)
			})
		}
	}
}
