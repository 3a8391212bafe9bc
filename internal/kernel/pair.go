package kernel

// pairBytes is the width of the vectors of vectorPair, at every level.
const pairBytes = 32

// The places of vectorPair's loops. Each is followed by those for the next kinds, in the order of
// numberIndex.
const (
	prodLoop    = 0
	extremeLoop = prodLoop + numberKinds // Min to AbsMax, of four kinds each
	logicalLoop = extremeLoop + 4*4      // LogicalAnd to LogicalXor, of two kinds each
	bitLoop     = logicalLoop + 3*2      // BitAnd to BitXor, of any integers
	divideLoop  = bitLoop + 3            // from float32 on
	hypotLoop   = divideLoop + 4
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
	switch k := KindOf[T](); {
	case k >= Complex64 && vectorized():
		divideComplex(dst, x, y)
	case k >= Float32:
		done := pairVectors(divideLoop+int(k-Float32), Bytes(dst), Bytes(x), Bytes(y)) / SizeOf[T]()
		divideGeneric(dst[done:], x[done:], y[done:])
	default:
		divideGeneric(dst, x, y)
	}
}

func divideGeneric[T Number](dst, x, y []T) {
	x, y = x[:len(dst)], y[:len(dst)]
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

// divideComplex keeps a part's operands until it knows that no quotient is NaN, which Go may mend.
func divideComplex[T Number](dst, x, y []T) {
	var room [128]T
	for len(dst) > 0 {
		n := min(len(dst), len(room))
		done := pairVectors(divideLoop+int(KindOf[T]()-Float32), Bytes(room[:n]), Bytes(x[:n]), Bytes(y[:n])) / SizeOf[T]()
		if sum := Dot(room[:done], room[:done]); sum != sum { //nolint:gocritic // only a NaN differs from itself
			done = 0
		}
		copy(dst, room[:done])
		divideGeneric(dst[done:n], x[done:], y[done:])
		dst, x, y = dst[n:], x[n:], y[n:]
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
