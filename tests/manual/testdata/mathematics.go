package page

import (
	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
)

var (
	rt                              *armci.Runtime
	a, b, c, tile, magnitudes, x, y *ga.Array[float64]
	z                               *ga.Array[complex128]
	box                             ga.Box
	rows, cols, i, j                int
	value                           float64
)
