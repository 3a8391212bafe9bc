package conformance

import (
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func arrayAccumulatesAtOnce(r *jobtest.Rank) {
	const goroutines, rounds = 3, 10
	rt, rng := r.Runtime(), gatest.Rand(1)
	model := gatest.NewModel[float64](rng, []int{17, 9})
	a := model.Distribute(r, rt, ga.Tiled(4, 4))
	values := gatest.Values[float64](rng, len(model.Data))
	var group errgroup.Group
	for range goroutines {
		group.Go(func() error {
			var h armci.Handle
			for range rounds {
				_ = a.NbAcc(&h, a.Bounds(), 2, values)
				_ = h.Keep(a.Acc(a.Bounds(), 1, values))
			}
			return h.Wait()
		})
	}
	r.NoError(group.Wait())
	model.Acc(a.Bounds(), float64(3*goroutines*rounds*r.Size()), values)
	model.Check(r, a)
	r.NoError(rt.Close())
}

func arrayFence(r *jobtest.Rank) {
	rt := r.Runtime()
	a, err := ga.New[int32](rt, []int{5000}, ga.Restrict(1))
	r.NoError(err)
	values := gatest.Values[int32](gatest.Rand(1), 5000)
	if rt.Rank() == 0 {
		r.NoError(a.NbPut(nil, a.Bounds(), values))
		r.NoError(a.Fence())
	}
	r.NoError(r.Barrier()) // of the group, which completes nothing
	for _, data := range a.Local() {
		r.Equal(values, data.Data)
	}
	r.NoError(rt.Close())
}

func arrayCounter(r *jobtest.Rank) {
	const tasks = 100
	rt := r.Runtime()
	counter, err := ga.NewCounter(rt)
	r.NoError(err)
	drawn := make([]int, tasks)
	for task := range counter.Range(tasks) {
		drawn[task]++
	}
	r.NoError(counter.Reset())
	promised := -1
	for task, next := range counter.RangeAhead(tasks) {
		r.Contains([]int{-1, task}, promised)
		drawn[task], promised = drawn[task]+1, next
	}
	r.Equal(-1, promised)
	r.NoError(counter.Err())
	r.NoError(comm.Allreduce(r.Comm, comm.Sum, drawn))
	r.Equal(slices.Repeat([]int{2}, tasks), drawn)

	r.NoError(counter.Destroy())
	r.Empty(slices.Collect(counter.Range(tasks)))
	r.ErrorIs(counter.Err(), comm.ErrFreed)
	r.NoError(rt.Close())
}

// MirroredArrays checks that each host's copy is its own until the copies are merged.
func MirroredArrays(r *jobtest.Rank) {
	rt := r.Runtime()
	hostOf, _ := r.Hosts()
	me := rt.Rank()
	for seed := range 4 {
		rng := gatest.Rand(seed)
		shape := gatest.Shape(rng, 1+seed, 200)
		start := gatest.NewModel[complex64](rng, shape)
		a := start.Distribute(r, rt, ga.Mirrored(), gatest.Cut(rng, shape))
		r.True(a.Mirrored())
		r.Equal(hostOf[me] != 0, a.Replica())
		pieces, err := a.Locate(a.Bounds())
		r.NoError(err)
		for _, piece := range pieces {
			r.Equal(hostOf[me], hostOf[piece.Rank])
		}

		near := &gatest.Model[complex64]{Shape: shape, Data: slices.Clone(start.Data)}
		sum := &gatest.Model[complex64]{Shape: shape, Data: make([]complex64, len(start.Data))}
		for rank, host := range hostOf {
			box := gatest.Box(rng, shape)
			values := gatest.Values[complex64](rng, box.Len())
			if rank == me {
				r.NoError(a.Acc(box, 1, values))
			}
			if host == hostOf[me] {
				near.Acc(box, 1, values)
			}
			if sum.Acc(box, 1, values); slices.Index(hostOf, host) == rank {
				sum.Acc(a.Bounds(), 1, start.Data)
			}
		}
		spread, _ := gatest.New[complex64](r, rt, rng, shape)
		r.NoError(a.MergeInto(spread))
		sum.Check(r, spread)
		near.Check(r, a)

		box := gatest.Box(rng, shape)
		r.NoError(a.Patch(box).Merge())
		near.Put(box, sum.Get(box))
		near.Check(r, a)

		r.ErrorIs(spread.Merge(), comm.ErrArgument)
		r.ErrorIs(a.MergeInto(a), comm.ErrArgument)
		r.False(ga.SameLayout(a, spread))
	}
	r.NoError(rt.Close())
}

func arrayCollectivesFailTogether(r *jobtest.Rank) {
	rt, odd := r.Runtime(), r.Rank()%2
	for _, option := range []ga.Option{
		ga.Name([]string{"a", "b"}[odd]), ga.Chunk(2 + odd), ga.BlockCyclic(1 + odd), ga.Tiled(1 + odd),
		ga.Irregular([]int{0, odd}), ga.Restrict(odd), ga.Ghosts(odd), ga.Periodic(odd == 1),
		[]ga.Option{ga.Mirrored(), ga.Name("")}[odd],
	} {
		_, err := ga.New[int64](rt, []int{6}, ga.Ghosts(1), option)
		r.ErrorIs(err, comm.ErrMismatch)
	}
	_, err := ga.New[int64](rt, []int{6 + odd})
	r.ErrorIs(err, comm.ErrMismatch)

	model := gatest.NewModel[int64](gatest.Rand(1), []int{6})
	a, gone := model.Distribute(r, rt, ga.Ghosts(1)), model.Distribute(r, rt, ga.Ghosts(1))
	r.ErrorIs(a.Fill(int64(odd)), comm.ErrMismatch)
	r.ErrorIs(a.Patch(ga.Box{Lo: []int{odd}, Hi: []int{3}}).Fill(1), comm.ErrMismatch)
	r.ErrorIs([]*ga.Array[int64]{a, gone}[odd].Destroy(), comm.ErrMismatch)
	r.NoError(gone.Destroy())

	scope := ga.NewScope(rt)
	for _, bad := range []struct {
		array *ga.Array[int64]
		class error
	}{
		{gone, comm.ErrFreed},
		{a.Patch(ga.Box{Lo: []int{0}, Hi: []int{7}}), comm.ErrRange},
		{ga.Temp[int64](scope, []int{-1}), comm.ErrArgument},
	} {
		mine := []*ga.Array[int64]{a, bad.array}[odd]
		_, err = mine.Duplicate()
		for _, err := range []error{err, mine.Fill(1), mine.UpdateGhosts(), mine.StartGhosts(), mine.Destroy(), bad.array.Err()} {
			r.ErrorIs(err, bad.class)
		}
	}

	r.ErrorIs(a.FinishGhosts(), comm.ErrEpoch)
	r.NoError(a.StartGhosts())
	r.ErrorIs(a.UpdateGhosts(), comm.ErrEpoch)
	r.ErrorIs([]func() error{a.FinishGhosts, rt.Barrier}[odd](), comm.ErrMismatch)
	r.NoError(a.FinishGhosts())
	model.Check(r, a)
	r.NoError(rt.Close())
}
