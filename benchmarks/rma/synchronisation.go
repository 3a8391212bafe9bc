package main

import (
	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/win"
)

// streamLength is how many non-blocking operations precede each flush.
const streamLength = 1024

// synchronisationCases returns whole epochs, each with one put to the other rank, then mutexes and
// streams.
func synchronisationCases(rt *armci.Runtime) ([]timing.Case, error) {
	w, err := win.Allocate[int64](rt.Comm(), length)
	if err != nil {
		return nil, err
	}
	mutexes, err := armci.NewMutexes(rt, 1)
	if err != nil {
		return nil, err
	}
	s, one, peer := site{Window: w, own: w.Local()}, ones(1), 1-rt.Rank()
	locked := func(mode win.LockMode) timing.Loop {
		return func(times int) (err error) {
			for ; times > 0 && err == nil; times-- {
				err = first(first(w.Lock(mode, 1), w.Put(one, 1, 0)), w.Unlock(1))
			}
			return err
		}
	}
	mutex := func(times int) (err error) {
		for ; times > 0 && err == nil; times-- {
			err = first(mutexes.Lock(1, 0), mutexes.Unlock(1, 0))
		}
		return err
	}
	return []timing.Case{
		together(s.timed("Sync/Fence", 1, stored, func(times int) error {
			err := w.Fence()
			for ; times > 0 && err == nil; times-- {
				err = first(w.Put(one, peer, 0), w.Fence())
			}
			return first(err, w.LastFence())
		})),
		together(s.timed("Sync/PostStart", 1, stored, func(times int) (err error) {
			for ; times > 0 && err == nil; times-- {
				err = first(first(first(w.Post(peer), w.Begin(peer)), w.Put(one, peer, 0)), first(w.Complete(), w.Wait()))
			}
			return err
		})),
		s.timed("Sync/LockExclusive", 1, stored, locked(win.LockExclusive)),
		s.timed("Sync/LockShared", 1, stored, locked(win.LockShared)),
		together(s.timed("Sync/LockContended", 1, stored, locked(win.LockExclusive))),
		s.timed("Sync/LockAll", 1, stored, func(times int) (err error) {
			for ; times > 0 && err == nil; times-- {
				err = first(first(w.LockAll(), w.Put(one, 1, 0)), w.UnlockAll())
			}
			return err
		}),
		{Name: "Mutex/Alone", Loop: mutex},
		{Name: "Mutex/Contended", Loop: mutex, Together: true},
		s.stream("Stream/Put", win.Put, streamLength, stored),
		s.stream("Stream/Get", win.Get, streamLength, untouched),
		s.stream("Stream/Acc", win.Sum, 1, added),
	}, nil
}

// stream times one non-blocking operation on one element, going round n of them.
func (s site) stream(name string, op win.Op, n int, want func(int) int) timing.Case {
	data := ones(streamLength)
	return s.timed(name, n, want, func(times int) error {
		err := s.Lock(win.LockShared, 1)
		for i := 0; i < times && err == nil; i++ {
			at := i % streamLength
			if err = s.Start(nil, op, win.Origin[int64]{Data: data[at : at+1]}, win.Target{Rank: 1, Offset: at & (n - 1)}); at == streamLength-1 {
				err = first(err, s.Flush(1))
			}
		}
		return first(err, s.Unlock(1))
	})
}
