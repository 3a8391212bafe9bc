package gatest

import (
	"reflect"

	"github.com/go-pgas/pgas/ga"
)

// Widen returns any element as the widest type.
func Widen[T ga.Number](x T) complex128 {
	switch v := reflect.ValueOf(x); {
	case v.CanInt():
		return complex(float64(v.Int()), 0)
	case v.CanFloat():
		return complex(v.Float(), 0)
	default:
		return v.Complex()
	}
}

// Narrow is the reverse of [Widen]. It drops what T cannot hold.
func Narrow[T ga.Number](z complex128) (x T) {
	switch v := reflect.ValueOf(&x).Elem(); {
	case v.CanInt():
		v.SetInt(int64(real(z)))
	case v.CanFloat():
		v.SetFloat(real(z))
	default:
		v.SetComplex(z)
	}
	return x
}
