package comm_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func receiveFrom(rank int) func(*comm.Comm) error {
	return func(c *comm.Comm) error {
		_, err := comm.Recv(c, []int{0}, rank, 0)
		return err
	}
}

func TestFailureOfOneRankEndsEveryWait(t *testing.T) {
	errOwn := errors.New("no convergence")
	ends := map[string]func(*comm.Comm) error{
		"no convergence":   func(*comm.Comm) error { return errOwn },
		"panic: oops":      func(*comm.Comm) error { panic("oops") },
		"goroutine exited": func(*comm.Comm) error { runtime.Goexit(); return nil },
		"left the job":     func(*comm.Comm) error { return nil },
		"failed: aborted":  func(c *comm.Comm) error { c.Abort(errors.New("aborted")); return nil },
	}
	for text, end := range ends {
		for _, mix := range jobtest.Mixes(4) {
			t.Run(text+"/"+string(mix), func(t *testing.T) {
				t.Parallel()
				var seen [4]error
				err := comm.Run(4, func(c *comm.Comm) error {
					switch c.Rank() {
					case 0:
						<-c.Context().Done()
						seen[0] = context.Cause(c.Context())
					case 1:
						seen[1] = receiveFrom(2)(c)
					case 2:
						return end(c)
					case 3:
						seen[3] = c.Barrier()
					}
					return seen[c.Rank()]
				}, mix.Options()...)
				require.ErrorContains(t, err, text)
				require.Equal(t, text == errOwn.Error(), errors.Is(err, errOwn))
				for _, rank := range []int{0, 1, 3} {
					var failure *comm.Failure
					require.ErrorAs(t, seen[rank], &failure)
					require.ErrorIs(t, seen[rank], comm.ErrJobFailed)
					require.Equal(t, 2, failure.Rank)
				}
			})
		}
	}
}

func TestContextEndsADeadlock(t *testing.T) {
	deadlock := func(c *comm.Comm) error {
		if c.Rank() == 0 {
			return c.Barrier()
		}
		return receiveFrom(0)(c)
	}
	for _, mix := range jobtest.Mixes(3) {
		run := func(ctx context.Context) error {
			return comm.Run(3, deadlock, append(mix.Options(), comm.WithContext(ctx))...)
		}

		late, stop := context.WithTimeout(t.Context(), 20*time.Millisecond)
		require.ErrorIs(t, run(late), context.DeadlineExceeded)
		require.ErrorIs(t, run(late), context.DeadlineExceeded, "a context that has ended before the job")
		stop()

		canceled, cancel := context.WithCancelCause(t.Context())
		time.AfterFunc(20*time.Millisecond, func() { cancel(errors.New("out of allocation hours")) })
		err := run(canceled)
		require.ErrorIs(t, err, context.Canceled)
		require.ErrorContains(t, err, "out of allocation hours")
	}
}

func TestHandlesOfAnEndedJobGiveErrors(t *testing.T) {
	var (
		world   *comm.Comm
		pending *comm.Request
	)
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		if r.Rank() == 0 {
			world, pending = r.Comm, comm.StartRecv(r.Comm, []int{0}, 1, 0)
		}
	})
	require.True(t, pending.Ready())
	require.ErrorIs(t, comm.WaitAll(pending), comm.ErrFreed)
	require.ErrorIs(t, world.Barrier(), comm.ErrFreed)
	require.ErrorIs(t, comm.Send(world, []int{1}, 1, 0), comm.ErrFreed)
	require.ErrorIs(t, receiveFrom(1)(world), comm.ErrFreed)
	world.Abort(errors.New("too late"))
	require.ErrorIs(t, context.Cause(world.Context()), comm.ErrFreed)
}

func TestOtherMessagesDoNotHideThatASenderHasLeft(t *testing.T) {
	const most = 20_000 // pauses, of which a hundred or two should pass
	errUnnoticed := errors.New("the receive still waits")
	err := comm.Run(3, func(c *comm.Comm) error {
		switch c.Rank() {
		case 0:
			return receiveFrom(1)(c)
		case 2:
			for range most {
				if err := comm.Send(c, []int{0}, 0, 0); err != nil {
					return err
				}
				time.Sleep(time.Millisecond)
			}
			return errUnnoticed
		}
		return nil
	}, jobtest.Shm.Options()...)
	require.ErrorContains(t, err, "left the job")
	require.NotErrorIs(t, err, errUnnoticed)
}
