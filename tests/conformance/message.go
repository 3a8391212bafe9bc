package conformance

import (
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func messageCases() []Case {
	return []Case{
		{"MessagesKeepTheirOrder", Ranks, messagesKeepTheirOrder},
		{"MessagesMatchByTagAndRank", Ranks, messagesMatchByTagAndRank},
		{"MessagesFromManyGoroutines", 2, messagesFromManyGoroutines},
		{"UnsuitableMessageStays", 2, unsuitableMessageStays},
		{"LongMessagesCross", 2, longMessagesCross},
		{"MessageMisuse", 2, messageMisuse},
	}
}

// All ranks send everything before any receives, in both ways of sending and to themselves too.
func messagesKeepTheirOrder(r *jobtest.Rank) {
	lengths := []int{40_000, 0, 1, 4096, 4097, 2, 70_000, 3}
	var sends []*comm.Request
	for i, n := range lengths {
		for to := range r.Size() {
			if i%3 == 2 {
				r.NoError(comm.Send(r.Comm, ramp(r.Rank(), n), to, i))
			} else {
				sends = append(sends, comm.StartSend(r.Comm, ramp(r.Rank(), n), to, i))
			}
		}
	}
	r.NoError(comm.WaitAll(sends...))
	buf, next := make([]int64, 70_000), make([]int, r.Size())
	for range len(lengths) * r.Size() {
		status, err := comm.Recv(r.Comm, buf, comm.AnyRank, comm.AnyTag)
		r.NoError(err)
		r.Equal(next[status.From], status.Tag)
		sameValues(r, ramp(status.From, lengths[status.Tag]), buf[:status.Count])
		next[status.From]++
	}
}

func messagesMatchByTagAndRank(r *jobtest.Rank) {
	const tags = 3
	got := make([]int, tags*r.Size())
	requests := make([]*comm.Request, len(got))
	for i := len(got) - 1; i >= 0; i-- {
		requests[i] = comm.StartRecv(r.Comm, got[i:i+1], i/tags, i%tags)
		r.False(requests[i].Ready())
	}
	r.NoError(r.Barrier())
	for i := range got {
		r.NoError(comm.Send(r.Comm, []int{tags*r.Rank() + i%tags}, i/tags, i%tags))
	}
	for i, request := range requests {
		for range 2 {
			status, err := request.Wait()
			r.NoError(err)
			r.Equal(comm.Status{From: i / tags, Tag: i % tags, Count: 1}, status)
		}
		r.True(request.Ready())
		r.Equal(i, got[i])
	}
}

func messagesFromManyGoroutines(r *jobtest.Rank) {
	const n = 9000
	var workers errgroup.Group
	got := make([][]int64, 8)
	for tag := range got {
		got[tag] = make([]int64, n)
		workers.Go(func() error { return comm.Send(r.Comm, ramp(tag, n), 1-r.Rank(), tag) })
		workers.Go(func() error { return errorOf(comm.Recv(r.Comm, got[tag], 1-r.Rank(), tag)) })
	}
	r.NoError(workers.Wait())
	for tag := range got {
		sameValues(r, ramp(tag, n), got[tag])
	}
}

func unsuitableMessageStays(r *jobtest.Rank) {
	peer, buf := 1-r.Rank(), make([]int32, 3)
	r.NoError(comm.Send(r.Comm, []int32{1, 2, 3}, peer, 0))
	r.NoError(comm.Send(r.Comm, []int32{4}, peer, 0))
	r.ErrorIs(errorOf(comm.Recv(r.Comm, make([]float32, 3), peer, 0)), comm.ErrType)
	status, err := comm.Recv(r.Comm, buf[:2], peer, 0)
	r.ErrorIs(err, comm.ErrRange)
	r.Equal(3, status.Count)
	r.Equal([]int32{0, 0, 0}, buf)
	for _, want := range [][]int32{{1, 2, 3}, {4, 2, 3}} {
		r.NoError(errorOf(comm.Recv(r.Comm, buf, peer, 0)))
		r.Equal(want, buf)
	}
}

func messageMisuse(r *jobtest.Rank) {
	data := []int{1}
	r.ErrorIs(comm.Send(r.Comm, data, 2, 0), comm.ErrRank)
	r.ErrorIs(comm.Send(r.Comm, data, comm.AnyRank, 0), comm.ErrRank)
	r.ErrorIs(comm.Send(r.Comm, data, 0, comm.AnyTag), comm.ErrArgument)
	r.ErrorIs(comm.WaitAll(comm.StartSend(r.Comm, data, 2, 0)), comm.ErrRank)
	r.ErrorIs(comm.WaitAll(comm.StartRecv(r.Comm, data, -2, 0)), comm.ErrRank)
	r.ErrorIs(errorOf(comm.Recv(r.Comm, data, 0, -2)), comm.ErrArgument)
}

// Messages that are longer than any buffer cross, whatever the ranks wait for meanwhile.
func longMessagesCross(r *jobtest.Rank) {
	const n = 100_001
	peer, out, in, last := 1-r.Rank(), ramp(r.Rank(), n), make([]int64, n), make([]int64, 1)
	for _, meanwhile := range []func(send, receive *comm.Request) error{
		func(send, receive *comm.Request) error { return comm.WaitAll(receive, send) },
		func(send, receive *comm.Request) error { return comm.WaitAll(send, receive) },
		func(_, _ *comm.Request) error { return r.Barrier() },
		func(send, _ *comm.Request) error {
			for !send.Ready() {
				runtime.Gosched()
			}
			return nil
		},
	} {
		clear(in)
		receive, send := comm.StartRecv(r.Comm, in, peer, 0), comm.StartSend(r.Comm, out, peer, 0)
		r.NoError(meanwhile(send, receive))
		r.NoError(comm.Send(r.Comm, []int64{7}, peer, 0)) // which must not overtake
		_, err := comm.Recv(r.Comm, last, peer, 0)
		r.NoError(errors.Join(err, comm.WaitAll(send, receive)))
		sameValues(r, ramp(peer, n), in)
	}
}
