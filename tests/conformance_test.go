package tests

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/tests/conformance"
)

func TestConformance(t *testing.T) {
	for _, mix := range allMixes() {
		t.Run(string(mix), func(t *testing.T) {
			for _, k := range conformance.Cases() {
				if slices.Contains(jobtest.Mixes(k.Size()), mix) {
					t.Run(k.Name, func(t *testing.T) { jobtest.Run(t, k.Size(), k.Run, mix.Options()...) })
				}
			}
		})
	}
}

// TestProcessesConform runs the suite in one job for each mix, and another for each larger size
// that a case needs. PGAS_TEST_CASE narrows it to the cases whose names contain that text.
func TestProcessesConform(t *testing.T) {
	sizes := map[int]bool{}
	for _, k := range chosenCases() {
		sizes[max(k.Size(), conformance.Ranks)] = true
	}
	for _, mix := range allMixes() {
		for size := range sizes {
			t.Run(fmt.Sprintf("%s/%d", mix, size), func(t *testing.T) {
				launched{Ranks: size, Mix: mix, Program: conform}.start(t).succeeds()
			})
		}
	}
}

func conform(r *jobtest.Rank, _ []string) {
	cases := slices.DeleteFunc(chosenCases(), func(k conformance.Case) bool { return max(k.Size(), conformance.Ranks) != r.Size() })
	r.NoError(conformance.Run(r.Comm, cases, os.Stdout))
}

func chosenCases() []conformance.Case {
	return slices.DeleteFunc(conformance.Cases(), func(k conformance.Case) bool { return !strings.Contains(k.Name, os.Getenv("PGAS_TEST_CASE")) })
}

func TestCasesHaveDistinctNames(t *testing.T) {
	seen := map[string]bool{}
	for _, k := range conformance.Cases() {
		require.False(t, seen[k.Name], k.Name)
		seen[k.Name] = true
	}
}
