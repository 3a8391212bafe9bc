package tests

import (
	"math/bits"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/internal/race"
)

// liveHeap is collective: all ranks stand still while the process's heap is measured.
func liveHeap(r *jobtest.Rank) int {
	var m runtime.MemStats
	r.NoError(r.Barrier())
	if r.Rank() == 0 {
		runtime.GC()
		runtime.ReadMemStats(&m)
	}
	bytes, err := comm.Reduce(r.Comm, comm.Max, int(m.HeapAlloc))
	r.NoError(err)
	return bytes
}

func TestManySmallArraysCostLittle(t *testing.T) {
	n := sized(10_000, 100_000)
	for _, mix := range sized(allMixes()[:1], allMixes()) {
		jobtest.Run(t, 4, func(r *jobtest.Rank) {
			rt, arrays := r.Runtime(), make([]*ga.Array[float64], n)
			heap, before := liveHeap(r), r.Stats().Memory
			corner := ga.Box{Lo: []int{9, 9}, Hi: []int{10, 10}}
			for i := range arrays {
				arrays[i] = newArray(r, rt, 10, 10)
				r.NoError(arrays[i].Acc(corner, float64(i), []float64{1}))
			}
			r.NoError(rt.Barrier())
			heap, after := liveHeap(r)-heap, r.Stats().Memory
			if race.Enabled { // which takes slabs from the heap
				heap -= r.Size() * (after.RegisteredBytes - before.RegisteredBytes)
			}
			const data = 10 * 10 * 8 / 4
			overhead := (heap/r.Size()+after.CommittedBytes-before.CommittedBytes)/n - data
			t.Logf("%s, rank %d: %d registrations, %d bytes of overhead for each array", mix, r.Rank(), after.Registrations, overhead)
			r.Less(after.Registrations, 64)
			r.Less(overhead, 2<<10)
			for i := r.Rank(); i < n; i += r.Size() {
				got := []float64{0}
				r.NoError(arrays[i].Get(corner, got))
				r.Equal(float64(4*i), got[0])
			}
		}, append(mix.Options(), comm.Set("PGAS_MAX_REGISTRATIONS", "64"))...)
	}
}

func manyArrays(r *jobtest.Rank, _ []string) {
	rt, arrays := r.Runtime(), make([]*ga.Array[float64], sized(500, 5000))
	ones := slices.Repeat([]float64{1}, 100)
	for i := range arrays {
		arrays[i] = newArray(r, rt, 10, 10)
		r.NoError(arrays[i].Acc(arrays[i].Bounds(), float64(i), ones))
	}
	r.NoError(rt.Barrier())
	for i, a := range arrays {
		r.NoError(a.Get(a.Bounds(), ones))
		r.Equal(float64(i*r.Size()), ones[i%100])
	}
}

func TestArraysTakeNoDescriptors(t *testing.T) {
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		launched{Ranks: 4, Mix: mix, Program: manyArrays, Wrapper: []string{"sh", "-c", `ulimit -n 256 && exec "$@"`, "sh"}}.start(t).succeeds()
	})
}

func TestTrafficGrowsAsTheLogarithmOfTheHosts(t *testing.T) {
	for _, hosts := range []int{4, 16, 64} {
		busiest := make([]int, 2)
		jobtest.Run(t, 4*hosts, func(r *jobtest.Rank) {
			r.NoError(r.Barrier())
			w := openWindow(r, 2)
			left, right := (r.Rank()+r.Size()-1)%r.Size(), (r.Rank()+1)%r.Size()
			r.NoError(w.Put([]int64{int64(r.Rank())}, right, 0))
			r.NoError(w.Put([]int64{int64(r.Rank())}, left, 1))
			r.NoError(w.FlushAll())
			r.NoError(r.Barrier())
			r.Equal([]int64{int64(left), int64(right)}, w.Local())
			stats := r.Stats()
			counts := []int{stats.Connections, stats.Requests}
			if r.NoError(comm.Allreduce(r.Comm, comm.Max, counts)); r.Rank() == 0 {
				busiest = counts
			}
		}, comm.Engine("shm,pt2pt"), comm.Hosts(hosts))

		// Each of the four exchanges sends one message at each step, and a wait may add one that
		// watches its partner. The neighbours and the ring of hosts add a constant.
		steps := bits.Len(uint(hosts)) - 1
		t.Logf("%d hosts: at most %d connections and %d requests", hosts, busiest[0], busiest[1])
		require.GreaterOrEqual(t, busiest[1], steps)
		require.LessOrEqual(t, busiest[0], 2*steps+4)
		require.LessOrEqual(t, busiest[1], 5*steps+4)
	}
}
