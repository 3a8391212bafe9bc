package slab

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func alloc(t testing.TB, a *Allocator, size int) Piece {
	p, err := a.Alloc(size)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func free(t testing.TB, a *Allocator, p Piece) {
	if err := a.Free(p); err != nil {
		t.Fatal(err)
	}
}

// metadataBytes returns the Go heap in use, apart from the backing's regions.
func metadataBytes(b *testBacking) int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc) - b.end
}

func regionSizes(b *testBacking) (mib []int) {
	for _, r := range b.regions {
		mib = append(mib, len(r.Bytes)>>20)
	}
	return mib
}

func TestEmptyPiece(t *testing.T) {
	a := New(newTestBacking(), Config{})
	p := alloc(t, a, 0)
	require.Empty(t, p.Bytes)
	require.NoError(t, a.Commit(p))
	require.NoError(t, a.Free(p))
	require.Zero(t, a.Stats())
}

func TestBadRequestsLeaveNoMark(t *testing.T) {
	b := newTestBacking()
	b.maxRegion = 1 << 30
	a := New(b, Config{})
	for size, want := range map[int]error{
		-1: ErrSize, math.MinInt: ErrSize,
		1 << 40: ErrNoMemory, maxPiece: ErrNoMemory, 1 << 61: ErrNoMemory, math.MaxInt: ErrNoMemory,
	} {
		_, err := a.Reserve(size)
		require.ErrorIs(t, err, want)
	}
	require.Zero(t, a.Stats())
	alloc(t, a, 1<<20)
	require.Equal(t, []int{2}, regionSizes(b))
}

func TestAnotherAllocatorsPiece(t *testing.T) {
	a, other := New(newTestBacking(), Config{}), New(newTestBacking(), Config{})
	alloc(t, a, 8)
	p := alloc(t, other, 8)
	require.ErrorIs(t, a.Free(p), ErrNotLive)
	require.ErrorIs(t, a.Commit(p), ErrNotLive)
	require.NoError(t, other.Free(p))
}

func TestFailedAllocLeavesNothing(t *testing.T) {
	b := newTestBacking()
	b.failCommit = true
	a := New(b, Config{Keep: 1 << 30})
	_, err := a.Alloc(1 << 20)
	require.ErrorIs(t, err, ErrNoMemory)
	require.ErrorIs(t, err, errInjected)
	require.Equal(t, Stats{Registrations: 1, RegisteredBytes: firstSlabSize}, a.Stats())
	require.Empty(t, b.committed)
}

func TestManySmallPiecesAreCheap(t *testing.T) {
	const pieces = 100_000
	b := newTestBacking()
	a := New(b, Config{Budget: 64})
	before := metadataBytes(b)
	for range pieces {
		alloc(t, a, 200)
	}
	require.Less(t, metadataBytes(b)-before, 70*pieces)
	require.Equal(t, []int{2, 4, 8, 16}, regionSizes(b))
	require.Less(t, b.calls, pieces/900)
	require.Equal(t, roundUp(pieces*256, chunkSize), a.Stats().CommittedBytes)
}

func TestGrowth(t *testing.T) {
	reserve := func(a *Allocator, size int) Piece {
		p, err := a.Reserve(size)
		require.NoError(t, err)
		return p
	}
	t.Run("many large pieces", func(t *testing.T) {
		b := newTestBacking()
		a := New(b, Config{})
		for range 32 {
			reserve(a, 4<<20)
		}
		require.Equal(t, []int{4, 4, 8, 16, 32, 64}, regionSizes(b))
	})
	t.Run("ever larger requests that are given up", func(t *testing.T) {
		b := newTestBacking()
		a := New(b, Config{})
		for mib := 17; mib <= 64; mib++ {
			free(t, a, reserve(a, mib<<20))
		}
		reserve(a, 8)
		require.Equal(t, []int{32, 64, 2}, regionSizes(b))
		require.Zero(t, a.large.doublings)
	})
	t.Run("a backing that cannot double", func(t *testing.T) {
		b := newTestBacking()
		b.maxRegion = 5 << 20
		a := New(b, Config{})
		reserve(a, 5<<20)
		reserve(a, 1<<20)
		require.Equal(t, []int{5, 4}, regionSizes(b))
	})
	t.Run("small and large share a region only when they must", func(t *testing.T) {
		for budget, wantIndex := range map[int]int{1: 0, 2: 1} {
			a := New(newTestBacking(), Config{Budget: budget})
			reserve(a, 8)
			require.Equal(t, wantIndex, reserve(a, 1<<20).Index)
		}
	})
}

func TestWarmLoopNeverCallsTheBacking(t *testing.T) {
	for _, size := range []int{8, maxSmall, 1 << 20, 5<<20 + 1} {
		b := newTestBacking()
		a := New(b, Config{Keep: roundUp(size, chunkSize)})
		older := alloc(t, a, 3<<20)
		p := alloc(t, a, size)
		free(t, a, older) // must give way to the loop's own memory
		free(t, a, p)
		free(t, a, alloc(t, a, size))
		calls := b.calls
		allocs := testing.AllocsPerRun(10, func() { free(t, a, alloc(t, a, size)) })
		require.Equal(t, calls, b.calls, "size %d", size)
		require.Zero(t, allocs, "size %d", size)
	}
}

func TestFreshMemoryIsNotTouched(t *testing.T) {
	a := New(newTestBacking(), Config{Keep: 1 << 20})
	p := alloc(t, a, 64)
	p.Region.Bytes[0], p.Region.Bytes[64] = 1, 1 // the second is a tripwire in fresh memory
	free(t, a, p)
	p = alloc(t, a, 128)
	require.Equal(t, []byte{0, 1}, []byte{p.Bytes[0], p.Bytes[64]})
}

func TestFind(t *testing.T) {
	outer := make([]byte, firstSlabSize+128)
	a := New(fixedBacking{newTestBacking(), outer[64 : 64+firstSlabSize]}, Config{})
	found := func(b []byte) bool { _, _, _, ok := a.Find(b); return ok }
	require.False(t, found(outer[64:65]))
	alloc(t, a, 8)

	_, index, offset, ok := a.Find(outer[100 : 64+firstSlabSize])
	require.True(t, ok)
	require.Equal(t, [2]int{0, 36}, [2]int{index, offset})
	for _, b := range [][]byte{nil, outer[100:100], outer[63:65], outer[100 : 65+firstSlabSize], outer[64+firstSlabSize:]} {
		require.False(t, found(b))
	}
}

// A fixedBacking gives one region, whose surroundings the test can address.
type fixedBacking struct {
	Backing
	bytes []byte
}

func (b fixedBacking) Register(int) (Region, error) { return Region{Bytes: b.bytes}, nil }

func TestPendingCommitIsNotTrusted(t *testing.T) {
	b := newTestBacking()
	a := New(b, Config{})
	first, err := a.Reserve(64)
	require.NoError(t, err)

	var second Piece
	b.failCommit, b.beforeCommit = true, func() { second, err = a.Reserve(64) }
	require.ErrorIs(t, a.Commit(first), errInjected)
	require.NoError(t, err)
	require.Equal(t, chunkSize, second.Uncommitted)

	b.failCommit, b.beforeCommit = false, nil
	require.NoError(t, a.Commit(second))
	require.Zero(t, b.uncommitted(first))
}

func TestFreeDuringCommitLeaksNothing(t *testing.T) {
	b := newTestBacking()
	a := New(b, Config{})
	p, err := a.Reserve(1 << 20)
	require.NoError(t, err)
	b.beforeCommit = func() { free(t, a, p) }
	require.ErrorIs(t, a.Commit(p), ErrNotLive)
	require.Empty(t, b.committed)
	require.Zero(t, a.Stats().CommittedBytes)
}

func TestConcurrentUse(t *testing.T) {
	b := newTestBacking()
	a := New(b, Config{Keep: 1 << 20})
	var wg sync.WaitGroup
	for worker := range 6 {
		wg.Go(func() {
			random, mark := rand.New(rand.NewPCG(1, uint64(worker))), byte(worker+1)
			var live [4]Piece
			for range 300 {
				p := &live[random.IntN(len(live))]
				assert.True(t, filledWith(p.Bytes, mark))
				assert.NoError(t, a.Free(*p))
				var err error
				if *p, err = a.Alloc(1 + random.IntN(1<<random.IntN(20))); !assert.NoError(t, err) {
					return
				}
				_, _, _, found := a.Find(p.Bytes)
				assert.True(t, found && filledWith(p.Bytes, 0))
				fill(p.Bytes, mark)
			}
			for _, p := range live {
				assert.NoError(t, a.Free(p))
			}
		})
	}
	wg.Wait()
	require.NoError(t, a.Trim())
	require.Empty(t, b.committed)
}

func TestMemoryIsFlatOverAMillionCycles(t *testing.T) {
	b := newTestBacking()
	a := New(b, Config{Keep: 8 << 20})
	random := rand.New(rand.NewPCG(1, 2))
	live := make([]Piece, 2000)
	cycle := func(n int) {
		for range n {
			size := 1 + random.IntN(1<<random.IntN(13))
			if random.IntN(500) == 0 {
				size = random.IntN(1 << 20)
			}
			p := &live[random.IntN(len(live))]
			free(t, a, *p)
			*p = alloc(t, a, size)
		}
	}
	cycle(100_000)
	warm, metadata := a.Stats(), metadataBytes(b)
	cycle(900_000)
	require.Less(t, metadataBytes(b)-metadata, 64<<10)
	require.LessOrEqual(t, a.Stats().Registrations, warm.Registrations+1)
	require.LessOrEqual(t, a.Stats().CommittedBytes, 2*warm.CommittedBytes)
	runtime.KeepAlive(live)
}

func BenchmarkReserveFree(b *testing.B) {
	for _, bc := range []struct {
		name string
		live int
	}{{"empty", 0}, {"100000 live", 100_000}} {
		b.Run(bc.name, func(b *testing.B) {
			a := New(newTestBacking(), Config{Keep: 1 << 20})
			for range bc.live {
				alloc(b, a, 200)
			}
			free(b, a, alloc(b, a, 200))
			for b.Loop() {
				p, err := a.Reserve(200)
				if err != nil || a.Free(p) != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
