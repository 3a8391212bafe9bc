package comm_test

import (
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func TestAllgatherInto(t *testing.T) {
	jobtest.Each(t, 3, func(r *jobtest.Rank) {
		all := []int{-1, -1, -1, -1, -1, -1, -1}
		mine := all[2*r.Rank():][:2]
		mine[0], mine[1] = r.Rank(), 10*r.Rank()
		r.NoError(comm.AllgatherInto(r.Comm, all, mine))
		r.Equal([]int{0, 0, 1, 10, 2, 20, -1}, all)

		r.ErrorIs(comm.AllgatherInto(r.Comm, all[:7-r.Rank()], []int{8, 9}), comm.ErrRange) // too short on one rank
		r.Equal([]int{0, 0, 1, 10, 2, 20, -1}, all)
	})
}
