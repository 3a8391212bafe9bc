package page

import (
	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
)

var (
	rt                 *armci.Runtime
	n                  int
	a                  *ga.Array[float64]
	nextBox            ga.Box
	buf, current, next []float64
	work               func([]float64)
)
