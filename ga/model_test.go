package ga_test

import (
	"fmt"
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/tests/conformance"
)

func TestRandomProgramsOnOneToSevenRanks(t *testing.T) {
	count := 7
	if jobtest.Heavy() {
		count = 126
	}
	for ranks := 1; ranks <= 7; ranks++ {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			jobtest.Each(t, ranks, func(r *jobtest.Rank) { conformance.RandomArrays(r, 1000*ranks, count) })
		})
	}
}

func TestRandomProgramsOnTwoGroupsAtOnce(t *testing.T) {
	jobtest.Each(t, 5, func(r *jobtest.Rank) {
		colour := r.Rank() % 2
		group, err := r.Split(colour, -r.Rank())
		r.NoError(err)
		conformance.RandomArrays(&jobtest.Rank{Comm: group, Assertions: r.Assertions}, 50*colour, 7)
	})
}

func TestMirrorsOnUnequalHosts(t *testing.T) {
	jobtest.Run(t, 7, conformance.MirroredArrays, comm.Engine("shm,pt2pt"), comm.Hosts(3))
}
