//go:build !race && !purego

package kernel

// These jump to the generated loop of the given index, and check nothing. Sizes and strides are
// in bytes.

// vectorRows needs positive bytes and count, and no row may overlap its own source.
//
//go:noescape
func vectorRows(loop int, dst, src *byte, dstStride, srcStride, bytes, count int, scale *byte)

// vectorAdd needs a positive number of whole vectors.
//
//go:noescape
func vectorAdd(loop int, dst, x, y *byte, bytes int, alpha, beta *byte)

// vectorPair needs a positive number of whole vectors of pairBytes.
//
//go:noescape
func vectorPair(loop int, dst, x, y *byte, bytes int)

// vectorDot needs whole vectors. It stores 16 bytes of partial sums of x*y, component by
// component, and for complex kinds 16 more with the components of y swapped.
//
//go:noescape
func vectorDot(loop int, x, y *byte, bytes int, sums *byte)

// vectorTranspose does a positive number of square tiles, one vector wide, going down src.
//
//go:noescape
func vectorTranspose(loop int, dst, src *byte, dstStride, srcStride, tiles int)
