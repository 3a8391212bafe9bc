package page

import (
	"github.com/go-pgas/pgas/comm"
)

var (
	c    *comm.Comm
	data []float64
)
