package linalg

import (
	"fmt"

	"github.com/go-pgas/pgas/internal/fault"
)

// ErrSingular is the class of error for a matrix that is singular to working precision, or is not
// positive definite where it must be. Test for it with errors.Is. The other classes are those of
// package comm.
const ErrSingular = fault.Singular

func errAliased() error { return fault.Argument.Errorf("c shares elements with a or b") }

func errNotFinite(name string, array fmt.Stringer) error {
	return fault.Argument.Errorf("%s (%v) holds a NaN or an infinity", name, array)
}
