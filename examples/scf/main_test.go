package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// energy runs the program, and reads the last line that it prints.
func energy(t *testing.T, ranks int, args string, options ...comm.Option) float64 {
	var out strings.Builder
	jobtest.Run(t, ranks, func(r *jobtest.Rank) { r.NoError(run(r.Comm, strings.Fields(args), &out)) }, options...)
	require.Regexp(t, `\ntotal energy = -?\d+\.\d{9}\n$`, out.String())
	words := strings.Fields(out.String())
	total, err := strconv.ParseFloat(words[len(words)-1], 64)
	require.NoError(t, err)
	return total
}

// The energies are NWChem 7.0.2's.
func TestEnergiesOnAnyNumberOfRanks(t *testing.T) {
	for _, c := range []struct {
		atoms           int
		spacing, energy float64
	}{{2, 1.4, -1.116714325}, {10, 1.8, -5.234841578}, {32, 1.8, -16.705371233}} {
		for _, ranks := range []int{1, 2, 3, 7} {
			t.Run(fmt.Sprintf("%d atoms on %d ranks", c.atoms, ranks), func(t *testing.T) {
				if c.atoms > 10 {
					jobtest.SkipUnlessHeavy(t)
				}
				require.InDelta(t, c.energy, energy(t, ranks, fmt.Sprintf("-atoms %d -spacing %v", c.atoms, c.spacing)), 1e-7)
			})
		}
	}
}

func TestEnergyAcrossHosts(t *testing.T) {
	require.InDelta(t, -5.234841578, energy(t, 4, "", jobtest.Mixed.Options()...), 1e-7)
}

// Short chains have fewer independent gradients than the extrapolation remembers.
func TestStretchedChainsConverge(t *testing.T) {
	for _, spacing := range []string{"5", "8", "12"} {
		require.Less(t, energy(t, 1, "-atoms 4 -iterations 15 -spacing "+spacing), -1.1)
	}
}

func TestMistakesAreExplained(t *testing.T) {
	for args, message := range map[string]string{
		"-atoms 3":      "-atoms 3: want an even number",
		"-atoms 0":      "-atoms 0: want an even number",
		"-atoms 100000": "from 2 to 512",
		"-atoms ten":    `invalid value "ten" for flag -atoms`,
		"-spacing NaN":  "-spacing NaN: want 0.5 to 100 bohr",
		"-spacing -1":   "-spacing -1: want",
		"-spacing 1e30": "-spacing 1e+30: want",
		"-basis 6-31g":  "not defined: -basis",
		"10":            `unexpected argument "10"`,
		"-iterations 0": "want at least 1",
		"-iterations 2": "no convergence in 2 iterations",
	} {
		err := comm.Run(2, func(c *comm.Comm) error { return run(c, strings.Fields(args), io.Discard) })
		require.ErrorContains(t, err, message, args)
	}
}
