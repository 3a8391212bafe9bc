// Package isa says which vector instructions the kernels may use.
package isa

// Level is an instruction set. A CPU that has one has all the lower ones.
type Level int

// The levels.
const (
	Generic Level = iota // portable Go
	AVX2                 // with FMA
	AVX512               // F, DQ and VL
)

func (l Level) String() string { return [...]string{"generic", "AVX2", "AVX-512"}[l] }

// VectorBytes returns the width of a register, or 16 for Generic.
func (l Level) VectorBytes() int { return 16 << uint(l) }
