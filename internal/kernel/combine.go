package kernel

import "fmt"

// CombineRows applies u to the runs in order, and within a run to ascending elements. It panics
// unless the operation supports the kind and the runs hold whole elements.
//
// Integers wrap. The logical operations store 0 or 1. Min and Max on floats follow Go's min and
// max: a NaN on either side wins, and -0 is below +0. AbsMin and AbsMax store the magnitude
// itself; the most negative integer has the largest, and is stored unchanged. Replace is CopyRows.
func CombineRows(u Update, dst, src []byte, r Rows) {
	loop := u.loop()
	if loop < 0 && !u.Op.Supports(u.Kind) || r.Bytes&(u.Kind.Size()-1) != 0 {
		u.refuse(r.Bytes)
	}
	switch {
	case u.Op == Replace:
		CopyRows(dst, src, r)
	case !r.check(len(dst), len(src)) || u.Op == NoOp:
	case loop >= 0 && r.apart(dst, src):
		r.run(loop, dst, src, u.Scale.address())
	case r.Bytes >= pairBytes && vectorized() && pairLoop(u.Op, u.Kind) >= 0:
		combinePairs(pairLoop(u.Op, u.Kind), u, dst, src, r)
	default:
		combineGeneric(u, dst, src, r)
	}
}

func (u *Update) refuse(bytes int) {
	panic(fmt.Sprintf("kernel: cannot apply %v to %d bytes of %v", u.Op, bytes, u.Kind))
}

// Combine is CombineRows for one run: all of src, at the start of dst.
func Combine(u Update, dst, src []byte) {
	n := len(src)
	if loop := u.loop(); loop >= 0 && n <= len(dst) && n&(u.Kind.Size()-1) == 0 && oneCall(dst, src) {
		vectorRows(atLevel(loop, rowLoops), &dst[0], &src[0], 0, 0, n, 1, u.Scale.address())
		return
	}
	CombineRows(u, dst, src, Rows{Bytes: n, Count: 1})
}

// AddScaled adds scale*src[i] to dst[i] for every element of src, as ScaledSum does.
func AddScaled[T Element](dst []T, scale T, src []T) {
	const shortest = 4 // below this, the call costs more than vectors save
	dst = dst[:len(src):len(dst)]
	switch d, s, i := Bytes(dst), Bytes(src), numberIndex(KindOf[T]()); {
	case len(src) < shortest || !vectorized() || i < 0:
		for i, v := range src {
			dst[i] += Scaled(scale, v)
		}
	case oneCall(d, s):
		inMemory := scale
		vectorRows(atLevel(scaledSumLoop+i, rowLoops), &d[0], &s[0], 0, 0, len(s), 1, start(&inMemory))
	default:
		Combine(Update{Op: ScaledSum, Kind: KindOf[T](), Scale: ScalarOf(scale)}, d, s)
	}
}

// loop returns the vector loop that applies u, or -1 if there is none.
func (u *Update) loop() int {
	if !vectorized() || u.Op > ScaledSum || u.Kind >= kindCount {
		return -1
	}
	return int(updateLoops[u.Kind][u.Op])
}

var updateLoops = [kindCount][ScaledSum + 1]int8{
	Mixed: {-1, -1}, Int8: {-1, -1}, Int16: {-1, -1}, Uint8: {-1, -1}, Uint16: {-1, -1},

	Int32:      {sumLoop, scaledSumLoop},
	Uint32:     {sumLoop, scaledSumLoop},
	Int64:      {sumLoop + 1, scaledSumLoop + 1},
	Uint64:     {sumLoop + 1, scaledSumLoop + 1},
	Float32:    {sumLoop + 2, scaledSumLoop + 2},
	Float64:    {sumLoop + 3, scaledSumLoop + 3},
	Complex64:  {sumLoop + 2, scaledSumLoop + 4},
	Complex128: {sumLoop + 3, scaledSumLoop + 5},
}
