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

// apart reports whether every run stays on one side of its own source. Overlaps between
// different runs do not matter to the vector loops, which finish one run before the next.
func (r *Rows) apart(dst, src []byte) bool {
	first := int(Address(dst)-Address(src)) + r.Dst - r.Src
	last := first + (r.Count-1)*(r.DstStride-r.SrcStride)
	return min(first, last) >= r.Bytes || max(first, last) <= -r.Bytes
}

// small reports whether one assembly call may do all the runs, each of which costs at least a
// cache line.
func (r *Rows) small() bool {
	return r.Bytes|r.Count <= 2*callBytes && uint64(r.Count)*uint64(max(r.Bytes, cacheLine)) <= callBytes
}

// run applies a vector loop to rows that are checked and apart. It halves them until they are
// small; the recursive calls are where it can be preempted.
func (r *Rows) run(loop int, dst, src []byte, scale *byte) {
	if r.small() {
		vectorRows(atLevel(loop, rowLoops), &dst[r.Dst], &src[r.Src], r.DstStride, r.SrcStride, r.Bytes, r.Count, scale)
		return
	}
	head, tail := *r, *r
	if r.Count > 1 {
		head.Count /= 2
		tail.Count -= head.Count
		tail.Dst += head.Count * r.DstStride
		tail.Src += head.Count * r.SrcStride
	} else {
		head.Bytes = r.Bytes / 2 &^ (cacheLine - 1)
		tail.Bytes -= head.Bytes
		tail.Dst += head.Bytes
		tail.Src += head.Bytes
	}
	head.run(loop, dst, src, scale)
	tail.run(loop, dst, src, scale)
}

// oneCall reports whether a single assembly call can take all of src, and as much of dst.
func oneCall(dst, src []byte) bool {
	return uint(len(src)-1) < callBytes && disjoint(dst, src, len(src))
}
