package kernel

import "fmt"

// CombineRows applies u to the runs in order, and within a run to ascending elements. It panics
// unless the operation supports the kind and the runs hold whole elements.
//
// Integers wrap. The logical operations store 0 or 1. Min and Max on floats follow Go's min and
// max: a NaN on either side wins, and -0 is below +0. AbsMin and AbsMax store the magnitude
// itself; the most negative integer has the largest, and is stored unchanged. Replace is CopyRows.
func CombineRows(u Update, dst, src []byte, r Rows) {
	if !u.Op.Supports(u.Kind) || r.Bytes&(u.Kind.Size()-1) != 0 {
		panic(fmt.Sprintf("kernel: cannot apply %v to %d bytes of %v", u.Op, r.Bytes, u.Kind))
	}
	switch {
	case u.Op == Replace:
		CopyRows(dst, src, r)
	case r.check(len(dst), len(src)) && u.Op != NoOp:
		combineGeneric(u, dst, src, r)
	}
}

// Combine is CombineRows for one run: all of src, at the start of dst.
func Combine(u Update, dst, src []byte) { CombineRows(u, dst, src, Rows{Bytes: len(src), Count: 1}) }

// AddScaled adds scale*src[i] to dst[i] for every element of src, as ScaledSum does.
func AddScaled[T Element](dst []T, scale T, src []T) {
	addScaledGeneric(dst[:len(src):len(dst)], scale, src)
}
