package conformance

import (
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/strided"
)

// randomGhosts updates the ghosts of any layout, some wider than the whole array, after unfenced puts.
func randomGhosts[T ga.Number](r *jobtest.Rank, rt *armci.Runtime, rng *rand.Rand, shape []int, context string) {
	const boundary = 77
	widths, periodic := make([]int, len(shape)), make([]bool, len(shape))
	for n := range 3 {
		axis := rng.IntN(len(shape))
		widths[axis], periodic[axis] = 1+rng.IntN(2), rng.IntN(3) > 0
		if n == 0 && rng.IntN(2) == 0 {
			widths[axis] = rng.IntN(2*shape[axis] + 2)
		}
	}
	a, err := ga.New[T](rt, shape, append(gatest.BareLayout(rng, shape, rt.Size()), ga.Ghosts(widths...), ga.Periodic(periodic...))...)
	r.NoError(err, context)
	r.Equal(widths, a.GhostWidths())
	r.NoError(a.AccessGhosts(func(_ ga.Box, data strided.Block[T]) error {
		return strided.Copy(data, strided.Block[T]{Data: slices.Repeat([]T{boundary}, data.Len()), Shape: data.Shape})
	}))
	r.NoError(rt.Barrier())

	for _, split := range []bool{false, true, false} {
		model := gatest.NewModel[T](rng, shape)
		if rng.IntN(rt.Size()) == rt.Rank() {
			r.NoError(a.NbPut(nil, a.Bounds(), model.Data))
		}
		if split {
			r.NoError(a.StartGhosts(), context)
			model.Check(r, a, context)
			r.NoError(a.FinishGhosts(), context)
		} else {
			r.NoError(a.UpdateGhosts(), context)
		}
		r.NoError(a.AccessGhosts(func(box ga.Box, data strided.Block[T]) error {
			for axis, width := range widths {
				box.Lo[axis], box.Hi[axis] = box.Lo[axis]-width, box.Hi[axis]+width
			}
			want := model.Get(box)
			for n, index := range gatest.Indices(box) {
				for axis, i := range index {
					if !periodic[axis] && (i < 0 || i >= shape[axis]) {
						want[n] = boundary
					}
				}
			}
			if got := slices.Concat(slices.Collect(data.Rows())...); !slices.Equal(want, got) {
				r.Equal(want, got, "%s: %v", context, box)
			}
			return nil
		}))
		r.NoError(rt.Barrier())
	}
	r.NoError(a.Destroy())
}
