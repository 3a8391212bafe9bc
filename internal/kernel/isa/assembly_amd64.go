//go:build !race && !purego

package isa

// Assembly reports whether this build includes the vector kernels.
const Assembly = true
