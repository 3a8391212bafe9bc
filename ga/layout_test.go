package ga_test

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/strided"
)

// ownersOf draws a matrix's owners as digits, with a space between rows.
func ownersOf(r *jobtest.Rank, a *ga.Array[int32]) string {
	var text strings.Builder
	for n, index := range gatest.Indices(a.Bounds()) {
		if n > 0 && index[1] == 0 {
			text.WriteByte(' ')
		}
		owner, err := a.Owner(index)
		r.NoError(err)
		text.WriteByte(byte('0' + owner))
	}
	return text.String()
}

func TestLayoutsPlaceBlocksAsDocumented(t *testing.T) {
	jobtest.Run(t, 4, func(r *jobtest.Rank) {
		rt := r.Runtime()
		for _, c := range []struct {
			owners  string
			options []ga.Option
		}{
			{"00111 00111 22333 22333", nil},
			{"00000 11111 22222 33333", []ga.Option{ga.Chunk(1, 5)}},
			{"01233 01233 01233 01233", []ga.Option{ga.Grid(1, 4)}},
			{"00011 22233 22233 22233", []ga.Option{ga.Irregular([]int{0, 1}, []int{0, 3})}},
			{"00222 00222 00222 00222", []ga.Option{ga.Irregular([]int{0}, []int{0, 2, 2, 5})}},
			{"01100 23322 23322 01100", []ga.Option{ga.Irregular([]int{0, 1, 3}, []int{0, 1, 3}), ga.Grid(2, 2)}},
			{"00112 33001 22330 11223", []ga.Option{ga.BlockCyclic(1, 2)}},
			{"00110 22332 00110 22332", []ga.Option{ga.BlockCyclic(1, 2), ga.Grid(2, 2)}},
			{"00110 22332 00110 22332", []ga.Option{ga.Tiled(1, 2)}},
			{"33111 33111 33111 33111", []ga.Option{ga.Restrict(3, 1)}},
			{"00111 00111 00111 00111", []ga.Option{ga.Restrict(0, 1), ga.Mirrored()}},
		} {
			a, err := ga.New[int32](rt, []int{4, 5}, c.options...)
			r.NoError(err)
			r.Equal(c.owners, ownersOf(r, a))
		}
	}, jobtest.Shm.Options()...)
}

func TestCyclicBlocksMergeAndTilesStayApart(t *testing.T) {
	jobtest.Run(t, 4, func(r *jobtest.Rank) {
		rt := r.Runtime()
		merged, err := ga.New[int32](rt, []int{8, 12}, ga.BlockCyclic(2, 2), ga.Grid(2, 2))
		r.NoError(err)
		tiled, err := ga.New[int32](rt, []int{8, 12}, ga.Tiled(2, 2), ga.Grid(2, 2))
		r.NoError(err)
		r.True(ga.SameLayout(merged, tiled))
		for a, stride := range map[*ga.Array[int32]]int{merged: 6, tiled: 2} {
			blocks := 0
			for _, data := range a.Local() {
				r.Equal([]int{stride, 1}, data.Strides)
				blocks++
			}
			r.Equal(6, blocks)
		}
		hull, err := tiled.Distribution(3)
		r.NoError(err)
		r.Equal(ga.Box{Lo: []int{2, 2}, Hi: []int{8, 12}}, hull)
	})
}

func TestSameLayoutTellsLayoutsApart(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		line := func(options ...ga.Option) *ga.Array[int32] { return ga.Temp[int32](scope, []int{8}, options...) }
		cyclic := line(ga.BlockCyclic(2))
		from := func(lo int) *ga.Array[int32] { return cyclic.Patch(ga.Box{Lo: []int{lo}, Hi: []int{lo + 4}}) }
		r.True(ga.SameLayout(line(), ga.Temp[float64](scope, []int{8}, ga.Irregular([]int{0, 4}), ga.Ghosts(1))))
		r.True(ga.SameLayout(from(0), from(4)))
		r.False(ga.SameLayout(from(0), from(2)))
		r.False(ga.SameLayout(from(0), from(1)))
		r.False(ga.SameLayout(cyclic, line()))
		r.False(ga.SameLayout(line(), line(ga.Restrict(1, 0))))
		r.False(ga.SameLayout(cyclic, from(0)))
		r.False(ga.SameLayout(cyclic, from(9)))
		r.NoError(scope.Close())
	})
}

func TestRanksWithoutData(t *testing.T) {
	jobtest.Each(t, 7, func(r *jobtest.Rank) {
		rt := r.Runtime()
		for _, c := range []struct {
			shape, holders []int
			option         ga.Option
		}{
			{[]int{1, 1}, []int{0}, ga.Name("one")},
			{[]int{4, 4}, []int{0, 1, 2, 3}, ga.BlockCyclic(2, 2)},
			{[]int{4, 4}, []int{1, 5}, ga.Restrict(1, 5)},
			{[]int{3, 0}, nil, ga.Tiled(2, 2)},
		} {
			a, err := ga.New[float32](rt, c.shape, c.option, ga.Ghosts(1, 1), ga.Periodic(true, true))
			r.NoError(err)
			box, err := a.Distribution(r.Rank())
			r.NoError(err)
			holds, lent := slices.Contains(c.holders, r.Rank()), false
			r.Equal(holds, box.Len() > 0)
			for range a.Local() {
				lent = true
			}
			r.Equal(holds, lent)

			n := a.Bounds().Len()
			r.NoError(a.Fill(1))
			r.NoError(a.AccPeriodic(a.Bounds(), 2, slices.Repeat([]float32{1}, n)))
			r.NoError(a.UpdateGhosts())
			r.Equal(slices.Repeat([]float32{15}, n), gatest.Contents(r, a))
			twin, err := a.Patch(a.Bounds()).Duplicate()
			r.NoError(err)
			r.True(ga.SameLayout(a, twin))
			r.NoError(twin.Destroy())
			r.NoError(a.Destroy())
		}
	})
}

func TestBadLayoutsAreRefused(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		rt, square := r.Runtime(), []int{4, 4}
		refused := func(class error, text string, shape []int, options ...ga.Option) {
			a, err := ga.New[float64](rt, shape, options...)
			r.Nil(a)
			r.ErrorIs(err, class)
			r.ErrorContains(err, text)
		}
		refused(comm.ErrArgument, "0 dimensions", nil)
		refused(comm.ErrArgument, "8 dimensions", make([]int, 8))
		refused(comm.ErrArgument, "negative", []int{3, -1})
		refused(comm.ErrNoMemory, "2^60", []int{1 << 40, 1 << 40})
		refused(comm.ErrNoMemory, "bytes wanted", []int{1 << 25, 1 << 25})
		refused(comm.ErrArgument, "past the limit of 16777216", []int{1 << 25, 1 << 25}, ga.BlockCyclic(1, 1))
		refused(comm.ErrArgument, "past the limit of 16777216", []int{1 << 50, 0}, ga.Tiled(1, 1))
		refused(comm.ErrArgument, "Chunk[1] for shape [4 4]", square, ga.Chunk(1))
		refused(comm.ErrArgument, "Tiled[] for shape", square, ga.Tiled())
		refused(comm.ErrArgument, "BlockCyclic[2 0] has a value below 1", square, ga.BlockCyclic(2, 0))
		refused(comm.ErrArgument, "Tiled and Chunk", square, ga.Tiled(2, 2), ga.Chunk(1, 1))
		refused(comm.ErrArgument, "no choice", square, ga.Grid(2, 1), ga.Chunk(1, 1))
		refused(comm.ErrArgument, "Grid[2 2] for the 2 ranks", square, ga.Grid(2, 2))
		refused(comm.ErrArgument, "for the 2 ranks", square, ga.Grid(math.MaxInt, math.MaxInt-1))
		refused(comm.ErrArgument, "below 1", square, ga.Grid(-1, -2))
		refused(comm.ErrArgument, "0 lists", square, ga.Irregular())
		refused(comm.ErrArgument, "must start at 0", square, ga.Irregular([]int{0}, []int{1}))
		refused(comm.ErrArgument, "starts at 1, outside 2 to 4", square, ga.Irregular([]int{0}, []int{0, 2, 1}))
		refused(comm.ErrArgument, "starts at 5", square, ga.Irregular([]int{0, 5}, []int{0}))
		refused(comm.ErrRank, "rank 2", square, ga.Restrict(2))
		refused(comm.ErrArgument, "twice", square, ga.Restrict(1, 1))
		refused(comm.ErrArgument, "no rank", square, ga.Restrict())
		refused(comm.ErrArgument, "nowhere to keep its copy", square, ga.Restrict(0), ga.Mirrored())
		refused(comm.ErrArgument, "below 0", square, ga.Ghosts(1, -1))
		refused(comm.ErrNoMemory, "2^60", square, ga.Ghosts(1, math.MaxInt))
		refused(comm.ErrArgument, "needs Ghosts", square, ga.Periodic(true, true))
		refused(comm.ErrArgument, "1 values", square, ga.Ghosts(1, 1), ga.Periodic(true))
	}, jobtest.Pt2pt.Options()...)
}

func TestAQuarterMillionBlocks(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		rt := r.Runtime()
		for _, option := range []ga.Option{ga.Name("dealt"), ga.Grid(2)} {
			a, err := ga.New[int32](rt, []int{1 << 18}, ga.BlockCyclic(1), option)
			r.NoError(err)
			r.NoError(a.Fill(3))
			owner, err := a.Owner([]int{1<<18 - 1})
			r.NoError(err)
			r.Equal(1, owner)
			last, err := a.ReadInc([]int{1<<18 - 1}, 0)
			r.NoError(err)
			r.EqualValues(3, last)
			r.NoError(a.Destroy())
		}
	})
}

func TestMemoryLimitAndUse(t *testing.T) {
	const limit = 1 << 20
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		rt := r.Runtime()
		account := func() ga.Memory {
			memory, err := ga.MemoryUse(rt)
			r.NoError(err)
			return memory
		}
		before := account()
		r.Equal(ga.Memory{Limit: limit, Available: limit}, before)
		a, err := ga.New[float64](rt, []int{100_000}, ga.Restrict(1))
		r.NoError(err)
		r.InDelta(800_000*r.Rank(), account().Used, 2048)
		r.Equal(limit, account().Used+account().Available)
		_, err = a.Duplicate()
		r.ErrorIs(err, comm.ErrNoMemory)
		r.NoError(a.Destroy())
		r.Equal(before, account())
	}, comm.Set("PGAS_MEMORY_LIMIT", "1048576"))
}

func TestASmallArrayCostsUnder2KiB(t *testing.T) {
	const count = 2000
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools, which may hold what earlier tests left
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	var before, after int
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		scope, arrays := ga.NewScope(r.Runtime()), make([]*ga.Array[float64], count)
		measure := func(into *int) {
			if r.NoError(r.Barrier()); r.Rank() == 0 {
				*into = heap()
			}
			r.NoError(r.Barrier())
		}
		ga.Temp[float64](scope, []int{2, 2}) // takes the first slab, which under the race detector is heap
		measure(&before)
		for i := range arrays {
			arrays[i] = ga.Temp[float64](scope, []int{2, 2})
		}
		measure(&after)
		r.NoError(scope.Close())
		r.ErrorIs(arrays[0].Err(), comm.ErrFreed)
	})
	perArray := (after - before) / (2 * count)
	t.Log(perArray, "bytes of heap for each array and rank")
	require.Less(t, perArray, 2048)
}

func TestScope(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		rt := r.Runtime()
		scope, before := ga.NewScope(rt), r.Stats().Memory.LivePieces
		a := ga.Temp[int64](scope, []int{5, 5}, ga.BlockCyclic(2, 2))
		r.True(scope.Keep(a.Fill(2)))
		b := ga.TempLike(scope, a)
		r.True(ga.SameLayout(a, b))
		r.Equal(make([]int64, 25), gatest.Contents(r, b))
		r.NoError(ga.Temp[float32](scope, []int{2}).Destroy())

		broken := ga.TempLike(scope, ga.Temp[int64](scope, []int{-1}))
		r.ErrorIs(broken.Get(broken.Bounds(), nil), comm.ErrArgument)
		r.False(scope.Keep(comm.ErrRange))
		r.ErrorIs(scope.Close(), comm.ErrArgument)
		r.ErrorIs(b.Err(), comm.ErrFreed)
		r.Equal(before, r.Stats().Memory.LivePieces)
		r.NoError(scope.Close())

		foreign := ga.Temp[int64](ga.NewScope(r.Runtime()), []int{2})
		r.ErrorContains(ga.TempLike(scope, foreign).Err(), "not on the scope's runtime")
	})
}

func TestLentDataOutlivesNoArray(t *testing.T) {
	jobtest.Run(t, 1, func(r *jobtest.Rank) {
		a, err := ga.New[int32](r.Runtime(), []int{4}, ga.BlockCyclic(1))
		r.NoError(err)
		r.ErrorContains(a.Access(func(ga.Box, strided.Block[int32]) error { return a.Destroy() }), "still lent")
		for range a.Local() {
			break
		}
		r.NoError(a.Destroy())
	})
}
