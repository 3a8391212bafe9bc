package shm

import (
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/plan"
)

const (
	// So many accesses that find a desk closed within so short a time are worth waking its rank.
	missesPerCall, missesTime = 16, 200 * time.Microsecond
	// A woken rank may get the caller's own core, so calls are spaced out.
	callInterval = time.Millisecond
	// A system call copies once and a desk twice. For runs longer than longRun that pays only
	// between cores that share a cache, and up to mostLongBytes. Such cores move bytesPerNanosecond,
	// which no system call does. After slowVisits in a row below that, long runs stay away a while.
	longRun, mostLongBytes = 4 << 10, 1 << 20
	bytesPerNanosecond     = 25
	slowVisits, awayTime   = 8, 50 * time.Millisecond
	// pt2pt is the faster for more than maxBlocks blocks that are this short.
	shortBlock = 512
)

// experience is what a visitor has learnt about when a desk is worth its while.
type experience struct {
	since        time.Time
	misses, slow atomic.Uint32
	missedAt     atomic.Int64 // these three are times as from now()
	nextCall     atomic.Int64
	awayUntil    atomic.Int64
}

func (e *experience) now() time.Duration { return time.Since(e.since) }

func hasLongRuns(layout *plan.Plan) bool {
	return layout.Size() > longRun && layout.Size()/layout.Runs() > longRun
}

// suits reports whether an open desk is the fastest way for a layout.
func (e *experience) suits(layout *plan.Plan) bool {
	if hasLongRuns(layout) {
		return layout.Size() <= mostLongBytes && int64(e.now()) >= e.awayUntil.Load()
	}
	blocks := layout.Listed()
	if _, _, loops, regular := layout.Nest(); regular && len(loops) > 1 {
		blocks = layout.Runs() / loops[len(loops)-1].Count
	}
	return blocks <= maxBlocks || layout.Size()/blocks > shortBlock
}

// missed notes that the desk was closed, and reports whether to call its rank.
func (e *experience) missed() bool {
	if e.misses.Add(1)%missesPerCall != 0 {
		return false
	}
	now := int64(e.now())
	if now-e.missedAt.Swap(now) >= int64(missesTime) || now < e.nextCall.Load() {
		return false
	}
	e.nextCall.Store(now + int64(callInterval))
	return true
}

// timed notes how long a visit with long runs took.
func (e *experience) timed(a *Access, began time.Duration) {
	allowed, now := time.Microsecond+time.Duration(a.Layout.Size()/bytesPerNanosecond), e.now()
	if op := a.Update.Op; op != Put && !Reads(op) {
		allowed *= 2 // system calls
	}
	if now-began <= allowed {
		e.slow.Store(0)
	} else if e.slow.Add(1)%slowVisits == 0 {
		e.awayUntil.Store(int64(now + awayTime))
	}
}
