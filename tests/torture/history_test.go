package torture

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/jobtest"
)

func recordOn(r *jobtest.Rank, seed uint64) []event {
	t, err := Scenario{Seed: seed}.newTeam(r.Comm, 0)
	r.NoError(err)
	history, err := t.recordHistory()
	r.NoError(err)
	r.GreaterOrEqual(len(history), clientRanks*clientsPerRank*callsPerClient)
	r.NoError(t.Close())
	return history
}

func TestHistoriesAreLinearizable(t *testing.T) {
	histories := uint64(3)
	if jobtest.Heavy() {
		histories = 100
	}
	jobtest.Each(t, clientRanks, func(r *jobtest.Rank) {
		for seed := range histories {
			if history := recordOn(r, seed); r.Rank() == 0 {
				r.NoError(linearizable(history), "seed %d", seed)
			}
		}
	})
}

func TestDoctoredHistoryIsRejected(t *testing.T) {
	jobtest.Run(t, clientRanks, func(r *jobtest.Rank) {
		history := recordOn(r, 1)
		if r.Rank() != 0 {
			return
		}
		r.NoError(linearizable(history))
		first := func(v verb) int { return slices.IndexFunc(history, func(e event) bool { return e.verb == v }) }
		for _, v := range []verb{fetchAdd, swap, compareAndSwap, read} {
			doctored := slices.Clone(history)
			doctored[first(v)].outcome = -1
			r.ErrorIs(linearizable(doctored), ErrWrong, v)
		}
		r.ErrorIs(linearizable(slices.Delete(history, first(lock), first(lock)+1)), ErrWrong)
	}, jobtest.Mixed.Options()...)
}

// Each pair of calls is possible while they overlap, and not if the first has ended.
func TestOrderInTimeCounts(t *testing.T) {
	for name, history := range map[string][]event{
		"a late accumulate": {{verb: accumulate, operand: 5}, {verb: read, outcome: 0}},
		"a late swap":       {{verb: swap, operand: 5, outcome: 1}, {verb: fetchAdd, operand: 1, outcome: 0}},
		"an early unlock":   {{verb: unlock}, {verb: tryLock, outcome: 1}},
	} {
		history[0].ended, history[1].began, history[1].ended = 3, 2, 4
		require.NoError(t, linearizable(history), name)
		history[0].ended = 1
		require.ErrorIs(t, linearizable(history), ErrWrong, name)
	}
}

func TestLostUpdateAndSecondHolderAreRejected(t *testing.T) {
	require.ErrorIs(t, linearizable([]event{{verb: fetchAdd, operand: 1}, {verb: fetchAdd, operand: 1, client: 1}}), ErrWrong)
	require.ErrorIs(t, linearizable([]event{{verb: lock}, {verb: lock, client: 1}}), ErrWrong)
}
