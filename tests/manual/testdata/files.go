package page

import (
	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
)

var (
	rt   *armci.Runtime
	u, v *ga.Array[float64]
	last int
)
