package tests

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

const (
	// noticeTime is the promised bound on noticing a death.
	noticeTime = 5 * time.Second
	victim     = 2
	// A rank that returns early still serves its memory, so only some waits need fail.
	returnsEarly = "returns early"
)

// death is a way for a rank to end, and the launcher's exit code for it.
type death struct {
	name string
	code int
	die  func(*jobtest.Rank)
}

func deaths() []death {
	return []death{
		{"is killed", 128 + 9, func(r *jobtest.Rank) {
			r.NoError(syscall.Kill(os.Getpid(), syscall.SIGKILL))
			time.Sleep(hangTime)
		}},
		{"exits with 3", 3, func(*jobtest.Rank) { os.Exit(3) }},
		{"panics", 2, func(*jobtest.Rank) { panic("oops") }},
		{"exits with 0", 1, func(*jobtest.Rank) { os.Exit(0) }},
		{"returns an error", 1, func(r *jobtest.Rank) { r.FailNow("no convergence") }},
		{returnsEarly, 1, func(*jobtest.Rank) {}},
	}
}

// need is a way to depend on the victim. Its prepare is collective. It returns what the victim
// does last, if anything, and what the others repeat until it fails.
type need struct {
	name    string
	passive bool // the victim's memory is enough
	prepare func(*jobtest.Rank) (hold, try func() error)
}

func needs() []need {
	return []need{
		{"a barrier", false, func(r *jobtest.Rank) (_, try func() error) { return nil, r.Barrier }},
		{"a receive", false, func(r *jobtest.Rank) (_, try func() error) {
			return nil, func() error { return errorOf(comm.Recv(r.Comm, []int{0}, victim, 0)) }
		}},
		{"an allocation", false, func(r *jobtest.Rank) (_, try func() error) {
			rt := r.Runtime()
			return nil, func() error { return errorOf(ga.New[float64](rt, []int{100, 100})) }
		}},
		{"gets", true, func(r *jobtest.Rank) (_, try func() error) {
			w, buf := openWindow(r, 1000), make([]int64, 1000)
			return nil, func() error { return w.Get(buf, victim, 0) }
		}},
		{"its accumulate lock", true, func(r *jobtest.Rank) (hold, try func() error) {
			w := openWindow(r, 1)
			return accumulateLocks(r), func() error { return errorOf(w.FetchAndOp(win.Sum, 1, victim, 0)) }
		}},
		{"its window lock", false, func(r *jobtest.Rank) (_, try func() error) {
			w, err := win.Allocate[int64](r.Comm, 1)
			r.NoError(err)
			try = func() error { return w.Lock(win.LockExclusive, 0) }
			if r.Rank() == victim {
				r.NoError(try())
			}
			return nil, try
		}},
		{"its mutex", false, func(r *jobtest.Rank) (_, try func() error) {
			mutexes, err := armci.NewMutexes(r.Runtime(), 1)
			r.NoError(err)
			try = func() error { return mutexes.Lock(0, 0) }
			if r.Rank() == victim {
				r.NoError(try())
			}
			return nil, try
		}},
		{"no call", true, func(r *jobtest.Rank) (_, try func() error) {
			return nil, func() error {
				<-r.Context().Done()
				return r.Barrier()
			}
		}},
	}
}

func errorOf[T any](_ T, err error) error { return err }

func openWindow(r *jobtest.Rank, n int) *win.Window[int64] {
	w, err := win.Allocate[int64](r.Comm, n, win.AlwaysOpen())
	r.NoError(err)
	return w
}

// accumulateLocks returns a function that takes all of the locks on the caller's memory.
func accumulateLocks(r *jobtest.Rank) func() error {
	group, home := (*job.Group)(r.Comm), new(job.Exposure)
	r.NoError(group.Expose(comm.Call{Name: "locks"}, home, job.Offer{}, func(int, job.Share) error { return nil }))
	return func() (err error) {
		for i := range home.Memory.Locks {
			err = errors.Join(err, home.Memory.Locks[i].Acquire(&group.Owner().Locker))
		}
		return err
	}
}

func dieDuringWait(r *jobtest.Rank, args []string) {
	hold, try := needs()[number(args[1])].prepare(r)
	r.NoError(r.Barrier())
	if r.Rank() == victim {
		for range r.Size() - 1 {
			r.NoError(errorOf(comm.Recv(r.Comm, []int{}, comm.AnyRank, 0)))
		}
		if hold != nil {
			r.NoError(hold())
		}
		time.Sleep(50 * time.Millisecond) // for the others to fall asleep
		fmt.Println("dying at", time.Now().UnixNano())
		deaths()[number(args[0])].die(r)
		return
	}
	r.NoError(comm.Send(r.Comm, []int{}, victim, 0))
	reportFailure(r, try)
}

// reportFailure repeats try until the job fails, and prints who was blamed and when.
func reportFailure(r *jobtest.Rank, try func() error) {
	err := try()
	for ; err == nil; err = try() {
		time.Sleep(time.Millisecond)
	}
	var failure *comm.Failure
	r.ErrorAs(err, &failure)
	r.ErrorContains(err, fmt.Sprint("rank ", failure.Rank))
	fmt.Println("blames", failure.Rank, "at", time.Now().UnixNano())
}

// The default run tries each death and each wait. The heavy one tries each pair of them.
func TestEveryDeathEndsEveryWait(t *testing.T) {
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		for shift := range sized(1, len(deaths())) {
			for i, n := range needs() {
				if d := (i + shift) % len(deaths()); deaths()[d].name != returnsEarly || !n.passive {
					checkDeath(t, mix, d, i)
				}
			}
		}
	})
}

func checkDeath(t *testing.T, mix jobtest.Mix, death, need int) {
	p := launched{Ranks: 4, Mix: mix, Program: dieDuringWait, Args: []string{fmt.Sprint(death), fmt.Sprint(need)}}.start(t)
	d, code := deaths()[death], p.exitCode()
	story := fmt.Sprintf("rank 2 %s while others need %s:\n%s", d.name, needs()[need].name, p.output())
	require.Equal(t, d.code, code, story)
	require.Regexp(t, `pgas run: rank 2 `, p.output(), story)
	died := number(p.await(1, `^dying at (\d+)$`)[0][1])
	for _, line := range p.await(3, `^blames (\d+) at (\d+)$`) {
		require.Equal(t, victim, number(line[1]), story)
		require.Less(t, time.Duration(number(line[2])-died), noticeTime, story)
	}
}
