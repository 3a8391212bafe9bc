package page

import (
	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
)

var (
	rt              *armci.Runtime
	n               int
	bins            [][]int32
	counts, cursors *ga.Array[int64]
	sorted          *ga.Array[int32]
)
