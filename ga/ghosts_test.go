package ga_test

import (
	"slices"
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/strided"
)

func TestGhostUpdatesDoNotMixTheirMessages(t *testing.T) {
	jobtest.Each(t, 3, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		ring := func(first int32) *ga.Array[int32] {
			a := ga.Temp[int32](scope, []int{3}, ga.Ghosts(1), ga.Periodic(true))
			r.NoError(ga.Enumerate(a, first, 1))
			return a
		}
		check := func(a *ga.Array[int32], first int32) {
			me := int32(r.Rank())
			r.NoError(a.AccessGhosts(func(_ ga.Box, data strided.Block[int32]) error {
				r.Equal([]int32{first + (me+2)%3, first + me, first + (me+1)%3}, slices.Clone(data.Data))
				return nil
			}))
		}
		abandoned, outer, inner := ring(10), ring(20), ring(30)
		r.NoError(abandoned.StartGhosts())
		r.NoError(outer.StartGhosts())
		r.NoError(abandoned.Destroy())
		r.ErrorIs(abandoned.FinishGhosts(), comm.ErrFreed)
		r.NoError(inner.UpdateGhosts())
		r.NoError(outer.FinishGhosts())
		check(inner, 30)
		check(outer, 20)
		r.NoError(scope.Close())
	})
}
