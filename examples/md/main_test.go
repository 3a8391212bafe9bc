package main

import (
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func TestSameEnergyOnAnyRanks(t *testing.T) {
	energies := func(r *jobtest.Rank, block int) string {
		var out strings.Builder
		r.NoError(run(r.Comm, config{side: 3, block: block, steps: 10, dt: 0.002}, &out))
		_, text, _ := strings.Cut(out.String(), "energy")
		return text
	}
	var serial string
	jobtest.Run(t, 1, func(r *jobtest.Rank) { serial = energies(r, math.MaxInt) })
	require.NotEmpty(t, serial)
	jobtest.Each(t, 3, func(r *jobtest.Rank) {
		if text := energies(r, 5); r.Rank() == 0 {
			r.Equal(serial, text)
		}
	})
}

func TestBadFlags(t *testing.T) {
	for text, cfg := range map[string]config{
		"-side is 1":      {1, 8, 1, 0.002},
		"-block is 0":     {2, 0, 1, 0.002},
		"-steps is -1":    {2, 8, -1, 0.002},
		"-dt is NaN":      {2, 8, 1, math.NaN()},
		"-dt is too long": {3, 8, 20, 0.3},
	} {
		require.ErrorContains(t, comm.Run(2, func(c *comm.Comm) error { return run(c, cfg, io.Discard) }), text)
	}
}
