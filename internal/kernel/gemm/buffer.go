package gemm

import "github.com/go-pgas/pgas/internal/kernel"

const cacheLine = 64

// Buffer is working memory that grows on demand.
type Buffer []byte

// Reserve returns n elements of the buffer that start on a cache line, with arbitrary contents.
func Reserve[T kernel.Number](b *Buffer, n int) []T {
	size := n * kernel.SizeOf[T]()
	if len(*b) < size+cacheLine {
		*b = make(Buffer, size+cacheLine)
	}
	return kernel.Cast[T]((*b)[-kernel.Address(*b)%cacheLine:][:size])
}

// PaddedStride returns a stride for rows of cols elements that spreads a column over all cache
// sets: an odd number of lines.
func PaddedStride[T Element](cols int) int {
	perLine := cacheLine / kernel.SizeOf[T]()
	return ((cols+perLine-1)/perLine | 1) * perLine
}
