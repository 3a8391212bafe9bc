package mail

import (
	"math/bits"
	"sync"
)

// Long messages reuse their memory, since a garbage collection among spinning ranks costs far more
// than a message does. Sizes are powers of two.
const (
	leastReusedBits = 10
	mostReusedBits  = 24
)

var spareBuffers [mostReusedBits + 1]sync.Pool // of *[]byte

// Buffer returns an empty slice with room for at least n bytes of a message.
func Buffer(n int) []byte {
	if n < 1<<leastReusedBits || n > 1<<mostReusedBits {
		return make([]byte, 0, n)
	}
	class := bits.Len(uint(n - 1))
	if spare, ok := spareBuffers[class].Get().(*[]byte); ok {
		return (*spare)[:0]
	}
	return make([]byte, 0, 1<<class)
}

// Grow returns data with room for n bytes in all. If it has to move, it recycles what it leaves.
func Grow(data []byte, n int) []byte {
	if cap(data) >= n {
		return data
	}
	defer Recycle(data)
	return append(Buffer(n), data...)
}

// Recycle offers the data of a message, which nothing refers to any more, to [Buffer].
func Recycle(data []byte) {
	if class := bits.Len(uint(cap(data))) - 1; leastReusedBits <= class && class <= mostReusedBits {
		spareBuffers[class].Put(new(data))
	}
}
