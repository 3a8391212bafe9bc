package guard

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRefusalCanBeUndone(t *testing.T) {
	var g Guard
	g.Open()
	g.Leave(g.Enter())
	require.True(t, g.Refuse())
	require.False(t, g.Refuse())
	require.True(t, g.Closed())
	g.Drain()
	g.Readmit()
	require.False(t, g.Closed())
	require.Equal(t, 1, g.Entered())
}

func TestDrainWaitsForARunningOperation(t *testing.T) {
	for _, byOwner := range []bool{true, false} {
		var (
			g        Guard
			finished atomic.Bool
		)
		if !byOwner {
			g.Open()
		}
		entered := make(chan struct{})
		go func() {
			if byOwner {
				g.Open()
			}
			pin := g.Enter()
			close(entered)
			time.Sleep(5 * time.Millisecond)
			finished.Store(true)
			g.LeaveFenced(pin)
		}()
		<-entered
		g.Refuse()
		g.Drain()
		require.True(t, finished.Load())
	}
}

// The owner, which counts with plain stores, and another goroutine race with a third that closes.
func TestNoOperationRunsAfterDrain(t *testing.T) {
	for range 100 {
		var (
			g           Guard
			freed, late atomic.Bool
			users       sync.WaitGroup
		)
		use := func() {
			for turn, closed := 1, false; !closed; turn++ {
				pin := g.Enter()
				if closed = g.Closed(); turn%1000 == 0 {
					runtime.Gosched()
				}
				if !closed && freed.Load() {
					late.Store(true)
				}
				g.Leave(pin)
			}
		}
		opened := make(chan struct{})
		users.Go(func() {
			g.Open()
			close(opened)
			use()
		})
		<-opened
		users.Go(use)
		runtime.Gosched()
		g.Refuse()
		DrainAll([]*Guard{&g})
		freed.Store(true)
		users.Wait()
		require.False(t, late.Load())
	}
}
