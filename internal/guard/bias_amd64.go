//go:build !race && !purego

package guard

const biased = true

// goroutine returns a number that no other live goroutine has.
func goroutine() uintptr
