package kernel

import "fmt"

// Transpose sets dst[j*dstStride+i] = src[i*srcStride+j] for a source of rows x cols elements.
// Each stride is at least the length of its rows, and the two matrices must not overlap.
func Transpose[T Number](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	if !HoldsMatrix(len(src), srcStride, rows, cols) || !HoldsMatrix(len(dst), dstStride, cols, rows) {
		panic(fmt.Sprintf("kernel: cannot transpose %d x %d from %d elements with stride %d to %d with stride %d",
			rows, cols, len(src), srcStride, len(dst), dstStride))
	}
	const blockRows, blockCols = 64, 1024 // few enough source rows for their pages to stay in the TLB
	for i := 0; i < rows; i += blockRows {
		for j := 0; j < cols; j += blockCols {
			transposeBlock(dst[j*dstStride+i:], dstStride, src[i*srcStride+j:], srcStride, min(blockRows, rows-i), min(blockCols, cols-j))
		}
	}
}

// HoldsMatrix reports whether length elements hold a row-major matrix whose rows do not overlap.
func HoldsMatrix(length, stride, rows, cols int) bool {
	if rows <= 0 || cols <= 0 {
		return rows >= 0 && cols >= 0
	}
	r := Rows{Bytes: cols, Count: rows}
	return (stride >= cols || rows == 1) && r.inside(0, stride, length)
}

// transposeBlock covers a block with square tiles. At ragged edges it moves the last tile back
// over its neighbour.
func transposeBlock[T Number](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	size := SizeOf[T]()
	side := level.VectorBytes() / size
	if !vectorized() || rows < side || cols < side {
		transposeGeneric(dst, dstStride, src, srcStride, rows, cols)
		return
	}
	loop, tiles := atLevel(size/8, transposeLoops), rows/side
	for j := 0; j < cols; j += side {
		j := min(j, cols-side)
		d, s := dst[j*dstStride:], src[j:]
		vectorTranspose(loop, start(&d[0]), start(&s[0]), dstStride*size, srcStride*size, tiles)
		if i := rows - side; tiles*side < rows {
			vectorTranspose(loop, start(&d[i]), start(&s[i*srcStride]), dstStride*size, srcStride*size, 1)
		}
	}
}

// transposeGeneric takes few source rows at a time, since a power-of-two stride puts them all in
// one cache set.
func transposeGeneric[T Number](dst []T, dstStride int, src []T, srcStride, rows, cols int) {
	const band = 8
	for i := 0; i < rows; i += band {
		n := min(band, rows-i)
		for j := range cols {
			d, from := dst[j*dstStride+i:][:n], i*srcStride+j
			for k := range d {
				d[k] = src[from+k*srcStride]
			}
		}
	}
}
