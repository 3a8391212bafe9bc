package conformance

import (
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

func groupCases() []Case {
	return []Case{
		{"SplitOrdersByKey", Ranks, splitOrdersByKey},
		{"GroupsOfEveryShape", Ranks, groupsOfEveryShape},
		{"GroupsKeepTrafficApart", Ranks, groupsKeepTrafficApart},
		{"GroupMisuse", Ranks, groupMisuse},
	}
}

func splitOrdersByKey(r *jobtest.Rank) {
	half, err := r.Split([]int{7, -1, 7, 7}[r.Rank()], []int{5, 0, 5, -5}[r.Rank()])
	r.NoError(err)
	if r.Rank() == 1 {
		r.Nil(half)
		return
	}
	members, err := comm.Allgather(half, []int{r.Rank()})
	r.NoError(err)
	r.Equal([]int{3, 0, 2}, members)
	r.Equal(3, half.Translate(0, r.Comm))
	r.Equal(2, r.Translate(2, half))
	r.Equal(-1, r.Translate(1, half))
	r.Equal(-1, r.Translate(4, half))
	r.NoError(half.Free())
}

// The lists overlap, and some interleave the hosts of a mixed job.
func groupsOfEveryShape(r *jobtest.Rank) {
	for _, list := range [][]int{{2}, {3, 0}, {0, 1}, {0, 2, 1}, {3, 1, 2, 0}} {
		if !slices.Contains(list, r.Rank()) {
			continue
		}
		group, err := r.GroupAmong(list)
		r.NoError(err)
		r.Equal(r.Rank(), list[group.Rank()])
		inner := &jobtest.Rank{Comm: group, Assertions: r.Assertions}
		broadcastFromEveryRoot(inner)
		allreduceAtEverySize(inner)
		allgatherAtEverySize(inner)
		r.NoError(group.Free())
	}
}

func groupsKeepTrafficApart(r *jobtest.Rank) {
	twin, err := r.Duplicate()
	r.NoError(err)
	groups, next := []*comm.Comm{r.Comm, twin}, (r.Rank()+1)%r.Size()
	r.NoError(comm.Send(twin, []int{1}, next, 0))
	r.NoError(comm.Send(r.Comm, []int{0}, next, 0))
	var both errgroup.Group
	got, sums := make([]int, 2), make([]int, 2)
	for i, group := range groups {
		both.Go(func() error {
			for range 30 {
				sum, err := comm.Reduce(group, comm.Sum, i+1)
				if sums[i] += sum; err != nil {
					return err
				}
			}
			return errorOf(comm.Recv(group, got[i:i+1], comm.AnyRank, comm.AnyTag))
		})
	}
	r.NoError(both.Wait())
	r.Equal([]int{0, 1}, got)
	r.Equal([]int{30 * r.Size(), 60 * r.Size()}, sums)
	r.NoError(twin.Free())
}

func groupMisuse(r *jobtest.Rank) {
	r.ErrorIs(errorOf(r.Group([]int{0, 4})), comm.ErrRank)
	r.ErrorIs(errorOf(r.Group([]int{1, 1})), comm.ErrArgument)
	r.ErrorIs(errorOf(r.GroupAmong([]int{(r.Rank() + 1) % r.Size()})), comm.ErrArgument)

	twin, err := r.Duplicate()
	r.NoError(err)
	w, err := win.Allocate[int](twin, 1)
	r.NoError(err)
	r.ErrorIs(twin.Free(), comm.ErrArgument)
	r.NoError(w.Free())
	unanswered := comm.StartRecv(twin, []int{0}, comm.AnyRank, 0)
	r.NoError(twin.Free())

	r.True(unanswered.Ready())
	r.ErrorIs(comm.WaitAll(unanswered), comm.ErrFreed)
	r.ErrorIs(twin.Free(), comm.ErrFreed)
	r.ErrorIs(twin.Barrier(), comm.ErrFreed)
	r.ErrorIs(comm.Send(twin, []int{1}, 0, 0), comm.ErrFreed)
	r.ErrorIs(errorOf(twin.Duplicate()), comm.ErrFreed)
	r.ErrorIs(errorOf(win.Allocate[int](twin, 1)), comm.ErrFreed)
}
