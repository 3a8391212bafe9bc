//go:build !amd64 || race || purego

package isa

// Assembly reports whether this build includes the vector kernels. The race detector cannot see
// into them.
const Assembly = false
