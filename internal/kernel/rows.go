package kernel

import (
	"fmt"
	"math/bits"
)

// check panics unless every run lies inside buffers of the given lengths. It reports whether
// there is anything to do.
func (r *Rows) check(dstLen, srcLen int) bool {
	if r.Bytes > 0 && r.Count > 0 && r.inside(r.Dst, r.DstStride, dstLen) && r.inside(r.Src, r.SrcStride, srcLen) {
		return true
	}
	if r.Bytes != 0 && r.Count != 0 {
		panic(fmt.Sprintf("kernel: rows %+v reach outside buffers of %d and %d bytes", *r, dstLen, srcLen))
	}
	return false
}

// inside reports whether the first and last runs of one side lie within length bytes.
func (r *Rows) inside(start, stride, length int) bool {
	room := length - r.Bytes - start
	if stride < 0 {
		room, stride = start, -stride
	}
	overflow, span := bits.Mul(uint(stride), uint(r.Count-1))
	return start >= 0 && start <= length-r.Bytes && overflow == 0 && span <= uint(room)
}
