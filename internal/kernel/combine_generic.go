package kernel

import "math"

type (
	integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	float interface{ float32 | float64 }
)

// combineGeneric defines the result of CombineRows. The update and the rows are valid.
func combineGeneric(u Update, dst, src []byte, r Rows) {
	switch u.Kind {
	case Int8:
		combineIntegers[int8](u, dst, src, r)
	case Int16:
		combineIntegers[int16](u, dst, src, r)
	case Int32:
		combineIntegers[int32](u, dst, src, r)
	case Int64:
		combineIntegers[int64](u, dst, src, r)
	case Uint8:
		combineIntegers[uint8](u, dst, src, r)
	case Uint16:
		combineIntegers[uint16](u, dst, src, r)
	case Uint32:
		combineIntegers[uint32](u, dst, src, r)
	case Uint64:
		combineIntegers[uint64](u, dst, src, r)
	case Float32:
		combineFloats[float32](u, dst, src, r)
	case Float64:
		combineFloats[float64](u, dst, src, r)
	case Complex64:
		combineNumbers[complex64](u, dst, src, r)
	case Complex128:
		combineNumbers[complex128](u, dst, src, r)
	}
}

// row returns the elements of the i-th run on both sides.
func row[T Element](dst, src []byte, r *Rows, i int) (d, s []T) {
	return Cast[T](dst[r.Dst+i*r.DstStride:][:r.Bytes]), Cast[T](src[r.Src+i*r.SrcStride:][:r.Bytes])
}

// combineNumbers applies the operations that every kind has.
func combineNumbers[T Element](u Update, dst, src []byte, r Rows) {
	for i := range r.Count {
		d, s := row[T](dst, src, &r, i)
		d = d[:len(s)]
		switch u.Op {
		case Sum:
			for j, v := range s {
				d[j] += v
			}
		case ScaledSum:
			scale := ValueOf[T](u.Scale)
			for j, v := range s {
				d[j] += Scaled(scale, v)
			}
		case Prod:
			for j, v := range s {
				d[j] = Scaled(d[j], v)
			}
		}
	}
}

// combineOrdered adds Min and Max to combineNumbers.
func combineOrdered[T integer | float](u Update, dst, src []byte, r Rows) {
	if u.Op != Min && u.Op != Max {
		combineNumbers[T](u, dst, src, r)
		return
	}
	for i := range r.Count {
		d, s := row[T](dst, src, &r, i)
		d = d[:len(s)]
		if u.Op == Min {
			for j, v := range s {
				d[j] = min(d[j], v)
			}
		} else {
			for j, v := range s {
				d[j] = max(d[j], v)
			}
		}
	}
}

func combineFloats[T float](u Update, dst, src []byte, r Rows) {
	if u.Op != AbsMin && u.Op != AbsMax {
		combineOrdered[T](u, dst, src, r)
		return
	}
	for i := range r.Count {
		d, s := row[T](dst, src, &r, i)
		for j, v := range s {
			d[j] = T(extreme(u.Op, math.Abs(float64(d[j])), math.Abs(float64(v))))
		}
	}
}

func combineIntegers[T integer](u Update, dst, src []byte, r Rows) {
	if u.Op < AbsMin {
		combineOrdered[T](u, dst, src, r)
		return
	}
	for i := range r.Count {
		d, s := row[T](dst, src, &r, i)
		d = d[:len(s)]
		switch u.Op {
		case AbsMin, AbsMax:
			for j, v := range s {
				d[j] = T(extreme(u.Op, magnitude(d[j]), magnitude(v)))
			}
		case LogicalAnd:
			for j, v := range s {
				d[j] = truth[T](d[j] != 0 && v != 0)
			}
		case LogicalOr:
			for j, v := range s {
				d[j] = truth[T](d[j] != 0 || v != 0)
			}
		case LogicalXor:
			for j, v := range s {
				d[j] = truth[T]((d[j] != 0) != (v != 0))
			}
		case BitAnd:
			for j, v := range s {
				d[j] &= v
			}
		case BitOr:
			for j, v := range s {
				d[j] |= v
			}
		case BitXor:
			for j, v := range s {
				d[j] ^= v
			}
		}
	}
}

// extreme picks between two magnitudes as AbsMin or AbsMax does.
func extreme[T uint64 | float64](op Op, a, b T) T {
	if op == AbsMin {
		return min(a, b)
	}
	return max(a, b)
}

// magnitude is unsigned so that the most negative integer has the largest.
func magnitude[T integer](v T) uint64 {
	if v < 0 {
		return -uint64(v)
	}
	return uint64(v)
}

func truth[T integer](b bool) T {
	if b {
		return 1
	}
	return 0
}

// scaledAny is Scaled for any type. Go's own complex product will not do: it widens complex64,
// and fuses on some CPUs.
func scaledAny[T Element](scale, v T) T {
	switch KindOf[T]() {
	case Complex64:
		a, b := as[complex64](scale), as[complex64](v)
		return as[T](complex(complexProduct(real(a), imag(a), real(b), imag(b))))
	case Complex128:
		a, b := as[complex128](scale), as[complex128](v)
		return as[T](complex(complexProduct(real(a), imag(a), real(b), imag(b))))
	}
	return T(scale * v) //nolint:unconvert // a conversion forbids fusing
}

func complexProduct[T float](ar, ai, br, bi T) (re, im T) {
	return T(ar*br) - T(ai*bi), T(ar*bi) + T(ai*br) //nolint:unconvert // a conversion forbids fusing
}
