package tests

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// keepBusy accumulates, or makes and destroys arrays, until the job fails.
func keepBusy(r *jobtest.Rank, args []string) {
	rt := r.Runtime()
	a := newArray(r, rt, 100, 100)
	buf := make([]float64, a.Bounds().Len())
	announce(r)
	reportFailure(r, func() error {
		if args[0] == "accumulating" {
			if err := a.Acc(a.Bounds(), 1, buf); err != nil {
				return err
			}
			return rt.Barrier()
		}
		large, err := ga.New[float64](rt, []int{2000, 2000})
		if err != nil {
			return err
		}
		return large.Destroy()
	})
}

func newArray(r *jobtest.Rank, rt *armci.Runtime, shape ...int) *ga.Array[float64] {
	a, err := ga.New[float64](rt, shape)
	r.NoError(err)
	return a
}

func requireGone(t *testing.T, pids []int) {
	t.Helper()
	for _, pid := range pids {
		require.Eventually(t, func() bool {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			return err != nil || strings.Contains(string(stat), ") Z ")
		}, noticeTime, 2*time.Millisecond, "process %d is left", pid)
	}
}

func TestRanksEndWithTheLauncher(t *testing.T) {
	needLinux(t)
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
			p := launched{Ranks: 4, Mix: mix, Program: keepBusy, Args: []string{"accumulating"}}.start(t)
			p.ready(4)
			p.signal(sig)
			requireGone(t, p.pids(4))
			require.NotZero(t, p.exitCode())
		}
	})
}

// A shared mapping outlives its processes only if it has a name, which /proc would show.
func TestKilledJobLeavesNothing(t *testing.T) {
	needLinux(t)
	shared := regexp.MustCompile(`(?m)^\S+ rw-s .*$`)
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		for _, moment := range []string{"starting", "allocating", "accumulating"} {
			dir := t.TempDir()
			l := launched{Ranks: 4, Mix: mix, Program: keepBusy, Args: []string{moment}, Env: []string{"TMPDIR=" + dir, "HOME=" + dir}}
			if moment == "starting" {
				l.Env = append(l.Env, "PGAS_TEST_STALL=3")
			}
			p := l.start(t)
			pids := p.pids(4)
			if moment != "starting" {
				p.ready(4)
			}
			time.Sleep(20 * time.Millisecond)
			for _, pid := range pids {
				maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
				require.NoError(t, err)
				for _, mapping := range shared.FindAllString(string(maps), -1) {
					require.Contains(t, mapping, "memfd:")
				}
			}
			p.signal(syscall.SIGSTOP) // so that it cannot tidy up
			for _, pid := range pids {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have seen another die, and gone
			}
			p.signal(syscall.SIGKILL)
			requireGone(t, pids)
			left, err := os.ReadDir(dir)
			require.NoError(t, err)
			require.Empty(t, left, moment)
		}
	})
}

// holdings is what a process has of the things that a job could leak.
type holdings struct{ goroutines, descriptors, mappings int }

func held(r *jobtest.Rank) holdings {
	descriptors, err := os.ReadDir("/proc/self/fd")
	r.NoError(err)
	maps, err := os.ReadFile("/proc/self/maps")
	r.NoError(err)
	return holdings{runtime.NumGoroutine(), len(descriptors), strings.Count(string(maps), " rw-s ")}
}

// reopen opens and closes runtimes in its own job, and whole jobs inside its process.
func reopen(r *jobtest.Rank, args []string) {
	cycle := func(i int) {
		rt := r.Runtime()
		a := newArray(r, rt, 50, 50)
		if i%3 > 0 {
			r.NoError(a.Destroy())
		}
		r.NoError(rt.Close())
		r.ErrorIs(a.Get(a.Bounds(), make([]float64, 2500)), comm.ErrFreed)
		if r.Rank() > 0 {
			return
		}
		r.NoError(comm.Run(3, jobtest.Adapt(func(inner *jobtest.Rank) {
			mine := newArray(inner, inner.Runtime(), 50, 50)
			inner.NoError(mine.Acc(mine.Bounds(), 1, make([]float64, 2500)))
			if inner.Rank() == 0 {
				a = mine
			}
			if i%3 > 0 {
				inner.NoError(mine.Destroy())
			}
		}), jobtest.Mix(args[0]).Options()...))
		r.ErrorIs(a.Get(a.Bounds(), make([]float64, 2500)), comm.ErrFreed)
	}
	// Connections open on first use, and stay.
	w := openWindow(r, 1)
	for rank := range r.Size() {
		r.NoError(w.Get([]int64{0}, rank, 0))
	}
	cycle(0)
	r.NoError(r.Barrier())
	before, bytes := held(r), r.Stats().Memory.LiveBytes
	for i := range 50 {
		cycle(i)
	}
	r.Equal(bytes, r.Stats().Memory.LiveBytes)
	for deadline := time.Now().Add(noticeTime); ; time.Sleep(time.Millisecond) {
		now := held(r)
		if now.goroutines <= before.goroutines && now.descriptors <= before.descriptors && now.mappings <= before.mappings {
			break
		}
		r.True(time.Now().Before(deadline), "from %+v to %+v", before, now)
	}
	r.NoError(r.Barrier())
}

func TestClosingReturnsEverything(t *testing.T) {
	needLinux(t)
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		launched{Ranks: 3, Mix: mix, Program: reopen, Args: []string{string(mix)}}.start(t).succeeds()
	})
}
