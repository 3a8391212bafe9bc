//go:build !race

package race

// Enabled reports whether the race detector is built in.
const Enabled = false

// AmongProcesses does nothing without the race detector.
func AmongProcesses() {}

// Sync does nothing without the race detector.
func Sync() {}
