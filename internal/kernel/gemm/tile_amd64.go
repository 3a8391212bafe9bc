//go:build !race && !purego

package gemm

// These jump to the generated loop of the given index, and check nothing.

// vectorTile computes one tile of a block. Strides are in bytes, and depth is positive. It touches
// only lastLanes lanes of the last vector in each row of B and C, and prefetches the row that
// starts ahead bytes past a.
//
//go:noescape
func vectorTile(loop int, a, b, c *byte, aStride, bStride, cStride, ahead, depth, lastLanes int, factors *byte, readC bool)

// vectorExpand applies an expansion, each of whose pairs is repeated to fill 16 bytes of weights.
//
//go:noescape
func vectorExpand(loop int, panel *byte, depth int, weights *byte)
