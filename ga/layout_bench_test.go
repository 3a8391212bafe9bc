package ga_test

import (
	"cmp"
	"testing"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// onTwoRanks times b.N calls, on both ranks, of the step that prepare returns.
func onTwoRanks(b *testing.B, prepare func(*jobtest.Rank) (step func() error)) {
	for _, mix := range jobtest.Mixes(2) {
		b.Run(string(mix), func(b *testing.B) {
			b.ReportAllocs()
			jobtest.Run(b, 2, func(r *jobtest.Rank) {
				step := prepare(r)
				err := step()
				if r.Rank() == 0 {
					b.ResetTimer()
					defer b.StopTimer()
				}
				for n := 0; n < b.N && err == nil; n++ {
					err = step()
				}
				r.NoError(err)
			}, mix.Options()...)
		})
	}
}

func BenchmarkUpdateGhosts(b *testing.B) {
	onTwoRanks(b, func(r *jobtest.Rank) func() error {
		a, err := ga.New[float64](r.Runtime(), []int{1024, 1024}, ga.Chunk(1, 1024), ga.Ghosts(1, 1), ga.Periodic(true, true))
		r.NoError(err)
		return a.UpdateGhosts
	})
}

func BenchmarkNewFillDestroy(b *testing.B) {
	onTwoRanks(b, func(r *jobtest.Rank) func() error {
		rt := r.Runtime()
		return func() error {
			a, err := ga.New[float64](rt, []int{10, 10}, ga.Name("m"))
			if err != nil {
				return err
			}
			return cmp.Or(a.Fill(0), a.Destroy())
		}
	})
}
