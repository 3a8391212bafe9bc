package wait

import (
	"sync"
	"sync/atomic"
	"time"
)

// BellWords is the part of a bell that lives in shared memory.
type BellWords struct {
	rings    atomic.Uint32
	sleepers atomic.Uint32
}

// Bell wakes the sleeping goroutines of one rank. Ringing costs one load while none sleeps.
//
// Between processes one sleeper waits in the kernel and passes the ring on to the rest, so a
// rank holds one thread however many of its goroutines wait. Ranks in one process share the Bell
// itself and need no thread.
type Bell struct {
	words     *BellWords
	inProcess bool
	inKernel  sync.Mutex // held by the sleeper that waits in the kernel

	mu   sync.Mutex
	rung chan struct{} // closed at the next ring; nil until somebody waits for it
}

// NewBell returns a bell on words.
func NewBell(words *BellWords, inProcess bool) *Bell {
	return &Bell{words: words, inProcess: inProcess}
}

// Ring wakes all sleepers. What they wait for must have been stored atomically, or fenced.
func (b *Bell) Ring() {
	if b.words.sleepers.Load() != 0 {
		b.wake()
	}
}

func (b *Bell) wake() {
	b.words.rings.Add(1)
	if b.inProcess {
		b.passOn()
	} else {
		futexWake(&b.words.rings)
	}
}

// Sleep returns done() at once if it is true, and otherwise false after a ring or the timeout.
func (b *Bell) Sleep(timeout time.Duration, done func() bool) bool {
	b.words.sleepers.Add(1)
	defer b.words.sleepers.Add(^uint32(0))
	seen := b.words.rings.Load()
	if done() {
		return true
	}
	rung := b.nextRing()
	if !b.inProcess && b.inKernel.TryLock() {
		futexWait(&b.words.rings, seen, timeout)
		b.inKernel.Unlock()
		b.passOn()
	} else if b.words.rings.Load() == seen {
		select {
		case <-rung:
		case <-time.After(timeout):
		}
	}
	return false
}

func (b *Bell) nextRing() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung == nil {
		b.rung = make(chan struct{})
	}
	return b.rung
}

func (b *Bell) passOn() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung != nil {
		close(b.rung)
		b.rung = nil
	}
}
