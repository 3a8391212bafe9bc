package main

import (
	"image/png"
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
