//go:build race

package race

import "sync/atomic"

// Enabled reports whether the race detector is built in.
const Enabled = true

var (
	amongProcesses atomic.Bool
	meeting        atomic.Uint32
)

// AmongProcesses declares that this process is a rank of a job of processes.
func AmongProcesses() { amongProcesses.Store(true) }

// Sync orders the caller after every goroutine that has called it, and before those that will.
func Sync() {
	if amongProcesses.Load() {
		meeting.Add(1)
	}
}
