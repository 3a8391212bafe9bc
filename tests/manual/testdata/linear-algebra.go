package page

import (
	"github.com/go-pgas/pgas/ga"
	"gonum.org/v1/gonum/blas"
)

var (
	a, b, c, fock, overlap, orbitals *ga.Array[float64]
	box                              ga.Box
	impl                             blas.Float64
)
