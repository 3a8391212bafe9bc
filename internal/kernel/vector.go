package kernel

import "github.com/go-pgas/pgas/internal/kernel/isa"

//go:generate go run -C gen . -family rows -out ../rows_amd64.s
//go:generate go run -C gen . -family add -out ../add_amd64.s
//go:generate go run -C gen . -family pair -out ../pair_amd64.s
//go:generate go run -C gen . -family dot -out ../dot_amd64.s
//go:generate go run -C gen . -family transpose -out ../transpose_amd64.s
//go:generate go run -C gen . -family gemm -out ../gemm/tile_amd64.s

// level is the instruction set in use. Only tests change it.
var level = isa.Best()

// Name returns the instruction set in use: "AVX-512", "AVX2" or "generic".
func Name() string { return level.String() }

// vectorized is constant in builds without assembly, so that calls to it drop out.
func vectorized() bool { return isa.Assembly && level != isa.Generic }

const cacheLine = 64

// callBytes bounds the work of one assembly call, which the scheduler cannot preempt.
const callBytes = 256 << 10

// The places of loops in the generated tables. Where a loop exists for each kind, its place
// is the first one's plus numberIndex.
const (
	numberKinds = 6

	copyLoop      = 0
	streamLoop    = 1 // a copy that bypasses the caches, for rows of more than four vectors
	stringLoop    = 2 // a copy by REP MOVSB
	sumLoop       = 3 // real kinds only
	scaledSumLoop = sumLoop + 4
	rowLoops      = scaledSumLoop + numberKinds

	addLoop   = 0
	scaleLoop = addLoop + numberKinds
	addLoops  = scaleLoop + numberKinds

	transposeLoops = 3 // by element size
)

// atLevel returns the index of a loop in a table that has perLevel loops for each instruction set.
func atLevel(loop, perLevel int) int { return loop + perLevel*int(level-isa.AVX2) }

// numberIndex orders the kinds that have vector loops, and is negative for the others. Unsigned
// integers wrap just as signed ones do.
func numberIndex(k Kind) int {
	switch {
	case k >= Uint32:
		return int(k - Uint32)
	case k == Int32 || k == Int64:
		return int(k - Int32)
	}
	return -1
}

// disjoint reports whether the n bytes at a and the n bytes at b have none in common.
func disjoint(a, b []byte, n int) bool { return Address(a)-Address(b)+uintptr(n-1) >= uintptr(2*n-1) }
