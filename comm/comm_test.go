package comm_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/tests/conformance"
)

func TestCollectivesOnEveryShapeOfJob(t *testing.T) {
	for ranks := 1; ranks <= 7; ranks++ {
		for hosts := 1; hosts <= ranks; hosts++ {
			if ranks > 3 && ranks < 7 && hosts != ranks-1 && !jobtest.Heavy() {
				continue
			}
			t.Run(fmt.Sprintf("%d ranks on %d hosts", ranks, hosts), func(t *testing.T) {
				jobtest.Run(t, ranks, func(r *jobtest.Rank) {
					_, found := r.Hosts()
					r.Equal(hosts, found)
					for _, k := range conformance.Collectives() {
						k.Run(r)
					}
				}, comm.Engine("shm,pt2pt"), comm.Hosts(hosts))
			})
		}
	}
}

func TestRunRefusesNonsense(t *testing.T) {
	never := func(*comm.Comm) error { panic("it ran") }
	require.ErrorIs(t, comm.Run(0, never), comm.ErrArgument)
	require.ErrorIs(t, comm.Run(2, never, comm.Hosts(3)), comm.ErrArgument)
	require.ErrorIs(t, comm.Run(2, never, comm.Hosts(0)), comm.ErrArgument)
	require.ErrorIs(t, comm.Run(2, never, comm.Engine("pigeon")), comm.ErrArgument)
}

func TestWorldCannotBeFreed(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		r.ErrorIs(r.Free(), comm.ErrArgument)
		r.NoError(r.Barrier())
	})
}

func TestMessagesOutliveTheirSender(t *testing.T) {
	jobtest.Each(t, 3, func(r *jobtest.Rank) {
		data := make([]int, 100_000)
		if r.Rank() > 0 {
			data[len(data)-1] = r.Rank()
			comm.StartSend(r.Comm, data, 0, 0)
			return
		}
		time.Sleep(20 * time.Millisecond)
		for from := 1; from < r.Size(); from++ {
			_, err := comm.Recv(r.Comm, data, from, 0)
			r.NoError(err)
			r.Equal(from, data[len(data)-1])
		}
	})
}

func TestDescribeNamesTheCallAndTheRank(t *testing.T) {
	var ranks [3]atomic.Pointer[comm.Comm]
	jobtest.Each(t, 3, func(r *jobtest.Rank) {
		ranks[r.Rank()].Store(r.Comm)
		r.NoError(r.Barrier())
		if r.Rank() == 1 {
			_, err := comm.Recv(r.Comm, []int{0}, 2, 0)
			r.NoError(err)
		} else if r.Rank() == 2 {
			r.Eventually(func() bool { return ranks[1].Load().Describe() == "rank 1 is in comm.Recv, waiting for rank 2" }, time.Minute, time.Millisecond)
			r.NoError(comm.Send(r.Comm, []int{0}, 1, 0))
		}
	})
}
