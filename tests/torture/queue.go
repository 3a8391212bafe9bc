package torture

import (
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/win"
)

// queue is the phase that checks locks. Each holder adds one to a box by a get and a put, which
// only the unlock completes.
func (r *trial[T]) queue() error {
	box, host := r.boxIn(r.common, gatest.Whole(r.shape)), r.common.IntN(r.Size())
	turns := 1 + r.common.IntN(min(6, 1+r.mostBytes/64/box.Len()))
	before := gather(r.model, r.ofBox(box).offsets)
	takeTurns := func(goroutines int, lock, unlock func() error) func() error {
		seed := r.private.Uint64()
		return func() error {
			return together(r.Comm(), goroutines, func(i int) error {
				rng := generator(seed, i)
				return inTurn(slices.Repeat([]func() error{lock, func() error { return r.increment(rng, box, before) }, unlock}, turns)...)
			})
		}
	}
	if s, ok := r.store.(*window[T]); ok && !s.w.Info().AlwaysOpen && oneIn(r.common, 2) {
		return r.phase("queue", epoch[T]{name: "an exclusive Lock", end: r.Comm().Barrier}, takeTurns(1,
			func() error { return s.w.Lock(win.LockExclusive, box.Lo[0]) },
			func() error { return s.w.Unlock(box.Lo[0]) }))
	}
	return r.inEpoch("queue", takeTurns(1+r.common.IntN(2),
		func() error { return r.mutexes.Lock(host, 0) },
		func() error { return r.mutexes.Unlock(host, 0) }))
}

// increment checks that all elements of a box have grown alike, and adds one to each.
func (r *trial[T]) increment(rng *rand.Rand, box ga.Box, before []T) error {
	read, write := r.ofBox(box), r.ofBox(box)
	read.op, write.op = win.Get, win.Put
	if err := r.start(rng, read, nil); err != nil {
		return err
	}
	grown := read.local.Data[0] - before[0]
	read.want = make([]T, len(before))
	next := make([]T, len(before))
	r.modelMu.Lock()
	for i, offset := range read.offsets {
		read.want[i], next[i] = before[i]+grown, before[i]+grown+1
		r.model[offset]++
	}
	r.modelMu.Unlock()
	if err := read.finish(r.shape); err != nil {
		return err
	}
	return r.do(rng, write, next)
}
