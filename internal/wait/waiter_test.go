package wait

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

type noNetwork struct{}

func (noNetwork) Poll() bool { return false }
func (noNetwork) Park()      {}
func (noNetwork) Unpark()    {}

type mockDesk struct {
	open, called, busy atomic.Bool
	closings           atomic.Int32
}

func (d *mockDesk) Serve() bool  { d.open.Store(true); return d.busy.Load() }
func (d *mockDesk) Close()       { d.open.Store(false); d.closings.Add(1) }
func (d *mockDesk) Called() bool { return d.called.Swap(false) }

func newWaiter() (*Waiter, *mockDesk) {
	desk := new(mockDesk)
	return &Waiter{Bell: NewBell(new(BellWords), true), Network: noNetwork{}, Desk: desk}, desk
}

func TestSleeperWakesToServeAndSleepsAgain(t *testing.T) {
	w, desk := newWaiter()
	var waiting errgroup.Group
	waiting.Go(func() error { return w.Until(Reason{}, func() bool { return false }) })
	for spins := range int32(3) {
		require.Eventually(t, func() bool { return desk.closings.Load() > spins && len(w.Asleep()) == 1 }, time.Minute, time.Millisecond)
		require.Equal(t, spins+1, desk.closings.Load())
		require.False(t, desk.open.Load())
		desk.called.Store(true)
		w.Bell.Ring()
	}
	end := errors.New("the end")
	w.Fail(end)
	w.Retire()
	require.False(t, desk.open.Load())
	require.ErrorIs(t, waiting.Wait(), end)
}

func TestCrowdedRankNeverOpensItsDesk(t *testing.T) {
	w, desk := newWaiter()
	w.Crowded = true
	for spin := w.Spin(); spin.More(); {
		require.False(t, desk.open.Load())
	}
	require.Zero(t, desk.closings.Load())
}

func TestBusyDeskDoesNotHideThatARankHasLeft(t *testing.T) {
	w, desk := newWaiter()
	left := errors.New("rank 1 left")
	w.HasLeft, w.Abandoned = func(int) bool { return true }, func(Reason) { w.Fail(left) }
	desk.busy.Store(true)
	require.ErrorIs(t, w.Until(Reason{Ranks: []int{1}}, func() bool { return false }), left)
}
