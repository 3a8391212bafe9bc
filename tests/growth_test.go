package tests

import (
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

func keepArraysAlive(r *jobtest.Rank, rt *armci.Runtime, n int) {
	arrays := make([]*ga.Array[float64], n)
	for i := range arrays {
		arrays[i] = newArray(r, rt, 3+i%7, 10)
	}
	for i := range arrays {
		r.NoError(arrays[i*7919%n].Destroy())
	}
}

func accumulateSegments(r *jobtest.Rank, _ *armci.Runtime, n int) {
	w, one := openWindow(r, 2*n), []int64{1}
	segments := make([]win.Segment[int64], n)
	for i := range segments {
		segments[i] = win.Segment[int64]{Local: one, Offset: 2 * (i * 7919 % n)}
	}
	r.NoError(w.DoSegments(win.Sum, 1, segments, 1-r.Rank()))
	r.NoError(w.Free())
}

func keepHandlesOutstanding(r *jobtest.Rank, _ *armci.Runtime, n int) {
	w, requests, got := openWindow(r, 1), make([]win.Request, n), make([]int64, n)
	for i := range requests {
		r.NoError(w.Start(&requests[i], win.Get, win.Origin[int64]{Data: got[i : i+1]}, win.Target{Rank: 1 - r.Rank()}))
	}
	for i := range requests {
		r.NoError(requests[n-1-i].Wait())
	}
	r.NoError(w.Free())
}

func spreadOverBlocks(r *jobtest.Rank, rt *armci.Runtime, n int) {
	a, err := ga.New[float64](rt, []int{n / 50, 200}, ga.BlockCyclic(2, 2))
	r.NoError(err)
	r.NoError(a.Fill(1))
	r.NoError(a.Get(a.Bounds(), make([]float64, 4*n)))
	r.NoError(a.Destroy())
}

// cost returns the processor time and the heap that the whole process spends on some work.
func cost(r *jobtest.Rank, work func()) (cpu time.Duration, bytes uint64) {
	var before, after runtime.MemStats
	liveHeap(r)
	runtime.ReadMemStats(&before)
	began, _ := usage(r)
	work()
	r.NoError(r.Barrier())
	ended, _ := usage(r)
	runtime.ReadMemStats(&after)
	return ended - began, after.TotalAlloc - before.TotalAlloc
}

// onOneThread has the ranks take turns. They then never spin for one that another program has pushed
// off its core, so their cost does not depend on the machine's load.
func onOneThread(t *testing.T) {
	before := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

// Ten times the work would cost a hundred times as much if anything were quadratic. The bounds
// leave room for caches, and for costs too small to measure.
func TestCostGrowsNoFasterThanTheWork(t *testing.T) {
	jobtest.SkipUnlessHeavy(t)
	onOneThread(t)
	for name, k := range map[string]struct {
		usual int
		work  func(*jobtest.Rank, *armci.Runtime, int)
	}{
		"arrays":   {10_000, keepArraysAlive},
		"segments": {131_072, accumulateSegments},
		"handles":  {100_000, keepHandlesOutstanding},
		"blocks":   {100_000, spreadOverBlocks},
	} {
		t.Run(name, func(t *testing.T) {
			jobtest.Each(t, 2, func(r *jobtest.Rank) {
				rt := r.Runtime()
				cpu, bytes := cost(r, func() { k.work(r, rt, k.usual) })
				moreCPU, moreBytes := cost(r, func() { k.work(r, rt, 10*k.usual) })
				if r.Rank() == 0 {
					t.Logf("from %v and %d bytes to %v and %d", cpu, bytes, moreCPU, moreBytes)
					r.Less(moreCPU, 30*cpu+200*time.Millisecond)
					r.Less(moreBytes, 15*bytes+4<<20)
				}
			})
		})
	}
}

func TestMemoryIsFlatAfterAMillionArrays(t *testing.T) {
	jobtest.SkipUnlessHeavy(t)
	onOneThread(t)
	const keep = 4 << 20
	for mix, cycles := range map[jobtest.Mix]int{jobtest.Shm: 1_000_000, jobtest.Pt2pt: 50_000} {
		jobtest.Run(t, 2, func(r *jobtest.Rank) {
			rt, random := r.Runtime(), rand.New(rand.NewPCG(1, 2))
			churn := func(cycles int) (heap, committed int) {
				var live [64]*ga.Array[float64]
				for cycle := range cycles + len(live) {
					slot := random.IntN(len(live))
					if cycle >= cycles {
						slot = cycle - cycles
					}
					if live[slot] != nil {
						r.NoError(live[slot].Destroy())
					}
					if cycle < cycles {
						most := 1 << random.IntN(13)
						if cycle%1000 == 0 {
							most = 1 << 20
						}
						live[slot] = newArray(r, rt, 1+random.IntN(most))
					}
				}
				return liveHeap(r), r.Stats().Memory.CommittedBytes
			}
			heap, committed := churn(cycles / 10)
			laterHeap, laterCommitted := churn(cycles)
			t.Logf("%s: heap from %d to %d, committed from %d to %d", mix, heap, laterHeap, committed, laterCommitted)
			r.Less(laterHeap, heap+1<<20)
			r.LessOrEqual(laterCommitted, committed+keep)
			r.Equal(1, r.Stats().Memory.LivePieces)
		}, append(mix.Options(), comm.Set("PGAS_KEEP_MEMORY", "4MiB"))...)
	}
}
