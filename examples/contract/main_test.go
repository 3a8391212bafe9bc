package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func TestContract(t *testing.T) {
	for _, cfg := range []config{
		{occupied: 5, virtual: 7, tile: 3, groups: 2},
		{occupied: 1, virtual: 2, tile: 100, groups: 3}, // two groups have no work
	} {
		jobtest.Each(t, 3, func(r *jobtest.Rank) {
			var out strings.Builder
			r.NoError(run(r.Comm, cfg, &out))
			r.Equal(r.Rank() == 0, strings.Contains(out.String(), "largest error"))
		})
	}
}

func TestBadFlags(t *testing.T) {
	for text, cfg := range map[string]config{
		"-occupied is 0":   {0, 4, 2, 1},
		"-virtual is 1":    {4, 1, 2, 1},
		"-virtual is 5000": {4, 5000, 2, 1},
		"-tile is -1":      {4, 4, -1, 1},
		"-groups is 2":     {4, 4, 2, 2},
		"out of memory":    {1, 1024, 2, 1},
	} {
		require.ErrorContains(t, comm.Run(1, func(c *comm.Comm) error { return run(c, cfg, io.Discard) }), text)
	}
}
