//go:build !amd64 || race || purego

package guard

const biased = false

func goroutine() uintptr { return 0 }
