//go:build !race && !purego

package guard

const biased = true

// Caller returns a number that no other live goroutine has.
func Caller() uintptr
