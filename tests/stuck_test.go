package tests

import (
	"context"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// Here the victim is alive, and never gives the others what they need.
func TestEveryWaitIsDescribedAndCanBeCancelled(t *testing.T) {
	descriptions := map[string]string{
		"a barrier":           `comm.Barrier, waiting for rank`,
		"a receive":           `comm.Recv, waiting for rank 2$`,
		"an allocation":       `ga.New.*, waiting for rank`,
		"its accumulate lock": `(an atomic update|the network), waiting for rank 2$`,
		// On one host, a rank that is second in the queue waits for the first.
		"its window lock": `^rank 0 is in win.Lock.* rank [12]$|^rank 1 is in win.Lock.* rank [02]$`,
		"its mutex":       `mutex, waiting for rank 2$`,
	}
	for _, n := range needs() {
		description, waits := descriptions[n.name]
		if !waits {
			continue
		}
		t.Run(n.name, func(t *testing.T) {
			eachMix(t, func(t *testing.T, mix jobtest.Mix) { checkStuck(t, mix, n, regexp.MustCompile(description)) })
		})
	}
}

func checkStuck(t *testing.T, mix jobtest.Mix, n need, description *regexp.Regexp) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var (
		ranks    [victim + 1]*comm.Comm
		heard    [victim]error
		prepared sync.WaitGroup
	)
	held := make(chan struct{})
	prepared.Add(len(ranks))
	err := comm.Run(len(ranks), jobtest.Adapt(func(r *jobtest.Rank) {
		ranks[r.Rank()] = r.Comm
		hold, try := n.prepare(r)
		prepared.Done()
		if r.Rank() != victim {
			<-held
			heard[r.Rank()] = try()
			return
		}
		prepared.Wait()
		if hold != nil {
			r.NoError(hold())
		}
		close(held)
		for _, c := range ranks[:victim] {
			for deadline := time.Now().Add(time.Minute); !description.MatchString(c.Describe()); time.Sleep(time.Millisecond) {
				r.True(time.Now().Before(deadline), c.Describe())
			}
		}
		cancel()
		<-r.Context().Done()
	}), append(mix.Options(), comm.WithContext(ctx))...)
	for _, err := range append(heard[:], err) {
		require.ErrorIs(t, err, context.Canceled)
	}
}
