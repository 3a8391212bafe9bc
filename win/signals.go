package win

import (
	"cmp"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/wait"
)

// signals counts, on each rank, the signals of one kind that each other rank has sent it. A count
// has one writer, so between ranks that map each other it needs no lock.
type signals struct {
	words    *Window[int64]
	first    int
	received []int64 // by sender
}

// send signals a rank, after the caller's earlier operations on it.
func (s *signals) send(to int) error {
	w := s.words
	t, at := &w.targets[to], s.first+w.group.Me()
	defer w.home.Guard.Leave(w.home.Guard.Enter())
	switch {
	case w.Freed():
		return fault.Freed
	case t.remote:
		return cmp.Or(w.Accumulate(Sum, []int64{1}, to, at), w.wake(to))
	}
	refusal := t.settle()
	atomic.AddInt64(&kernel.Cast[int64](t.Bytes)[at], 1)
	if err := w.wake(to); err != nil {
		return err
	}
	return refusal
}

// receive takes one signal from a rank, and waits for it if the caller is patient.
func (s *signals) receive(call string, from int, patient bool) (came bool, err error) {
	w := s.words
	if s.received == nil {
		s.received = make([]int64, len(w.targets))
	}
	defer w.home.Guard.Leave(w.home.Guard.Enter())
	look := func() bool {
		came, err = s.pending(from)
		return came || err != nil
	}
	waiter, why := w.locker.Waiter, wait.Reason{Call: call, Ranks: w.group.Members()[from : from+1]}
	switch {
	case look():
	case patient:
		if failure := waiter.Until(why, look); failure != nil {
			return false, failure
		}
	default:
		if waiter.Network.Poll(); waiter.HasLeft(why.Ranks[0]) && !look() {
			waiter.Abandoned(why)
		}
		err = cmp.Or(err, waiter.Err())
	}
	if came && err == nil {
		s.received[from]++
	}
	return came && err == nil, err
}

func (s *signals) pending(from int) (bool, error) {
	w, at := s.words, s.first+from
	switch {
	case w.Freed():
		return false, fault.Freed
	case w.targets[from].remote:
		sent, err := w.FetchAndOp(NoOp, 0, w.group.Me(), at)
		return sent > s.received[from], err
	}
	return atomic.LoadInt64(&kernel.Cast[int64](w.own().Bytes)[at]) > s.received[from], nil
}
