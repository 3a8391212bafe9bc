package ga_test

import (
	"syscall"
	"testing"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func TestALoopOfTemporariesTakesNoPageFaults(t *testing.T) {
	jobtest.SkipUnlessHeavy(t)
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		rt := r.Runtime()
		faultsOfARound := func() int64 {
			var before, after syscall.Rusage
			r.NoError(syscall.Getrusage(syscall.RUSAGE_SELF, &before))
			for mib := 1; mib <= 256; mib *= 2 {
				a, err := ga.New[float64](rt, []int{mib << 7, 1024})
				r.NoError(err)
				r.NoError(a.Fill(1))
				r.NoError(a.Destroy())
			}
			r.NoError(syscall.Getrusage(syscall.RUSAGE_SELF, &after))
			return after.Minflt + after.Majflt - before.Minflt - before.Majflt
		}
		faultsOfARound()
		faultsOfARound()
		// The smallest array alone has 256 pages. The few allowed are for the Go heap and stacks.
		// A collection or a new thread may take more, but not in every round.
		r.Less(min(faultsOfARound(), faultsOfARound(), faultsOfARound()), int64(64))
	})
}
