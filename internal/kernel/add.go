package kernel

// Add sets dst[i] = alpha*x[i] + beta*y[i] for every element of dst, rounding each product as
// Scaled does. dst may be x or y; any other overlap acts as a loop over ascending elements.
func Add[T Number](dst []T, alpha T, x []T, beta T, y []T) {
	x, y = x[:len(dst):len(x)], y[:len(dst):len(y)]
	if sameOrDisjoint(Bytes(dst), Bytes(x)) && sameOrDisjoint(Bytes(dst), Bytes(y)) {
		for nextVectors[T](len(dst)) > 0 {
			n := addVectors(addLoop, dst, alpha, x, beta, y)
			dst, x, y = dst[n:], x[n:], y[n:]
		}
	}
	for i := range dst {
		dst[i] = Scaled(alpha, x[i]) + Scaled(beta, y[i])
	}
}

// Scale sets dst[i] = Scaled(alpha, dst[i]).
func Scale[T Number](dst []T, alpha T) {
	for nextVectors[T](len(dst)) > 0 {
		dst = dst[addVectors(scaleLoop, dst, alpha, dst, 0, dst):]
	}
	for i, v := range dst {
		dst[i] = Scaled(alpha, v)
	}
}

func sameOrDisjoint(a, b []byte) bool { return Address(a) == Address(b) || disjoint(a, b, len(a)) }

// nextVectors returns how many of n elements the next assembly call takes: whole vectors, up to
// callBytes.
func nextVectors[T Number](n int) int {
	if !vectorized() {
		return 0
	}
	return min(n*SizeOf[T](), callBytes) &^ (level.VectorBytes() - 1) / SizeOf[T]()
}

// addVectors applies addLoop or scaleLoop to as many whole vectors as one call may take, and
// returns their length.
func addVectors[T Number](loop int, dst []T, alpha T, x []T, beta T, y []T) int {
	n := nextVectors[T](len(dst))
	loop = atLevel(loop+numberIndex(KindOf[T]()), addLoops)
	vectorAdd(loop, start(&dst[0]), start(&x[0]), start(&y[0]), n*SizeOf[T](), start(&alpha), start(&beta))
	return n
}
