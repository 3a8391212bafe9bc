package tests

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// useUntilRefused starts goroutines that use an array in several ways until it gives them errors.
// It returns once each has succeeded, with a function that waits for them.
func useUntilRefused(a *ga.Array[float64]) (wait func() error) {
	box, ones := a.Bounds(), slices.Repeat([]float64{1}, a.Bounds().Len())
	uses := []func() error{
		func() error { return a.Acc(box, 1, ones) },
		func() error { return a.ScatterAcc([]int{0, 0, 39, 39}, 1, ones[:2]) },
		func() error { return errorOf(a.ReadInc([]int{39, 0}, 1)) },
		func() error { return errors.Join(a.Acc(box, 1, ones), a.Fence()) },
		func() error {
			var h armci.Handle
			return errors.Join(a.NbAcc(&h, box, 1, ones), h.Wait())
		},
	}
	var users errgroup.Group
	begun := make(chan struct{}, len(uses))
	for _, use := range uses {
		users.Go(func() error {
			err := use()
			for begun <- struct{}{}; err == nil; err = use() {
				runtime.Gosched()
			}
			if errors.Is(err, comm.ErrFreed) || errors.Is(err, comm.ErrJobFailed) {
				return nil
			}
			return fmt.Errorf("an error of the wrong class: %w", err)
		})
	}
	for range uses {
		<-begun
	}
	return users.Wait
}

// The next array takes the same memory, and must stay zero.
func TestFreeingWhileInUseNeverWritesElsewhere(t *testing.T) {
	jobtest.Each(t, 3, func(r *jobtest.Rank) {
		for round := range sized(6, 200) {
			rt := r.Runtime()
			a := newArray(r, rt, 40, 40)
			wait := useUntilRefused(a)
			if round%2 == 0 {
				r.NoError(a.Destroy())
			}
			r.NoError(rt.Close())
			rt = r.Runtime()
			next, got := newArray(r, rt, 40, 40), make([]float64, 40*40)
			r.NoError(wait())
			r.NoError(rt.Barrier())
			r.NoError(next.Get(next.Bounds(), got))
			r.Equal([]float64{0}, slices.Compact(got))
			r.NoError(rt.Close())
		}
	})
}

// endWhileInUse runs jobs that end, well or badly, and unmap their memory under running goroutines.
func endWhileInUse(r *jobtest.Rank, args []string) {
	errQuit := errors.New("quit")
	for round := range sized(4, 60) {
		var waits [3]func() error
		err := comm.Run(len(waits), func(c *comm.Comm) error {
			err := jobtest.Adapt(func(r *jobtest.Rank) {
				waits[r.Rank()] = useUntilRefused(newArray(r, r.Runtime(), 40, 40))
				r.NoError(r.Barrier())
			})(c)
			if time.Sleep(time.Duration(round%5) * 100 * time.Microsecond); round%2 == 1 {
				return errQuit
			}
			return err
		}, jobtest.Mix(args[0]).Options()...)
		if round%2 == 1 {
			r.ErrorIs(err, errQuit)
		} else {
			r.NoError(err)
		}
		for _, wait := range waits {
			r.NoError(wait())
		}
	}
}

func TestEndingTheJobWhileInUseGivesErrors(t *testing.T) {
	for _, mix := range allMixes() {
		p := startProcess(t, rankCommand(t, endWhileInUse, string(mix)), nil)
		require.Zero(t, p.exitCode(), "%s:\n%s", mix, p.output())
	}
}
