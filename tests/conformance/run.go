package conformance

import (
	"cmp"
	"fmt"
	"io"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// Size returns how many ranks the case takes.
func (k Case) Size() int { return cmp.Or(k.Ranks, Ranks) }

// Run runs cases one after another in the job of world, and returns the first failure with the
// name of its case. Rank 0 writes a line to log as each begins, so that a crash is named too.
func Run(world *comm.Comm, cases []Case, log io.Writer) error {
	for _, k := range cases {
		verb, fits := "run", k.Size() <= world.Size()
		if !fits {
			verb = fmt.Sprintf("skip (needs %d ranks)", k.Size())
		}
		if world.Rank() == 0 {
			fmt.Fprintln(log, verb, k.Name)
		}
		if !fits {
			continue
		}
		if err := k.runIn(world); err != nil {
			return fmt.Errorf("case %s: %w", k.Name, err)
		}
	}
	return nil
}

// runIn gives the case the ranks in the middle of the job, which straddle its hosts.
func (k Case) runIn(world *comm.Comm) error {
	ranks := make([]int, k.Size())
	for i := range ranks {
		ranks[i] = (world.Size()-len(ranks)+1)/2 + i
	}
	group, err := world.Group(ranks)
	if err != nil {
		return err
	}
	if group != nil {
		if err := jobtest.Adapt(k.Run)(group); err != nil {
			return err
		}
		if err := group.Free(); err != nil {
			return fmt.Errorf("it did not free all that it made: %w", err)
		}
	}
	return world.Barrier()
}
