package conformance

import (
	"errors"
	"math"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/strided"
)

func serviceCases() []Case {
	flavours := armciSetups(false)[:2]
	return []Case{
		underSetups("armci/FetchAddGivesEachNumberOnce", flavours[:1], fetchAddsAreUnique),
		underSetups("armci/FetchAddAndAccumulateLoseNothing", flavours[1:], fetchAddsAmongAccumulates),
		underSetups("armci/SwapAndCompareAndSwap", flavours, swapsLoseNothing),
		underSetups("armci/AFlagFollowsItsData", flavours, flagFollowsData),
		underSetups("armci/BadFlagsWriteNothing", flavours, badFlags),
		underSetups("armci/IrregularAndEmptyAllocations", flavours, irregularAllocations),
		underSetups("armci/AFailedAllocationFailsOnAllRanks", flavours, failedAllocations),
		underSetups("armci/AViewSharesItsAllocation", flavours, viewsOfAllocations),
		underSetups("armci/SubgroupsCloseWithTheirParent", flavours, runtimesOnSubgroups),
		underSetups("armci/TopologyAndScopes", flavours[:1], topologyAndScopes),
		underSetups("armci/SelectCopiesTheWinningRecord", flavours[:1], selectRecords),
		{Name: "armci/GroupsAmongMembersOnly", Ranks: Ranks, Run: noncollectiveRuntimes},
		{Name: "armci/ShmLimitIsEnforced", Ranks: Ranks, Run: shmLimit},
		{Name: "armci/SettingsThatMustAgree", Ranks: Ranks, Run: settingsMustAgree},
		{Name: "armci/SettingsThatCompleteWrites", Ranks: Ranks, Run: settingsCompleteWrites},
	}
}

func armciMalloc[T armci.Number](r *jobtest.Rank, rt *armci.Runtime, n int) *armci.Allocation[T] {
	memory, err := armci.Malloc[T](rt, n)
	r.NoError(err)
	return memory
}

func fetchAddsAreUnique(run *armciRun) {
	word, drawn := armciMalloc[int64](run.Rank, run.rt, 1).At(0), make([]int64, quickOrHeavy(300, 10_000))
	for i := range drawn {
		var err error
		drawn[i], err = word.FetchAdd(1)
		run.NoError(err)
	}
	all, err := comm.Allgather(run.Comm, drawn)
	run.NoError(err)
	slices.Sort(all)
	for i, number := range all {
		run.EqualValues(i, number)
	}
}

func fetchAddsAmongAccumulates(run *armciRun) {
	const n, word, every = 600, 301, 10
	memory, rounds := armciMalloc[int32](run.Rank, run.rt, n), quickOrHeavy(300, 10_000)
	ones := slices.Repeat([]int32{1}, n)
	for i := range rounds {
		_, err := memory.At(0).Add(word).FetchAdd(1)
		if run.NoError(err); i%every == 0 {
			run.NoError(memory.At(0).Acc(3, ones))
		}
	}
	run.NoError(run.rt.Barrier())
	want := slices.Repeat([]int32{int32(3 * run.Size() * rounds / every)}, n)
	want[word] += int32(run.Size() * rounds)
	run.NoError(memory.At(0).Get(ones))
	run.Equal(want, ones)
}

func swapsLoseNothing(run *armciRun) {
	words, me := armciMalloc[int64](run.Rank, run.rt, 2).At(1), int64(run.Comm.Rank())
	swapped, err := words.Swap(me + 1)
	run.NoError(err)
	seen, err := words.Add(1).CompareAndSwap(0, me+1)
	run.NoError(err)
	run.NoError(run.rt.Barrier())
	last := make([]int64, 2)
	run.NoError(words.Get(last))
	all, err := comm.Allgather(run.Comm, []int64{swapped})
	run.NoError(err)
	run.ElementsMatch([]int64{0, 1, 2, 3, 4}, append(all, last[0]))
	if last[1] == me+1 {
		run.Zero(seen, "the winner found the word untouched")
	} else {
		run.Equal(last[1], seen, "a loser found the winner's value")
	}
}

// flagFollowsData has each rank write to the next, and flag first that rank and then another.
func flagFollowsData(run *armciRun) {
	const n = 4096
	rounds, me, size := quickOrHeavy(6, 200), run.Comm.Rank(), run.Size()
	data, flags := armciMalloc[float64](run.Rank, run.rt, 2*n*rounds), armciMalloc[int32](run.Rank, run.rt, rounds)
	got := make([]float64, 2*n)
	for round := range rounds {
		ahead := 1 + round%2
		there, flag := data.At(run.next).Add(2*n*round), flags.At((me+ahead)%size).Add(round)
		values := slices.Repeat([]float64{float64(round + 1)}, 2*n)
		if round%3 == 0 {
			run.NoError(there.PutSFlag(strided.Matrix(values, 2, n, n), []int{1, 2}, flag, 9))
		} else {
			run.NoError(there.PutFlag(values, flag, 9))
		}
		run.NoError(flags.At(me).Add(round).WaitFor(9))
		run.NoError(data.At((me + size + 1 - ahead) % size).Add(2 * n * round).Get(got))
		run.True(slices.Equal(values, got), "round %d", round)
	}
}

func badFlags(run *armciRun) {
	memory := armciMalloc[int32](run.Rank, run.rt, 2)
	p, one := memory.At(run.next), []int32{1}
	run.ErrorIs(p.PutFlag(one, p.Add(2), 1), comm.ErrRange)
	run.ErrorIs(p.PutFlag(one, memory.At(-1), 1), comm.ErrRank)
	run.ErrorIs(p.PutFlag(one, armci.Ptr[int32]{}, 1), comm.ErrFreed)
	run.ErrorIs(p.Add(2).PutFlag(one, p, 1), comm.ErrRange)
	run.ErrorIs(armci.Ptr[int32]{}.PutFlag(one, p, 1), comm.ErrFreed)
	run.ErrorIs(p.WaitFor(1), comm.ErrRank)
	run.ErrorIs(memory.At(run.Comm.Rank()).Add(2).WaitFor(1), comm.ErrRange)
	run.ErrorIs(armci.Ptr[int32]{}.WaitFor(1), comm.ErrFreed)
	run.NoError(run.rt.Barrier())
	run.Equal([]int32{0, 0}, memory.Local())
}

func irregularAllocations(run *armciRun) {
	for _, sizes := range [][]int{{0, 24, 0, 8}, {0, 0, 0, 0}, {1, 3, 5, 7}} {
		memory := armciMalloc[float32](run.Rank, run.rt, sizes[run.Comm.Rank()])
		for rank, n := range sizes {
			run.Equal(n, memory.Len(rank))
			run.NoError(memory.At(rank).Put(nil))
			run.NoError(memory.At(rank).Acc(2, slices.Repeat([]float32{1}, n)))
			run.ErrorIs(memory.At(rank).Add(n).PutValue(1), comm.ErrRange)
		}
		run.NoError(run.rt.Barrier())
		run.True(slices.Equal(slices.Repeat([]float32{8}, sizes[run.Comm.Rank()]), memory.Local()))
		run.NoError(memory.Free())
	}
}

func failedAllocations(run *armciRun) {
	for _, c := range []struct {
		n     int
		class error
	}{{1 << 61, comm.ErrNoMemory}, {1 << 50, comm.ErrNoMemory}, {-1, comm.ErrArgument}} {
		_, err := armci.Malloc[float64](run.rt, []int{1, 1, c.n, 1}[run.Comm.Rank()])
		run.ErrorIs(err, c.class)
	}
	run.NoError(armciMalloc[float64](run.Rank, run.rt, 1).At(run.next).PutValue(1))
}

func viewsOfAllocations(run *armciRun) {
	reals := armciMalloc[float64](run.Rank, run.rt, 5)
	pairs := armci.As[complex128](reals)
	run.Equal(2, pairs.Len(run.next))
	run.NoError(pairs.At(run.next).Add(1).Acc(1i, []complex128{3 + 4i}))
	run.ErrorIs(pairs.At(run.next).Add(2).PutValue(1), comm.ErrRange)
	run.NoError(run.rt.Barrier())
	run.Equal([]float64{0, 0, -4, 3, 0}, reals.Local())
	run.NoError(pairs.Free())
	run.ErrorIs(reals.Free(), comm.ErrFreed)
	run.ErrorIs(reals.At(0).PutValue(1), comm.ErrFreed)
}

// countMembers has each rank of a runtime add 1 on its first rank, and leaves the allocation alive.
func countMembers(r *jobtest.Rank, rt *armci.Runtime, want int) *armci.Allocation[int64] {
	memory := armciMalloc[int64](r, rt, 1)
	r.NoError(memory.At(0).Acc(1, []int64{1}))
	r.NoError(rt.Barrier())
	got, err := memory.At(0).GetValue()
	r.NoError(err)
	r.EqualValues(want, got)
	return memory
}

func runtimesOnSubgroups(run *armciRun) {
	me, parent := run.Comm.Rank(), run.setup.start(run.Rank)
	half, err := parent.Split(me%2, -me)
	run.NoError(err)
	run.Equal(1-me/2, half.Rank())
	left := countMembers(run.Rank, half, 2)
	run.ErrorIs(parent.FreeAll(comm.Call{Name: "free"}, left), comm.ErrArgument)
	alone, err := half.Split(me, 0)
	run.NoError(err)

	three, err := parent.Group([]int{3, 0, 2})
	run.NoError(err)
	if run.Equal(me == 1, three == nil); three != nil {
		countMembers(run.Rank, three, 3)
		run.NoError(three.Close())
		run.ErrorIs(three.Barrier(), comm.ErrFreed)
	}
	// Pairs that overlap in a ring must still close.
	for first := range run.Size() {
		if pair := []int{first, (first + 1) % run.Size()}; slices.Contains(pair, me) {
			rt, err := parent.GroupAmong(pair)
			run.NoError(err)
			countMembers(run.Rank, rt, 2)
		}
	}
	_, err = parent.Group([]int{0, 9})
	run.ErrorIs(err, comm.ErrRank)

	run.NoError(parent.Close())
	run.ErrorIs(left.At(0).PutValue(1), comm.ErrFreed)
	for _, rt := range []*armci.Runtime{parent, half, alone} {
		run.ErrorIs(rt.Close(), comm.ErrFreed)
		_, err = armci.Malloc[int32](rt, 1)
		run.ErrorIs(err, comm.ErrFreed)
		_, err = rt.Split(0, 0)
		run.ErrorIs(err, comm.ErrFreed)
	}
}

func noncollectiveRuntimes(r *jobtest.Rank) {
	rt := r.Runtime(armci.Set("ARMCI_NONCOLLECTIVE_GROUPS", "1"))
	if r.Rank() != 0 {
		pair, err := rt.Group([]int{3, 1})
		r.NoError(err)
		if r.Equal(r.Rank() == 2, pair == nil); pair != nil {
			countMembers(r, pair, 2)
		}
	}
	r.NoError(rt.Close())
}

func topologyAndScopes(run *armciRun) {
	me, t := run.Comm.Rank(), run.rt.Topology()
	memory := armciMalloc[int32](run.Rank, run.rt, 1)
	for rank, host := range t.HostOf {
		run.Contains(t.Ranks[host], rank)
		run.Equal(host != t.Host, memory.Window().Remote(rank))
	}
	host, err := run.rt.HostGroup()
	run.NoError(err)
	run.Equal(me, t.Ranks[t.Host][host.Rank()])
	countMembers(run.Rank, host, len(t.Ranks[t.Host]))
	leaders, err := run.rt.LeaderGroup()
	run.NoError(err)
	if run.Equal(host.Rank() == 0, leaders != nil); leaders != nil {
		run.Equal(t.Host, leaders.Rank())
		countMembers(run.Rank, leaders, len(t.Ranks))
	}
	parent, left, right := run.rt.Tree()
	run.Equal([][]int{{-1, 1, 2}, {0, 3, -1}, {0, -1, -1}, {1, -1, -1}}[me], []int{parent, left, right})
}

func selectRecords(run *armciRun) {
	me, nan := run.Comm.Rank(), math.NaN()
	for _, c := range []struct {
		op      comm.Op
		keys    []float64
		abstain []int
		winner  int
	}{
		{comm.Min, []float64{3, -1, 2, -1}, nil, 1},
		{comm.Max, []float64{3, -1, 7, 5}, []int{2}, 3},
		{comm.Min, []float64{nan, 4, 2, nan}, nil, 2},
		{comm.Max, []float64{nan, -4, nan, -5}, nil, 1},
		{comm.Max, []float64{1, 2, 3, 4}, []int{0, 1, 2, 3}, -1},
	} {
		record := []int32{int32(me), 7}
		winner, best, err := armci.Select(run.rt, c.op, c.keys[me], record, !slices.Contains(c.abstain, me))
		run.NoError(err)
		if run.Equal(c.winner, winner); winner < 0 {
			winner = me
		} else {
			run.Equal(c.keys[winner], best)
		}
		run.Equal([]int32{int32(winner), 7}, record)
	}
	_, _, err := armci.Select(run.rt, comm.Sum, 1.0, []byte{}, true)
	run.ErrorIs(err, comm.ErrArgument)
	_, _, err = armci.Select(run.rt, []comm.Op{comm.Min, comm.Max}[me%2], 1.0, []byte{}, true)
	run.ErrorIs(err, comm.ErrMismatch)
}

func shmLimit(r *jobtest.Rank) {
	for _, allocate := range []string{"1", "0"} {
		limit := []string{"0", "1K", "1M", "1M"}[r.Rank()]
		rt := r.Runtime(armci.Set("ARMCI_SHM_LIMIT", limit), armci.Set("ARMCI_USE_WIN_ALLOCATE", allocate))
		child, err := rt.Split(0, 0)
		r.NoError(err)
		first := armciMalloc[float64](r, child, 100)
		for _, n := range []int{29, math.MaxInt} {
			_, err = armci.Malloc[float64](rt, n)
			r.ErrorIs(err, comm.ErrNoMemory)
		}
		_, err = armci.Malloc[float64](rt, 29)
		r.ErrorContains(err, "224 bytes left of ARMCI_SHM_LIMIT=1024")
		r.NoError(errors.Join(armciMalloc[float64](r, rt, 28).Free(), first.Free()))
		// What a rank was charged for an allocation that failed elsewhere is given back.
		_, err = armci.Malloc[float64](rt, []int{-1, 128, 0, 0}[r.Rank()])
		r.ErrorIs(err, comm.ErrArgument)
		armciMalloc[float64](r, rt, 128)
		r.NoError(rt.Close())
	}
}

func settingsMustAgree(r *jobtest.Rank) {
	for _, name := range []string{"ARMCI_USE_WIN_ALLOCATE", "ARMCI_NONCOLLECTIVE_GROUPS"} {
		_, err := armci.New(r.Comm, armci.Set(name, []string{"0", "0", "1", "0"}[r.Rank()]))
		r.ErrorIs(err, comm.ErrMismatch)
		r.ErrorContains(err, name+"=true")
	}
	_, err := armci.New(r.Comm, armci.Set("ARMCI_IOV_METHOD", []string{"auto", "Batched", "direct", "fast"}[r.Rank()]))
	r.ErrorIs(err, comm.ErrArgument)
	r.ErrorContains(err, "CONSRV")
}

// settingsCompleteWrites reads another rank's write with only a message barrier in between.
func settingsCompleteWrites(r *jobtest.Rank) {
	for _, name := range []string{"ARMCI_MSG_BARRIER_SYNCS", "ARMCI_NO_FLUSH_LOCAL"} {
		rt := r.Runtime(armci.Set(name, "yes"))
		memory := armciMalloc[int64](r, rt, 1<<15)
		values := slices.Repeat([]int64{5}, 1<<15)
		r.NoError(memory.At((r.Rank() + 3) % r.Size()).Put(values))
		r.NoError(rt.MessageBarrier())
		r.True(slices.Equal(values, memory.Local()), name)
		r.NoError(rt.Close())
	}
}
