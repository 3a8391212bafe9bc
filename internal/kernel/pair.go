package kernel

import "math"

// pairBytes is the width of the vectors of vectorPair, at every level.
const pairBytes = 32

// The places of vectorPair's loops. Each is followed by those for the next kinds, in the order of
// numberIndex.
const (
	prodLoop    = 0
	extremeLoop = prodLoop + numberKinds // Min to AbsMax, of four kinds each
	logicalLoop = extremeLoop + 4*4      // LogicalAnd to LogicalXor, of two kinds each
	bitLoop     = logicalLoop + 3*2      // BitAnd to BitXor, of any integers
	divideLoop  = bitLoop + 3            // of the two real floats
)

// pairLoop returns the loop of vectorPair for an operation on a kind that supports it, or -1 if
// there is none.
func pairLoop(op Op, k Kind) int {
	switch i := numberIndex(k); {
	case op >= BitAnd && op <= BitXor:
		return bitLoop + int(op-BitAnd)
	case i < 0:
	case op == Prod:
		return prodLoop + i
	case op >= LogicalAnd && op <= LogicalXor:
		return logicalLoop + 2*int(op-LogicalAnd) + i
	case op >= Min && op <= AbsMax && k != Uint32 && k != Uint64:
		return extremeLoop + 4*int(op-Min) + i
	}
	return -1
}

// pairVectors applies a loop, if there is one, to the whole vectors of three slices of one length.
// It returns how many bytes it did.
func pairVectors(loop int, dst, x, y []byte) (done int) {
	if loop < 0 || !vectorized() || len(dst) < pairBytes || !sameOrDisjoint(dst, x) || !sameOrDisjoint(dst, y) {
		return 0
	}
	for len(dst)-done >= pairBytes {
		done += pairOnce(loop, dst[done:], x[done:], y[done:])
	}
	return done
}

// pairOnce is a function so that its caller can be preempted.
//
//go:noinline
func pairOnce(loop int, dst, x, y []byte) int {
	n := min(len(dst), callBytes) &^ (pairBytes - 1)
	vectorPair(loop, &dst[0], &x[0], &y[0], n)
	return n
}

// combinePairs is CombineRows for the operations that vectorPair has.
func combinePairs(loop int, u Update, dst, src []byte, r Rows) {
	for i := range r.Count {
		d, s := row[byte](dst, src, &r, i)
		if done := pairVectors(loop, d, d, s); done < r.Bytes {
			combineGeneric(u, d[done:], s[done:], Rows{Bytes: r.Bytes - done, Count: 1})
		}
	}
}

// Pairwise sets dst[i] to what [Combine] would make of x[i] and y[i], for Sum or an operation from
// Prod to BitXor that T supports. Dst may be x or y, and must not overlap them otherwise.
func Pairwise[T Element](op Op, dst, x, y []T) {
	pairwise(Update{Op: op, Kind: KindOf[T]()}, Bytes(dst), Bytes(x[:len(dst):len(x)]), Bytes(y[:len(dst):len(y)]))
}

func pairwise(u Update, dst, x, y []byte) {
	if !u.Op.Supports(u.Kind) {
		u.refuse(len(dst))
	}
	done := pairVectors(pairLoop(u.Op, u.Kind), dst, x, y)
	if dst, x, y = dst[done:], x[done:], y[done:]; len(dst) == 0 {
		return
	}
	if Address(dst) == Address(y) { // all of these operations commute
		y = x
	} else if Address(dst) != Address(x) {
		copy(dst, x)
	}
	Combine(u, dst, y)
}

// Divide sets dst[i] = x[i] / y[i], as Go computes it. Dst may be x or y.
func Divide[T Number](dst, x, y []T) {
	x, y = x[:len(dst):len(x)], y[:len(dst):len(y)]
	done := 0
	switch k := KindOf[T](); k {
	case Float32, Float64:
		done = pairVectors(divideLoop+int(k-Float32), Bytes(dst), Bytes(x), Bytes(y)) / SizeOf[T]()
	case Complex64:
		divideComplex(Cast[float32](Bytes(dst)), Cast[float32](Bytes(x)), Cast[float32](Bytes(y)))
		return
	case Complex128:
		divideComplex(Cast[float64](Bytes(dst)), Cast[float64](Bytes(x)), Cast[float64](Bytes(y)))
		return
	}
	for i := done; i < len(dst); i++ {
		dst[i] = x[i] / y[i]
	}
}

// divideComplex is Smith's method in double precision, as is Go's own division. That is a call, to
// which it leaves only the quotients that are not numbers.
func divideComplex[T float](dst, x, y []T) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i := 1; i < len(dst); i += 2 {
		for ; i < len(dst); i += 2 { // a loop without calls keeps its values in registers
			a, b, c, d := float64(x[i-1]), float64(x[i]), float64(y[i-1]), float64(y[i])
			var re, im float64
			if math.Abs(c) >= math.Abs(d) {
				ratio := d / c
				scale := c + ratio*d
				re, im = (a+b*ratio)/scale, (b-a*ratio)/scale
			} else {
				ratio := c / d
				scale := d + ratio*c
				re, im = (a*ratio+b)/scale, (b*ratio-a)/scale
			}
			if math.IsNaN(re) {
				break
			}
			dst[i-1], dst[i] = T(re), T(im)
		}
		if i < len(dst) {
			z := complex(float64(x[i-1]), float64(x[i])) / complex(float64(y[i-1]), float64(y[i]))
			dst[i-1], dst[i] = T(real(z)), T(imag(z))
		}
	}
}

// Fold combines the elements of x, which is not empty, by Min, Max, AbsMin or AbsMax.
func Fold[T Element](op Op, x []T) T {
	var room [256]T
	lanes := room[:min(len(x), len(room))]
	Pairwise(op, lanes, x, x)
	for x = x[len(lanes):]; len(x) > 0; {
		n := min(len(x), len(lanes))
		Pairwise(op, lanes[:n], lanes, x)
		x = x[n:]
	}
	for len(lanes) > 1 {
		half := len(lanes) / 2
		Pairwise(op, lanes[:half], lanes, lanes[len(lanes)-half:])
		lanes = lanes[:len(lanes)-half]
	}
	return lanes[0]
}
