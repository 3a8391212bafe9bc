package kernel

// Dot returns the sum of x[i]*y[i] over the elements of x. It may fuse and reorder.
func Dot[T Number](x, y []T) T { return dot(x, y, false) }

// DotConj is Dot with the complex conjugate of x.
func DotConj[T Number](x, y []T) T { return dot(x, y, true) }

func dot[T Number](x, y []T, conjugate bool) T {
	y = y[:len(x):len(y)]
	switch KindOf[T]() {
	case Complex64:
		return as[T](complex(complexDot[float32](Bytes(x), Bytes(y), Complex64, conjugate)))
	case Complex128:
		return as[T](complex(complexDot[float64](Bytes(x), Bytes(y), Complex128, conjugate)))
	}
	var lanes [dotLanes]T
	done := dotVectors(&lanes, x, y, KindOf[T]())
	s0, s1, s2, s3 := lanes[0], lanes[1], lanes[2], lanes[3]
	for x, y = x[done:], y[done:]; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func complexDot[T float](xBytes, yBytes []byte, k Kind, conjugate bool) (re, im T) {
	x, y := Cast[T](xBytes), Cast[T](yBytes)
	var lanes [dotLanes]T
	done := dotVectors(&lanes, x, y, k)
	var rr, ii, ri, ir T // ri sums real(x)*imag(y), and so on
	half := 16 / SizeOf[T]()
	for i := 0; i < half; i += 2 {
		rr, ii, ri, ir = rr+lanes[i], ii+lanes[i+1], ri+lanes[half+i], ir+lanes[half+i+1]
	}
	for i := done; i < len(x); i += 2 {
		rr, ii, ri, ir = rr+x[i]*y[i], ii+x[i+1]*y[i+1], ri+x[i]*y[i+1], ir+x[i+1]*y[i]
	}
	if conjugate {
		return rr + ii, ri - ir
	}
	return rr - ii, ri + ir
}

// dotLanes is enough real components for all that vectorDot stores.
const dotLanes = 8

// dotVectors sets lanes, which are zero, to vectorDot's sums over the whole vectors, and returns
// their length. T is the real component of kind k.
func dotVectors[T Number](lanes *[dotLanes]T, x, y []T, k Kind) (done int) {
	loop := atLevel(numberIndex(k), numberKinds)
	for n := nextVectors[T](len(x)); n > 0; n = nextVectors[T](len(x) - done) {
		if done == 0 {
			vectorDot(loop, start(&x[0]), start(&y[0]), n*SizeOf[T](), start(&lanes[0]))
		} else {
			var more [dotLanes]T
			vectorDot(loop, start(&x[done]), start(&y[done]), n*SizeOf[T](), start(&more[0]))
			AddScaled(lanes[:], 1, more[:])
		}
		done += n
	}
	return done
}
