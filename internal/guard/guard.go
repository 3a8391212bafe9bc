// Package guard keeps memory alive while operations use it.
//
// An operation enters a [Guard], works and leaves; closing refuses new operations and waits for
// the running ones. Counting with atomic instructions would double the cost of a small put, so a
// guard is biased: the goroutine that opened it counts with plain stores, and only the others
// pay. When that goroutine also closes the guard it cannot be inside an operation. When another
// one does, it first forces every running thread through a memory barrier, which makes the
// plain stores visible.
//
// The bias relies on the store order of amd64. Elsewhere, and under the race detector, every
// goroutine counts atomically.
package guard

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/race"
)

// Guard counts the operations on one resource. It must be opened before use.
type Guard struct {
	closed            atomic.Bool
	owner             uintptr
	ownerIn           uint64
	ownerOut          uint64
	otherIn, otherOut atomic.Uint64 // operations that other goroutines have begun and ended
}

// Pin is an operation's hold on a guard.
type Pin bool

// Open biases g towards the calling goroutine.
func (g *Guard) Open() {
	if biased {
		g.owner = Caller()
	}
}

// Enter begins an operation. The caller must then check Closed, and leave in either case.
func (g *Guard) Enter() Pin { return g.EnterAs(Caller()) }

// EnterAs is Enter given the result of [Caller]. Unlike Enter, it is inlined.
func (g *Guard) EnterAs(caller uintptr) Pin {
	if biased && caller == g.owner {
		g.ownerIn++
		return true
	}
	g.otherIn.Add(1)
	race.Sync()
	return false
}

// Closed reports whether new operations are refused.
func (g *Guard) Closed() bool { return g.closed.Load() }

// Leave ends an operation.
func (g *Guard) Leave(p Pin) {
	if p {
		g.ownerOut++
	} else {
		race.Sync()
		g.otherOut.Add(1)
	}
}

// LeaveFenced ends an operation and makes its stores visible before any later load.
func (g *Guard) LeaveFenced(p Pin) {
	if p {
		atomic.AddUint64(&g.ownerOut, 1)
	} else {
		race.Sync()
		g.otherOut.Add(1)
	}
}

// Entered returns how many operations have begun.
func (g *Guard) Entered() int {
	return int(atomic.LoadUint64(&g.ownerIn) + g.otherIn.Load())
}

// Refuse makes Closed true, and reports whether this call did.
func (g *Guard) Refuse() bool { return g.closed.CompareAndSwap(false, true) }

// Readmit undoes Refuse.
func (g *Guard) Readmit() { g.closed.Store(false) }

// Drain waits for the operations that were running when Refuse was called.
func (g *Guard) Drain() {
	if biased && Caller() != g.owner {
		fenceAllThreads()
	}
	g.await()
}

// DrainAll drains many guards for the price of one barrier.
func DrainAll(guards []*Guard) {
	if biased && len(guards) > 0 {
		fenceAllThreads()
	}
	for _, g := range guards {
		g.await()
	}
}

func (g *Guard) await() {
	const yields = 100
	for tries := 0; !g.idle(); tries++ {
		if tries < yields {
			runtime.Gosched()
		} else {
			time.Sleep(100 * time.Microsecond)
		}
	}
}

// idle reads each count of ends before its count of beginnings, so equal means none is running.
func (g *Guard) idle() bool {
	return atomic.LoadUint64(&g.ownerOut) == atomic.LoadUint64(&g.ownerIn) && g.otherOut.Load() == g.otherIn.Load()
}

// fenceAllThreads stops the world for a moment. A goroutine stops by way of an atomic change of
// its status, which drains its store buffer.
func fenceAllThreads() {
	var discard runtime.MemStats
	runtime.ReadMemStats(&discard)
}
