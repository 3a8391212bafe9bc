// Package race tells the race detector of order that it cannot see. Between processes, locks and
// barriers work through mapped memory, so the detector would take accesses to a window over a Go
// slice for races. Ranks that are goroutines need no such help, and are checked in full.
package race
