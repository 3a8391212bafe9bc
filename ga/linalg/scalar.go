package linalg

import (
	"math"
	"math/cmplx"

	"github.com/go-pgas/pgas/internal/kernel"
)

func isSingle[T Float]() bool {
	return kernel.KindOf[T]() == kernel.Float32 || kernel.KindOf[T]() == kernel.Complex64
}

// noise is the fraction of a sum's terms at or below which the sum is taken for rounding error:
// four times the spacing of T's numbers near 1.
func noise[T Float]() float64 {
	if isSingle[T]() {
		return 0x1p-21
	}
	return 0x1p-50
}

// widen converts any element exactly.
func widen[T Float](v T) complex128 {
	switch bytes := kernel.BytesOf(&v); kernel.KindOf[T]() {
	case kernel.Float32:
		return complex(float64(kernel.Cast[float32](bytes)[0]), 0)
	case kernel.Float64:
		return complex(kernel.Cast[float64](bytes)[0], 0)
	case kernel.Complex64:
		return complex128(kernel.Cast[complex64](bytes)[0])
	default:
		return kernel.Cast[complex128](bytes)[0]
	}
}

// narrow rounds z to an element. A real type takes its real part.
func narrow[T Float](z complex128) (v T) {
	switch bytes := kernel.BytesOf(&v); kernel.KindOf[T]() {
	case kernel.Float32:
		kernel.Cast[float32](bytes)[0] = float32(real(z))
	case kernel.Float64:
		kernel.Cast[float64](bytes)[0] = real(z)
	case kernel.Complex64:
		kernel.Cast[complex64](bytes)[0] = complex64(z)
	default:
		kernel.Cast[complex128](bytes)[0] = z
	}
	return v
}

func conj[T Float](v T) T          { return narrow[T](cmplx.Conj(widen(v))) }
func modulus[T Float](v T) float64 { return cmplx.Abs(widen(v)) }

// largest returns the index of the first element with the greatest real or imaginary part, sign
// aside. It compares bits, by which a NaN is above an infinity, and that above all else.
func largest[T Float](values []T) int {
	if isSingle[T]() {
		return largestBits(kernel.Cast[uint32](kernel.Bytes(values))) * 4 / kernel.SizeOf[T]()
	}
	return largestBits(kernel.Cast[uint64](kernel.Bytes(values))) * 8 / kernel.SizeOf[T]()
}

func largestBits[U uint32 | uint64](words []U) (at int) {
	var most U
	i := 0
	for ; i+4 <= len(words); i += 4 {
		w := (*[4]U)(words[i:])
		if m := max(w[0]<<1, w[1]<<1, w[2]<<1, w[3]<<1); m > most {
			most, at = m, i
		}
	}
	for ; i < len(words); i++ {
		if words[i]<<1 > most {
			most, at = words[i]<<1, i
		}
	}
	for most != 0 && words[at]<<1 != most {
		at++
	}
	return at
}

// peak returns the greatest real or imaginary part, sign aside, or NaN if there is one.
func peak[T Float](values []T) float64 {
	if len(values) == 0 {
		return 0
	}
	z := widen(values[largest(values)])
	return max(math.Abs(real(z)), math.Abs(imag(z)))
}

func isFinite(size float64) bool      { return size <= math.MaxFloat64 }
func finite[T Float](values []T) bool { return isFinite(peak(values)) }

func conjugate[T Float](values []T) {
	for i := 0; i < len(values) && kernel.KindOf[T]() >= kernel.Complex64; i++ {
		values[i] = conj(values[i])
	}
}

// divide divides values by d, through its reciprocal unless that is out of the normal range.
func divide[T Float](values []T, d T) {
	const safe = 0x1p100 // in single precision too
	if size := modulus(d); 1/safe < size && size < safe {
		kernel.Scale(values, 1/d)
		return
	}
	for i := range values {
		values[i] /= d
	}
}
