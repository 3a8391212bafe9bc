package main

import (
	"image/png"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/jobtest"
)

func TestARestartOnOtherRanksGivesTheSerialResult(t *testing.T) {
	t.Chdir(t.TempDir())
	simulate := func(ranks int, mix jobtest.Mix, steps int, dir string) string {
		var out strings.Builder
		o := options{size: leastSize, steps: steps, every: 25, checkpoint: dir, png: dir + ".png"}
		jobtest.Run(t, ranks, func(r *jobtest.Rank) { r.NoError(run(r.Comm, o, &out)) }, mix.Options()...)
		return out.String()
	}
	require.Contains(t, simulate(1, jobtest.Shm, 60, "serial"), "step 60: at most")
	require.NotContains(t, simulate(4, jobtest.Mixed, 9, "parallel"), "restarting")
	require.Contains(t, simulate(3, jobtest.Pt2pt, 60, "parallel"), "restarting from step 9 on 3 ranks")

	serial, err := os.ReadFile("serial/latest/temperature.npy")
	require.NoError(t, err)
	parallel, err := os.ReadFile("parallel/latest/temperature.npy")
	require.NoError(t, err)
	require.Equal(t, serial, parallel)

	encoded, err := os.ReadFile("parallel.png")
	require.NoError(t, err)
	picture, err := png.Decode(strings.NewReader(string(encoded)))
	require.NoError(t, err)
	hot, _, _, _ := picture.At(leastSize*55/100, leastSize*62/100).RGBA()
	cold, _, _, _ := picture.At(leastSize*65/100, 0).RGBA()
	require.Greater(t, hot, 4*cold)
}

func TestMistakesAreExplained(t *testing.T) {
	dir := t.TempDir()
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		r.NoError(run(r.Comm, options{size: leastSize, steps: 2, every: 1, checkpoint: dir}, io.Discard))
		for _, bad := range []struct {
			options
			text string
		}{
			{options{size: 8, every: 1}, "-size 8"},
			{options{size: leastSize}, "-every 0"},
			{options{size: leastSize, steps: 1, every: 1, checkpoint: dir}, "at step 2, past -steps 1"},
			{options{size: leastSize + 1, steps: 2, every: 1, checkpoint: dir}, "has shape [64 64], not [65 65]"},
		} {
			r.ErrorContains(run(r.Comm, bad.options, io.Discard), bad.text)
		}
	})
}
