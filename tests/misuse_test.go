package tests

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/host"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func fillWhileOthersEnd(r *jobtest.Rank, _ []string) {
	if a := newArray(r, r.Runtime(), 10, 10); r.Rank() == 1 {
		r.NoError(a.Fill(1))
	}
}

func mismatchArrays(r *jobtest.Rank, _ []string) {
	rt := r.Runtime()
	a, shape, call := newArray(r, rt, 10, 10), []int{10, 10}, rt.Close
	if r.Rank() == 1 {
		shape[1], call = 11, func() error { return a.Fill(1) }
	}
	_, err := ga.New[float64](rt, shape)
	r.ErrorIs(err, comm.ErrMismatch)
	r.Regexp(`rank 0 is in ga.New.*10x10.*rank 1 is in ga.New.*10x11`, err)
	err = call()
	r.ErrorIs(err, comm.ErrMismatch)
	r.Regexp(`rank 0 is in armci.*Close.*rank 1 is in ga.*Fill`, err)
	r.NoError(a.Fill(2))
}

func TestMismatchedCallsAreNamed(t *testing.T) {
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		launched{Ranks: 4, Mix: mix, Program: mismatchArrays}.start(t).succeeds()
		p := launched{Ranks: 4, Mix: mix, Program: fillWhileOthersEnd}.start(t)
		require.NotZero(t, p.exitCode())
		require.Regexp(t, `rank [023] left the job while rank 1 was in ga.*Fill`, p.output())
	})
}

func askTooMuch(r *jobtest.Rank, _ []string) {
	rt, n := r.Runtime(), 1
	if r.Rank() == 3 {
		n = host.TotalMemory() / 4
	}
	_, err := armci.Malloc[float64](rt, n)
	r.ErrorIs(err, comm.ErrNoMemory)
	r.Regexp(fmt.Sprintf(`%d bytes wanted.* \d+ available`, host.TotalMemory()/4*8), err)
	r.NoError(newArray(r, rt, sized(10, 5000), sized(10, 5000)).Fill(1))
}

func TestShortageOfMemoryIsAnErrorOnAll(t *testing.T) {
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		launched{Ranks: 4, Mix: mix, Program: askTooMuch}.start(t).succeeds()
	})
}

func deadlock(r *jobtest.Rank, _ []string) {
	announce(r)
	switch r.Rank() {
	case 0:
		time.Sleep(hangTime)
	case 1:
		r.NoError(errorOf(comm.Recv(r.Comm, []int{0}, 2, 0)))
	default:
		r.NoError(r.Barrier())
	}
}

func TestQuitSignalSaysWhoWaitsForWhom(t *testing.T) {
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		p := launched{Ranks: 3, Mix: mix, Program: deadlock}.start(t)
		p.ready(3)
		for _, line := range []string{`rank 0 is running`, `rank 1 is in comm.Recv, waiting for rank 2`, `rank 2 is in comm.Barrier, waiting for rank [01]`} {
			for deadline := time.Now().Add(time.Minute); !p.printed(line); time.Sleep(50 * time.Millisecond) {
				require.True(t, time.Now().Before(deadline), "want %q in:\n%s", line, p.output())
				p.signal(syscall.SIGQUIT)
			}
		}
		p.await(1, `misuse_test.go:\d+`)
	})
}
