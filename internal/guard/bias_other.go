//go:build !amd64 || race || purego

package guard

const biased = false

// Caller is not needed without the bias.
func Caller() uintptr { return 0 }
