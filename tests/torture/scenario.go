// Package torture runs random programs against a model.
//
// A seed picks a job: its ranks, hosts and engines, and a few overlapping groups of ranks, called
// teams, that all work at once. A team goes through episodes. Most make a store, which is a window,
// an ARMCI allocation or a global array, and put it through phases:
//
//   - in a scramble, several goroutines of every rank write and read regions of their own, while
//     all accumulate into a common one;
//   - in a relay, a rank writes, fences and signals another, which must see the data;
//   - in a queue, all update one box with get and put, under a mutex or a window's lock.
//
// Every value that is read is compared with the model, and so is all of the store after each phase
// and before it is freed. Other episodes work through formulas of collective mathematics (element
// by element, reductions, scans, dense and sparse linear algebra, files), draw from a shared counter,
// merge a mirrored array, hold an election in a subgroup, or record a history of atomics and mutexes
// and check that it is linearizable.
//
// A seed replays every choice of the program, but not the scheduler's.
package torture

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/go-pgas/pgas/comm"
)

const (
	mostRanks = 16
	// hangTime is a generous bound on one episode.
	hangTime = 90 * time.Second
	// jobTime bounds a job whose ranks cannot even report a hang.
	jobTime = 3 * hangTime
)

// Scenario is one random program.
type Scenario struct {
	Seed uint64
	// Small keeps stores to 1 MiB, where they otherwise reach 16.
	Small bool

	dir string // for the files that the program writes
}

// setup is the job that a seed picks.
type setup struct {
	ranks, hosts int
	engines      string
	crossMemory  bool
	keep         string
}

func (s Scenario) setup() setup {
	rng := generator(s.Seed)
	j := setup{ranks: 1 + rng.IntN(pick(rng, 4, 6, mostRanks)), hosts: 1, engines: "shm,pt2pt"}
	switch rng.IntN(4) {
	case 0:
		j.engines = "pt2pt"
	case 1, 2:
		j.hosts = min(j.ranks, 2+rng.IntN(3))
	}
	j.crossMemory, j.keep = oneIn(rng, 2), pick(rng, "auto", "0")
	return j
}

func (j setup) options() []comm.Option {
	return []comm.Option{
		comm.Engine(j.engines),
		comm.Set("PGAS_CROSS_MEMORY", strconv.FormatBool(j.crossMemory)),
		comm.Set("PGAS_KEEP_MEMORY", j.keep),
	}
}

// Ranks returns the size of the scenario's job.
func (s Scenario) Ranks() int { return s.setup().ranks }

func (s Scenario) String() string {
	j := s.setup()
	return fmt.Sprintf("seed %d (ranks %d, hosts %d, engines %s)", s.Seed, j.ranks, j.hosts, j.engines)
}

// explain adds to a failure the command that replays it.
func (s Scenario) explain(err error, flags string) error {
	if err == nil {
		return nil
	}
	if s.Small {
		flags += " -small"
	}
	return fmt.Errorf("%v: %w\nreplay: go run ./tests/cmd/torture -seed %d %s", s, err, s.Seed, flags)
}

// RunInProcess runs the scenario with goroutines as ranks.
func (s Scenario) RunInProcess() error {
	return s.explain(s.withDirectory(Scenario.runGoroutines), "-mode goroutines")
}

// withDirectory lends the scenario a directory for its files.
func (s Scenario) withDirectory(run func(Scenario) error) (err error) {
	if s.dir, err = os.MkdirTemp("", "torture"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	return run(s)
}

func (s Scenario) runGoroutines() error {
	j, done := s.setup(), make(chan error, 1)
	go func() {
		play := func(world *comm.Comm) error { return s.play(world, episodes) }
		done <- comm.Run(j.ranks, play, append(j.options(), comm.Hosts(j.hosts))...)
	}()
	select {
	case err := <-done:
		return err
	case <-time.After(jobTime):
		return errors.New("the job hangs")
	}
}

// together runs n functions at once. The first error fails the job, so that the others stop
// waiting. It returns one that is not a mere echo of the job's failure, if there is any.
func together(c *comm.Comm, n int, run func(i int) error) (worst error) {
	var all sync.WaitGroup
	errs := make([]error, n)
	for i := range n {
		all.Go(func() {
			defer func() {
				if value := recover(); value != nil {
					errs[i] = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
				}
				if errs[i] != nil {
					c.Abort(errs[i])
				}
			}()
			errs[i] = run(i)
		})
	}
	all.Wait()
	for _, err := range errs {
		if worst == nil || err != nil && errors.Is(worst, comm.ErrJobFailed) {
			worst = err
		}
	}
	return worst
}

// inTurn runs steps until one fails.
func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// generator returns a generator of its own for each path of numbers from a seed.
func generator(seed uint64, path ...int) *rand.Rand {
	rng := rand.New(rand.NewPCG(seed*0x9e3779b97f4a7c15, seed))
	for _, step := range path {
		rng = rand.New(rand.NewPCG(rng.Uint64(), rng.Uint64()+uint64(step)))
	}
	return rng
}

func pick[E any](rng *rand.Rand, choices ...E) E { return choices[rng.IntN(len(choices))] }

func oneIn(rng *rand.Rand, n int) bool { return rng.IntN(n) == 0 }
