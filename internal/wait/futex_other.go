//go:build !linux

package wait

import (
	"runtime"
	"sync/atomic"
	"time"
)

// futexWait watches word with naps that grow, for want of a futex.
func futexWait(word *atomic.Uint32, seen uint32, timeout time.Duration) {
	const shortest, longest = 20 * time.Microsecond, 2 * time.Millisecond
	for nap := shortest; timeout > 0 && word.Load() == seen; nap = min(2*nap, longest) {
		time.Sleep(nap)
		timeout -= nap
	}
}

func futexWake(*atomic.Uint32) {}

func yieldCore() { runtime.Gosched() }
