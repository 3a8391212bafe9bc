package win

import (
	"cmp"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/wait"
)

// signals counts the signals of one kind that each rank has sent each other. A count has one
// writer, so between ranks that map each other it needs no lock.
type signals struct {
	words    *Window[int64]
	kind     int
	received []int64 // by sender
}

// The words of a pair of ranks: for each kind of signal, a count in each direction.
const (
	postWords     = 0
	completeWords = 2
	pairWords     = 4
)

// count returns the rank that hosts a count, and its word there. That is the receiver, unless the
// two map each other. Then all their counts share a cache line, so that whoever signals second has
// the other's signal with the same miss.
func (s *signals) count(from, to int) (host, at int) {
	host, guest, at := to, from, signalWords+s.kind
	if from < to {
		if at++; !s.words.targets[from].remote && !s.words.targets[to].remote {
			host, guest = from, to
		}
	}
	return host, at + guest*pairWords
}

func (s *signals) mapped(host, at int) *int64 {
	return &kernel.Cast[int64](s.words.targets[host].Bytes)[at]
}

// send signals a rank, after the caller's earlier operations on it.
func (s *signals) send(to int) error {
	w, t := s.words, &s.words.targets[to]
	host, at := s.count(w.group.Me(), to)
	defer w.home.Guard.Leave(w.home.Guard.Enter())
	switch {
	case w.Freed():
		return fault.Freed
	case t.remote:
		return cmp.Or(w.Accumulate(Sum, []int64{1}, to, at), w.wake(to))
	}
	refusal := t.settle()
	atomic.AddInt64(s.mapped(host, at), 1)
	if err := w.wake(to); err != nil {
		return err
	}
	return refusal
}

// receive takes one signal from a rank, and waits for it if the caller is patient.
func (s *signals) receive(call string, from int, patient bool) (came bool, err error) {
	w := s.words
	defer w.home.Guard.Leave(w.home.Guard.Enter())
	if patient && s.comesSoon(from) {
		s.received[from]++
		return true, nil
	}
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

// comesSoon watches a mapped count for about as long as a cache line takes to cross the machine.
func (s *signals) comesSoon(from int) bool {
	const looks = 64
	w := s.words
	if w.Freed() || w.targets[from].remote || w.locker.Waiter.Crowded {
		return false
	}
	count := s.mapped(s.count(from, w.group.Me()))
	for range looks {
		if atomic.LoadInt64(count) > s.received[from] {
			return true
		}
		kernel.Pause()
	}
	return false
}

func (s *signals) pending(from int) (bool, error) {
	w := s.words
	host, at := s.count(from, w.group.Me())
	switch {
	case w.Freed():
		return false, fault.Freed
	case w.targets[from].remote:
		sent, err := w.FetchAndOp(NoOp, 0, host, at)
		return sent > s.received[from], err
	}
	return atomic.LoadInt64(s.mapped(host, at)) > s.received[from], nil
}
