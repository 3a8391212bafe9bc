package tests

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

// onCores returns a wrapper that binds a job to at most n of the cores that this process may use.
func onCores(t *testing.T, n int) []string {
	needLinux(t)
	status, err := os.ReadFile("/proc/self/status")
	require.NoError(t, err)
	var cores []string
	for span := range strings.SplitSeq(string(regexp.MustCompile(`Cpus_allowed_list:\s*(\S+)`).FindSubmatch(status)[1]), ",") {
		ends := strings.Split(span, "-")
		for core := number(ends[0]); core <= number(ends[len(ends)-1]) && len(cores) < n; core++ {
			cores = append(cores, fmt.Sprint(core))
		}
	}
	return []string{"taskset", "-c", strings.Join(cores, ",")}
}

func usage(r *jobtest.Rank) (cpu time.Duration, peakBytes int) {
	var u syscall.Rusage
	r.NoError(syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	if peakBytes = int(u.Maxrss); runtime.GOOS == "linux" {
		peakBytes <<= 10
	}
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), peakBytes
}

// computeAsTarget has rank 0 spin, with no call at all, until all of rank 1's updates have come.
func computeAsTarget(r *jobtest.Rank, args []string) {
	const updates = 1000
	w := openWindow(r, 1)
	if r.Rank() == 0 {
		began, word, patience := time.Now(), &w.Local()[0], time.Duration(number(args[0]))*time.Second
		for atomic.LoadInt64(word) < updates && time.Since(began) < patience { //nolint:revive // the computation
		}
		r.EqualValues(updates, atomic.LoadInt64(word))
		return
	}
	for range updates {
		r.NoError(w.Accumulate(win.Sum, []int64{1}, 0, 0))
		r.NoError(w.Flush(0))
	}
}

func TestComputingTargetIsServed(t *testing.T) {
	l := launched{Ranks: 2, Mix: jobtest.Pt2pt, Program: computeAsTarget, Args: []string{"120"}}
	if jobtest.Heavy() {
		l.Wrapper, l.Args = onCores(t, 1), []string{"5"}
	}
	l.start(t).succeeds()
}

func contend(r *jobtest.Rank, _ []string) {
	mutexes, err := armci.NewMutexes(r.Runtime(), 1)
	r.NoError(err)
	began := time.Now()
	for range 1000 {
		r.NoError(r.Barrier())
		r.NoError(mutexes.Lock(0, 0))
		r.NoError(mutexes.Unlock(0, 0))
	}
	r.Less(time.Since(began), 10*time.Second)
}

func waitForLast(r *jobtest.Rank, _ []string) {
	r.NoError(r.Barrier())
	before, _ := usage(r)
	if r.Rank() == r.Size()-1 {
		time.Sleep(5 * time.Second)
	}
	r.NoError(r.Barrier())
	after, _ := usage(r)
	total, err := comm.Reduce(r.Comm, comm.Sum, int64(after-before))
	r.NoError(err)
	r.Less(time.Duration(total), 500*time.Millisecond)
}

func TestCrowdedRanksWaitPolitely(t *testing.T) {
	jobtest.SkipUnlessHeavy(t)
	for _, mix := range allMixes() {
		launched{Ranks: 8, Mix: mix, Program: contend, Wrapper: onCores(t, 2)}.start(t).succeeds()
	}
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		launched{Ranks: 8, Mix: mix, Program: waitForLast, Wrapper: onCores(t, 2)}.start(t).succeeds()
	})
}

func flood(r *jobtest.Rank, _ []string) {
	const n = 1 << 17
	w, ones, rounds := openWindow(r, n), slices.Repeat([]int64{1}, n), sized(100, 2000)
	_, before := usage(r)
	resumed := onWarning()
	announce(r)
	var all win.Request
	for range rounds {
		r.NoError(w.Start(&all, win.Sum, win.Origin[int64]{Data: ones}, win.Target{Rank: 1 - r.Rank()}))
	}
	r.NoError(all.Wait())
	r.NoError(w.FlushAll())
	r.NoError(r.Barrier())
	_, after := usage(r)
	r.Less(after-before, 64<<20)
	r.Equal([]int64{int64(rounds)}, slices.Compact(slices.Clone(w.Local())))
	<-resumed
}

func TestMutualFloodNeitherDeadlocksNorGrows(t *testing.T) {
	p := launched{Ranks: 2, Mix: jobtest.Pt2pt, Program: flood}.start(t)
	pause(t, p.ready(2)[1], sized(100*time.Millisecond, 2*time.Second))
	p.signal(syscall.SIGUSR1)
	p.succeeds()
}

func arriveLate(r *jobtest.Rank, _ []string) {
	rt := r.Runtime()
	if r.Rank() == 1 {
		time.Sleep(10 * time.Second)
	}
	r.NoError(newArray(r, rt, 10, 10).Fill(1))
}

// The network's time-out is shorter than the delay in both of the next tests.
func TestLateRankIsNoFailure(t *testing.T) {
	jobtest.SkipUnlessHeavy(t)
	t.Parallel()
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		launched{Ranks: 4, Mix: mix, Program: arriveLate, Env: []string{"PGAS_NETWORK_TIMEOUT=4s"}}.start(t).succeeds()
	})
}

func TestStoppedRankIsNoFailure(t *testing.T) {
	jobtest.SkipUnlessHeavy(t)
	t.Parallel()
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		p := launched{Ranks: 4, Mix: mix, Program: checkpointOnSignal, Env: []string{"PGAS_NETWORK_TIMEOUT=4s"}}.start(t)
		pause(t, p.ready(4)[2], 15*time.Second)
		p.signal(syscall.SIGUSR1)
		p.succeeds()
	})
}
