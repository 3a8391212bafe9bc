package npy_test

import (
	"path/filepath"
	"testing"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/npy"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// BenchmarkFile moves 128 MiB on two ranks, in a layout of small blocks.
func BenchmarkFile(b *testing.B) {
	const edge = 4096
	for name, call := range map[string]func(string, *ga.Array[float64]) error{"Save": npy.Save[float64], "Load": npy.Load[float64]} {
		b.Run(name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "a.npy")
			b.SetBytes(8 * edge * edge)
			jobtest.Run(b, 2, func(r *jobtest.Rank) {
				a, err := ga.New[float64](r.Runtime(), []int{edge, edge}, ga.BlockCyclic(32, 32))
				r.NoError(err)
				if r.NoError(npy.Save(path, a)); r.Rank() == 0 {
					b.ResetTimer()
					defer b.StopTimer()
				}
				for range b.N {
					r.NoError(call(path, a))
				}
			})
		})
	}
}
