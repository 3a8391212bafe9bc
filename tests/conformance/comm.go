package conformance

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

// Collectives returns the cases of package comm's collectives, which hold for a group of any size.
func Collectives() []Case {
	return []Case{
		{"BroadcastFromEveryRoot", Ranks, broadcastFromEveryRoot},
		{"AllreduceAtEverySize", Ranks, allreduceAtEverySize},
		{"AllreduceByEveryOp", Ranks, allreduceByEveryOp},
		{"AllreduceGivesAllTheSameBits", Ranks, allreduceGivesAllTheSameBits},
		{"AllgatherAtEverySize", Ranks, allgatherAtEverySize},
		{"AllgatherRagged", Ranks, allgatherRagged},
		{"BarrierWaitsForAll", Ranks, barrierWaitsForAll},
		{"CollectivesShareStreamsWithGets", Ranks, collectivesAmongGets},
		{"MismatchNamesBothCalls", Ranks, mismatchNamesBothCalls},
		{"ErrorOfOneRankFailsAll", Ranks, errorOfOneRankFailsAll},
	}
}

func commCases() []Case { return slices.Concat(Collectives(), messageCases(), groupCases()) }

// collectiveLengths of 8-byte elements lie on both sides of each change of algorithm.
func collectiveLengths() []int { return []int{0, 1, 7, 513, 4093, 4094, 4095, 9001, 32_767} }

// ramp returns n values that differ from each other and from those of another seed.
func ramp(seed, n int) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = int64(seed+1)<<32 + int64(i)
	}
	return values
}

// sameValues is an assertion that stays quick and brief for long slices.
func sameValues[T comparable](r *jobtest.Rank, want, got []T) {
	r.Equal(len(want), len(got), "lengths")
	for i := range want {
		if want[i] != got[i] {
			r.Equal(want[i], got[i], "element %d of %d", i, len(want))
		}
	}
}

func broadcastFromEveryRoot(r *jobtest.Rank) {
	for root := range r.Size() {
		for _, n := range collectiveLengths() {
			data := ramp(r.Rank(), n)
			r.NoError(comm.Broadcast(r.Comm, data, root))
			sameValues(r, ramp(root, n), data)
		}
	}
}

func allreduceAtEverySize(r *jobtest.Rank) {
	for _, n := range collectiveLengths() {
		data, want := ramp(r.Rank(), n), make([]int64, n)
		for rank := range r.Size() {
			for i, v := range ramp(rank, n) {
				want[i] += v
			}
		}
		r.NoError(comm.Allreduce(r.Comm, comm.Sum, data))
		sameValues(r, want, data)
	}
}

// reducesTo checks an op against a serial fold of the ranks' values.
func reducesTo[T comm.Element](r *jobtest.Rank, op comm.Op, start T, value func(rank int) T, fold func(a, b T) T) {
	for rank := range r.Size() {
		start = fold(start, value(rank))
	}
	got, err := comm.Reduce(r.Comm, op, value(r.Rank()))
	r.NoError(err)
	r.Equal(start, got, "%v", op)
}

func allreduceByEveryOp(r *jobtest.Rank) {
	truth := func(b bool) int32 {
		if b {
			return 1
		}
		return 0
	}
	value := func(rank int) int32 { return []int32{-6, 3, 14, -7, 0, 2, -15}[rank%7] }
	for _, k := range []struct {
		op    comm.Op
		start int32
		fold  func(a, b int32) int32
	}{
		{comm.Sum, 0, func(a, b int32) int32 { return a + b }},
		{comm.Prod, 1, func(a, b int32) int32 { return a * b }},
		{comm.Min, 99, func(a, b int32) int32 { return min(a, b) }},
		{comm.Max, -99, func(a, b int32) int32 { return max(a, b) }},
		{comm.AbsMin, 99, func(a, b int32) int32 { return min(a, max(b, -b)) }},
		{comm.AbsMax, 0, func(a, b int32) int32 { return max(a, b, -b) }},
		{comm.LogicalAnd, 1, func(a, b int32) int32 { return truth(a != 0 && b != 0) }},
		{comm.LogicalOr, 0, func(a, b int32) int32 { return truth(a != 0 || b != 0) }},
		{comm.LogicalXor, 0, func(a, b int32) int32 { return truth(a != truth(b != 0)) }},
		{comm.BitAnd, -1, func(a, b int32) int32 { return a & b }},
		{comm.BitOr, 0, func(a, b int32) int32 { return a | b }},
		{comm.BitXor, 0, func(a, b int32) int32 { return a ^ b }},
	} {
		reducesTo(r, k.op, k.start, value, k.fold)
	}
	reducesTo(r, comm.Prod, 1, func(rank int) complex128 { return complex(float64(rank), 1) }, func(a, b complex128) complex128 { return a * b })
	reducesTo(r, comm.Sum, 0, func(int) uint8 { return 200 }, func(a, b uint8) uint8 { return a + b })
	reducesTo(r, comm.AbsMax, 0, func(rank int) float32 { return -float32(rank) - 0.5 }, func(a, b float32) float32 { return max(a, -b) })

	_, err := comm.Reduce(r.Comm, comm.Min, 1i)
	r.ErrorIs(err, comm.ErrType)
	_, err = comm.Reduce(r.Comm, comm.BitOr, 1.5)
	r.ErrorIs(err, comm.ErrType)
}

func allreduceGivesAllTheSameBits(r *jobtest.Rank) {
	for _, n := range []int{5, 5000} {
		data := make([]float64, n)
		for i := range data {
			data[i] = 1 / float64(3+i+7*r.Rank()*r.Rank())
		}
		r.NoError(comm.Allreduce(r.Comm, comm.Sum, data))
		first := slices.Clone(data)
		r.NoError(comm.Broadcast(r.Comm, first, 0))
		sameValues(r, first, data)
	}
}

func allgatherAtEverySize(r *jobtest.Rank) {
	for _, n := range collectiveLengths() {
		var want []int64
		for rank := range r.Size() {
			want = append(want, ramp(rank, n)...)
		}
		all, err := comm.Allgather(r.Comm, ramp(r.Rank(), n))
		r.NoError(err)
		sameValues(r, want, all)
	}
}

func allgatherRagged(r *jobtest.Rank) {
	length := func(rank int) int { return []int{3, 0, 5000, 1}[rank%4] }
	parts, err := comm.AllgatherRagged(r.Comm, ramp(r.Rank(), length(r.Rank())))
	r.NoError(err)
	r.Equal(r.Size(), len(parts))
	for rank, part := range parts {
		sameValues(r, ramp(rank, length(rank)), part)
	}
}

func barrierWaitsForAll(r *jobtest.Rank) {
	w, err := win.Allocate[int](r.Comm, 1)
	r.NoError(err)
	r.NoError(w.LockAll())
	for round := 1; round <= 20; round++ {
		_, err := w.FetchAndOp(win.Sum, 1, 0, 0)
		r.NoError(err)
		r.NoError(r.Barrier())
		arrived, err := w.FetchAndOp(win.NoOp, 0, 0, 0)
		r.NoError(err)
		r.GreaterOrEqual(arrived, round*r.Size())
	}
	r.NoError(w.UnlockAll())
	r.NoError(w.Free())
}

// collectivesAmongGets has messages arrive between replies, for ranks that spin and ranks that sleep.
func collectivesAmongGets(r *jobtest.Rank) {
	const n, rounds = 40_000, 30
	w, err := win.Allocate[int64](r.Comm, n, win.AlwaysOpen())
	r.NoError(err)
	copy(w.Local(), ramp(r.Rank(), n))
	r.NoError(r.Barrier())
	var over atomic.Bool
	var getter errgroup.Group
	getter.Go(func() error {
		for i, got := 0, make([]int64, n); !over.Load(); i++ {
			rank, part := i%r.Size(), got[:[]int{1, 700, n}[i/r.Size()%3]]
			if err := w.Get(part, rank, 0); err != nil {
				return err
			} else if !slices.Equal(part, ramp(rank, len(part))) {
				return fmt.Errorf("get %d from rank %d has wrong values", i, rank)
			}
			runtime.Gosched()
		}
		return nil
	})
	for round := range rounds {
		if round%3 == 0 && round/3%r.Size() == r.Rank() {
			time.Sleep(time.Millisecond)
		}
		sum, err := comm.Reduce(r.Comm, comm.Sum, round)
		r.NoError(err)
		r.Equal(round*r.Size(), sum)
	}
	over.Store(true)
	r.NoError(getter.Wait())
	r.NoError(w.Free())
}

func mismatchNamesBothCalls(r *jobtest.Rank) {
	if r.Size() == 1 {
		return
	}
	type call struct {
		text string
		do   func() error
	}
	calls := []call{
		{"comm.Barrier", r.Barrier},
		{"comm.Allreduce of 2 int64 by Sum", func() error { return comm.Allreduce(r.Comm, comm.Sum, ramp(0, 2)) }},
		{"comm.Allreduce of 2 int64 by Max", func() error { return comm.Allreduce(r.Comm, comm.Max, ramp(0, 2)) }},
		{"comm.Allreduce of 2 float64 by Max", func() error { return comm.Allreduce(r.Comm, comm.Max, []float64{1, 2}) }},
		{"comm.Allreduce of 9000 int64 by Max", func() error { return comm.Allreduce(r.Comm, comm.Max, ramp(0, 9000)) }},
		{"comm.Broadcast of 9000 int64 from rank 0", func() error { return comm.Broadcast(r.Comm, ramp(0, 9000), 0) }},
		{"comm.Broadcast of 9000 int64 from rank 1", func() error { return comm.Broadcast(r.Comm, ramp(0, 9000), 1) }},
		{"comm.Allgather of 3 int64", func() error { return errorOf(comm.Allgather(r.Comm, ramp(0, 3))) }},
		{"comm.Allgather of 4 int64", func() error { return errorOf(comm.Allgather(r.Comm, ramp(0, 4))) }},
		{"win.Allocate(int32", func() error { return errorOf(win.Allocate[int32](r.Comm, 1)) }},
		{"comm.Group([0 1])", func() error { return errorOf(r.Group([]int{0, 1})) }},
		{"comm.Group([1 0])", func() error { return errorOf(r.Group([]int{1, 0})) }},
	}
	for i, usual := range calls {
		unusual := calls[(i+1)%len(calls)]
		for _, odd := range []int{0, 1 + i%(r.Size()-1)} {
			mine := usual
			if r.Rank() == odd {
				mine = unusual
			}
			err := mine.do()
			r.ErrorIs(err, comm.ErrMismatch)
			r.ErrorContains(err, " is in "+usual.text)
			r.ErrorContains(err, " is in "+unusual.text)
			stillAgree(r, r.Comm)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

// stillAgree checks that the collectives of a group work.
func stillAgree(r *jobtest.Rank, c *comm.Comm) {
	sum, err := comm.Reduce(c, comm.Sum, c.Rank()+1)
	r.NoError(err)
	r.Equal(c.Size()*(c.Size()+1)/2, sum)
}

func errorOfOneRankFailsAll(r *jobtest.Rank) {
	for culprit := range r.Size() {
		call, root := comm.Call{Name: "checkpoint"}, 0
		if r.Rank() == culprit {
			call.Err, root = errors.New("the disk is full"), r.Size()
		}
		r.ErrorContains(r.Agree(call), "the disk is full")
		r.ErrorIs(comm.Broadcast(r.Comm, ramp(0, 5000), root), comm.ErrRank)
		stillAgree(r, r.Comm)
	}

	// Of several errors all ranks get the class of the first, and so take the same branch.
	length := 1 << 50
	if r.Rank() == 0 {
		length = -1
	}
	r.ErrorIs(errorOf(win.Allocate[int64](r.Comm, length)), comm.ErrArgument)
	stillAgree(r, r.Comm)
}
