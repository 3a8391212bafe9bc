//go:build race

package link

import "sync/atomic"

// The race detector cannot see raw system calls, so it does not know that a write to a stream
// comes before the read that receives it. As package syscall does, tell it through one word.
var streamOrder atomic.Uint32

func raceBeforeWrite() { streamOrder.Add(1) }
func raceAfterRead()   { streamOrder.Load() }
