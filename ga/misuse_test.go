package ga_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/strided"
)

// boxCalls returns the errors of every transfer of a box that does not wrap.
func boxCalls(a *ga.Array[float64], box ga.Box, buf []float64) []error {
	var h armci.Handle
	block, steps := strided.Block[float64]{Data: buf, Shape: []int{4, 6}}, []int{1, 1}
	if len(box.Lo) == len(box.Hi) && box.Len() > 0 {
		block.Shape = box.Shape()
	}
	return []error{
		a.Get(box, buf), a.Put(box, buf), a.Acc(box, 1, buf),
		a.GetBlock(box, block), a.PutBlock(box, block), a.AccBlock(box, 1, block),
		a.GetEvery(box, steps, buf), a.PutEvery(box, steps, buf), a.AccEvery(box, steps, 1, buf),
		a.NbGet(&h, box, buf), a.NbPut(&h, box, buf), a.NbAcc(nil, box, 1, buf),
		a.NbGetBlock(&h, box, block), a.NbPutBlock(&h, box, block), a.NbAccBlock(&h, box, 1, block),
		h.Wait(),
	}
}

func periodicCalls(a *ga.Array[float64], box ga.Box, buf []float64) []error {
	return []error{a.GetPeriodic(box, buf), a.PutPeriodic(box, buf), a.AccPeriodic(box, 1, buf)}
}

func errorOf[V any](_ V, err error) error { return err }

func TestMisuseWritesNothing(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		model := gatest.NewModel[float64](gatest.Rand(1), []int{4, 6})
		a := model.Distribute(r, r.Runtime(), ga.BlockCyclic(2, 2), ga.Name("m"))
		buf := slices.Repeat([]float64{99}, 100)
		all := func(class error, errs ...error) {
			for n, err := range errs {
				r.ErrorIs(err, class, "call %d", n)
				r.ErrorContains(err, `"m"`, "call %d", n)
			}
		}
		rect := func(lo0, lo1, hi0, hi1 int) ga.Box { return ga.Box{Lo: []int{lo0, lo1}, Hi: []int{hi0, hi1}} }
		for _, box := range []ga.Box{rect(0, 0, 5, 6), rect(-1, 0, 4, 6), rect(0, 1, 4, 7)} {
			all(comm.ErrRange, append(boxCalls(a, box, buf), errorOf(a.Locate(box)), a.Patch(box).Fill(1))...)
		}
		all(comm.ErrRange, boxCalls(a, a.Bounds(), buf[:23])...)
		all(comm.ErrRange, boxCalls(a.Patch(rect(0, 0, 3, 6)), a.Bounds(), buf)...)
		for _, box := range []ga.Box{{}, {Lo: []int{0}, Hi: []int{1}}, {Lo: []int{0, 0}, Hi: []int{1}}} {
			all(comm.ErrArgument, append(boxCalls(a, box, buf), periodicCalls(a, box, buf)...)...)
		}
		for _, box := range []ga.Box{rect(0, 2, 1, 1), rect(-9, -9, 9, 9), rect(math.MinInt, 0, math.MaxInt, 1), rect(0, 0, 1<<40, 1<<40)} {
			all(comm.ErrRange, periodicCalls(a, box, buf)...)
		}
		all(comm.ErrRange, periodicCalls(a.Patch(rect(0, 0, 0, 6)), rect(0, 0, 1, 1), buf)...)
		for _, steps := range [][]int{nil, {1}, {1, 0}, {-1, 1}} {
			all(comm.ErrArgument, a.PutEvery(a.Bounds(), steps, buf))
		}
		all(comm.ErrRange, a.Scatter([]int{0, 0, 4, 0}, buf[:2]), errorOf(a.ReadInc([]int{0, -1}, 1)), errorOf(a.Owner([]int{4, 0})))
		all(comm.ErrRank, errorOf(a.Blocks(2)), errorOf(a.Distribution(-1)))
		all(comm.ErrArgument, a.UpdateGhosts(), a.AccessGhosts(nil), a.Merge(), a.Patch(a.Bounds()).Destroy(), errorOf(a.Owner(nil)))
		model.Check(r, a)

		patch := a.Patch(a.Bounds())
		r.NoError(a.Destroy())
		for _, gone := range []*ga.Array[float64]{a, patch} {
			all(comm.ErrFreed, append(boxCalls(gone, a.Bounds(), buf), periodicCalls(gone, a.Bounds(), buf)...)...)
			all(comm.ErrFreed, gone.Err(), gone.Fence(), gone.Access(nil), gone.Zero(), gone.Destroy(),
				errorOf(gone.Owner([]int{0, 0})), errorOf(gone.Blocks(0)), errorOf(gone.Locate(a.Bounds())))
		}
		r.Equal(slices.Repeat([]float64{99}, 100), buf)
	})
}

func TestTheZeroArrayIsAnError(t *testing.T) {
	var a ga.Array[float64]
	buf := make([]float64, 24)
	for n, err := range append(boxCalls(&a, ga.Box{Lo: []int{0}, Hi: []int{1}}, buf),
		a.Err(), a.Zero(), a.Destroy(), a.UpdateGhosts(), a.FinishGhosts(), a.Merge(), a.MergeInto(&a), a.Fence(),
		a.GetPeriodic(ga.Box{}, buf), a.Patch(ga.Box{}).Err(), errorOf(a.Duplicate()), errorOf(a.Owner(nil)), errorOf(a.Distribution(0))) {
		require.ErrorIs(t, err, comm.ErrFreed, "call %d", n)
	}
}

func TestANilRuntimeIsAnError(t *testing.T) {
	scope := ga.NewScope(nil)
	for n, err := range []error{
		errorOf(ga.New[int32](nil, []int{1})), errorOf(ga.NewCounter(nil)), errorOf(ga.MemoryUse(nil)),
		ga.Temp[int32](scope, []int{1}).Zero(), scope.Close(),
	} {
		require.ErrorContains(t, err, "the runtime is nil", "call %d", n)
	}
}

func TestOneRanksMistakeFailsAll(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		a := ga.Temp[int32](scope, []int{4})
		err := a.Fill(int32(r.Rank()))
		r.ErrorContains(err, "ga.Fill("+a.String()+", 0), but rank 1 is in ga.Fill("+a.String()+", 1)")
		r.ErrorIs([]*ga.Array[int32]{a, a.Patch(a.Bounds())}[r.Rank()].Destroy(), comm.ErrArgument)
		r.ErrorContains(ga.TempLike(scope, []*ga.Array[int32]{a, nil}[r.Rank()]).Err(), "the array is nil")
		r.NoError(a.Zero())
	})
}

func TestTransfersKeepNoBox(t *testing.T) {
	jobtest.Run(t, 1, func(r *jobtest.Rank) {
		a, err := ga.New[float64](r.Runtime(), []int{8, 8}, ga.Tiled(3, 3))
		r.NoError(err)
		h, buf := new(armci.Handle), make([]float64, 64)
		r.Zero(testing.AllocsPerRun(10, func() {
			box := ga.Box{Lo: []int{1, 1}, Hi: []int{7, 7}}
			_ = a.NbGet(h, box, buf)
			_ = a.NbAcc(h, box, 2, buf)
			_ = h.Keep(a.GetPeriodic(box, buf))
			_ = h.Keep(a.PutEvery(box, []int{2, 2}, buf))
		}))
		r.NoError(h.Wait())
	})
}
