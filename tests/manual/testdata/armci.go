package page

import (
	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
)

var (
	c                    *comm.Comm
	m                    *armci.Allocation[float64]
	a, b, buf, next, row []float64
	work                 func()
	err                  error
)
