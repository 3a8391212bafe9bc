package torture

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/jobtest"
)

func TestMain(m *testing.M) {
	PlayRole()
	m.Run()
}

// runSeeds runs a few small scenarios from a seed on, or many of full size in the heavy run.
func runSeeds(t *testing.T, first uint64, quick, heavy int, run func(Scenario) error) {
	count := quick
	if jobtest.Heavy() {
		count = heavy
	}
	for i := range uint64(count) {
		require.NoError(t, run(Scenario{Seed: first + i, Small: !jobtest.Heavy()}))
	}
}

func TestRandomProgramsInProcess(t *testing.T) { runSeeds(t, 1, 5, 40, Scenario.RunInProcess) }

func TestRandomProgramsAsProcesses(t *testing.T) { runSeeds(t, 1000, 2, 20, Scenario.RunProcesses) }

func TestRandomProgramsWithARankKilled(t *testing.T) { runSeeds(t, 2000, 2, 20, Scenario.RunAndKill) }

// Random programs this short would miss most formulas.
func TestEveryFormula(t *testing.T) {
	all := formulasByType()
	if !jobtest.Heavy() {
		all = all[3:4] // float64 has every kind
	}
	s := Scenario{Seed: 1, Small: true, dir: t.TempDir()}
	jobtest.Run(t, 3, func(r *jobtest.Rank) {
		team, err := s.newTeam(r.Comm, 0)
		r.NoError(err)
		r.NoError(forAll(slices.Concat(all...), team.apply))
	}, jobtest.Mixed.Options()...)
}

func TestSeedsCoverEverySizeAndMix(t *testing.T) {
	sizes, mixes := map[int]bool{}, map[string]bool{}
	for seed := range uint64(500) {
		j := Scenario{Seed: seed}.setup()
		sizes[j.ranks], mixes[fmt.Sprint(j.engines, j.hosts > 1)] = true, true
	}
	require.Len(t, sizes, mostRanks)
	require.Len(t, mixes, 3)
}

func TestFailureSaysHowToReplayIt(t *testing.T) {
	err := Scenario{Seed: 42, Small: true}.explain(compare([]int{2, 3}, []int{4}, []int32{7}, []int32{8}), "-kills 1")
	require.ErrorIs(t, err, ErrWrong)
	require.ErrorContains(t, err, "element [1 1]")
	require.ErrorContains(t, err, "torture -seed 42 -kills 1 -small")
}

func TestBlameMustBeUnanimousAndPrompt(t *testing.T) {
	check := func(culprit int, after time.Duration) error {
		return checkBlame([]string{fmt.Sprintf(blameFormat, 0, 2, 1), fmt.Sprintf(blameFormat, 1, culprit, int64(after))}, 3, 2, 0)
	}
	require.NoError(t, check(2, time.Second))
	require.Error(t, check(0, time.Second))
	require.Error(t, check(2, noticeTime+1))
	require.Error(t, check(2, -1))
	require.Error(t, checkBlame([]string{fmt.Sprintf(blameFormat, 0, 2, 1)}, 3, 2, 0))
}
