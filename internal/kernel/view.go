package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/go-pgas/pgas/internal/race"
)

// SizeOf returns the bytes in one T.
func SizeOf[T Element]() int {
	var v T
	return int(unsafe.Sizeof(v))
}

// KindOf returns the kind of T. It asks arithmetic rather than a type switch, which generic
// code would run on every call: this folds to a constant.
func KindOf[T Element]() Kind {
	var v T
	size := Kind(unsafe.Sizeof(v))
	if size == 16 {
		return Complex128
	}
	if size == 8 && unsafe.Alignof(v) == 4 {
		if unsafe.Alignof(float64(0)) == 8 { // else float64 and int64 also come here
			return Complex64
		}
		if _, ok := any(v).(complex64); ok {
			return Complex64
		}
	}
	if (v+1)/2 != 0 {
		return Float32 + size/8
	}
	if (v-1)/2 != 0 {
		return Uint8 + size/2 - size/8
	}
	return Int8 + size/2 - size/8
}

// IsComplex reports whether T is a complex type, or on 32-bit machines may be. It folds to a
// constant.
func IsComplex[T Element]() bool {
	var v T
	return unsafe.Alignof(v) != unsafe.Sizeof(v)
}

// Bytes returns the memory of s.
func Bytes[T Element](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

// Cast returns the whole elements in b, which need not be aligned.
func Cast[T Element](b []byte) []T {
	var v T
	if race.Enabled && b != nil && uintptr(len(b)) < unsafe.Sizeof(v) {
		return []T{} // that build also checks that a whole T is behind every pointer to one
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b))/unsafe.Sizeof(v))
}

// BytesOf returns the memory of *p.
func BytesOf[T Element](p *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p))
}

// Address returns where b starts, for alignment and overlap tests. A stack buffer's address
// changes when its stack grows.
func Address(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// ScalarOf stores v in a Scalar.
func ScalarOf[T Element](v T) Scalar {
	if unsafe.Sizeof(v) == 4 && !cpu.IsBigEndian { // a wide load of a narrow store would stall
		return Scalar{First: uint64(*(*uint32)(unsafe.Pointer(&v)))}
	}
	var s Scalar
	*(*T)(unsafe.Pointer(&s)) = v
	return s
}

// address returns where the element in s starts.
func (s *Scalar) address() *byte { return (*byte)(unsafe.Pointer(s)) }

// Bytes returns the memory of s.
func (s *Scalar) Bytes() []byte { return unsafe.Slice(s.address(), unsafe.Sizeof(*s)) }

// ValueOf returns the T that ScalarOf stored in s.
func ValueOf[T Element](s Scalar) T { return *(*T)(unsafe.Pointer(&s)) }

// Scaled returns scale*v rounded as ScaledSum rounds it: each real product is rounded in its own
// precision and is never fused with an addition.
func Scaled[T Element](scale, v T) T {
	if unsafe.Alignof(v) == unsafe.Sizeof(v) { // never true of a complex type
		return T(scale * v) //nolint:unconvert // a conversion forbids fusing
	}
	return scaledAny(scale, v)
}

// as reinterprets v as a To of the same size.
func as[To, From Element](v From) To { return *(*To)(unsafe.Pointer(&v)) }

// start returns the first byte of *p.
func start[T Element](p *T) *byte { return (*byte)(unsafe.Pointer(p)) }
