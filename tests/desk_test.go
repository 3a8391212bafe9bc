package tests

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

// updateWaitingRank has rank 0 count in an ordinary slice of rank 1, which serves that from a
// barrier, until SIGUSR1 comes or the job fails.
func updateWaitingRank(r *jobtest.Rank, _ []string) {
	warned := onWarning()
	w, err := win.Create(r.Comm, make([]int64, 1), win.AlwaysOpen())
	r.NoError(err)
	announce(r)
	for count := int64(0); r.Rank() == 0 && len(warned) == 0; count++ {
		old, err := w.FetchAdd(1, 1, 0)
		if err != nil {
			reportFailure(r, func() error { return err })
			return
		} else if old != count {
			r.FailNow(fmt.Sprintf("update %d found %d", count, old))
		}
	}
	r.NoError(w.Free())
}

// The stops fall before, during and after requests.
func TestStoppingAServingRankLosesAndRepeatsNothing(t *testing.T) {
	p := launched{Ranks: 2, Mix: jobtest.Shm, Program: updateWaitingRank}.start(t)
	pids := p.ready(2)
	for i := range sized(40, 2000) {
		time.Sleep(time.Millisecond)
		pause(t, pids[min(i%4, 1)], time.Millisecond)
	}
	p.signal(syscall.SIGUSR1)
	p.succeeds()
}

func TestDeathOfAServingRankIsAnError(t *testing.T) {
	for range sized(3, 50) {
		p := launched{Ranks: 2, Mix: jobtest.Shm, Program: updateWaitingRank}.start(t)
		pid := p.ready(2)[1]
		time.Sleep(5 * time.Millisecond)
		died := int(time.Now().UnixNano())
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		require.Less(t, time.Duration(number(p.await(1, `^blames 1 at (\d+)$`)[0][1])-died), noticeTime)
		require.Equal(t, 128+9, p.exitCode(), p.output())
	}
}
