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

func TestSolves(t *testing.T) {
	for _, cfg := range []config{{side: 1, tolerance: 1e-15}, {side: 15, tolerance: 1e-12}, {side: 6, tolerance: 0.5}} {
		jobtest.Each(t, 3, func(r *jobtest.Rank) {
			var out strings.Builder
			r.NoError(run(r.Comm, cfg, &out))
			r.Equal(r.Rank() == 0, strings.Contains(out.String(), "largest error"))
		})
	}
}

func TestBadFlags(t *testing.T) {
	for text, cfg := range map[string]config{
		"-n is 0":           {0, 1e-9},
		"-n is 2000000":     {2_000_000, 1e-9},
		"-tolerance is 0":   {4, 0},
		"-tolerance is NaN": {4, math.NaN()},
		"out of memory":     {1 << 20, 1e-9},
	} {
		require.ErrorContains(t, comm.Run(1, func(c *comm.Comm) error { return run(c, cfg, io.Discard) }), text)
	}
}
