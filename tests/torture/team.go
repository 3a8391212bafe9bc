package torture

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
)

const (
	episodes = 7 // of each team
	endless  = math.MaxInt
	mostKept = 3 // stores that outlive their episodes
)

// team is one rank's part in a group that works independently of the others.
type team struct {
	*armci.Runtime
	common    *rand.Rand // makes the same choices on all of the team's ranks
	private   *rand.Rand
	mostBytes int    // of a store
	oneHost   bool   // all of the team's ranks share memory
	files     string // what the paths of the team's files begin with

	flags   *armci.Allocation[int32]
	signals int32 // sent by flag so far, by anyone
	mutexes *armci.Mutexes
	kept    []func() error // each checks and frees a store
}

// play is one rank's program.
func (s Scenario) play(world *comm.Comm, episodes int) error {
	rng, size := generator(s.Seed, 0), world.Size()
	groups := make([]*comm.Comm, 1+rng.IntN(3))
	for i := range groups {
		members := rng.Perm(size)
		if i > 0 {
			members = members[:1+rng.IntN(size)]
		}
		var err error
		if groups[i], err = world.Group(members); err != nil {
			return err
		}
	}
	return together(world, len(groups), func(i int) error {
		if groups[i] == nil {
			return nil
		}
		t, err := s.newTeam(groups[i], i)
		if err == nil {
			err = inTurn(func() error { return t.play(episodes) }, t.Close, groups[i].Free)
		}
		return within(err, "team %d", i)
	})
}

func (s Scenario) newTeam(c *comm.Comm, number int) (t *team, err error) {
	j := s.setup()
	_, hosts := c.Hosts()
	t = &team{
		common: generator(s.Seed, 1, number), private: generator(s.Seed, 2, number, c.Rank()),
		mostBytes: min(16<<20, 48<<20/j.ranks), oneHost: hosts == 1 && j.engines != "pt2pt",
		files: filepath.Join(s.dir, fmt.Sprint("team", number)),
	}
	if s.Small {
		t.mostBytes /= 16
	}
	if t.Runtime, err = armci.New(c, t.settings()...); err != nil {
		return nil, err
	}
	if t.flags, err = armci.Malloc[int32](t.Runtime, 1); err != nil {
		return nil, err
	}
	t.mutexes, err = armci.NewMutexes(t.Runtime, 1)
	return t, err
}

// settings differ from rank to rank wherever they may.
func (t *team) settings() []armci.Option {
	return []armci.Option{
		armci.Set("ARMCI_USE_WIN_ALLOCATE", strconv.FormatBool(!oneIn(t.common, 4))),
		armci.Set("ARMCI_STRIDED_METHOD", pick(t.private, "DIRECT", "DIRECT", "IOV")),
		armci.Set("ARMCI_IOV_METHOD", pick(t.private, "AUTO", "AUTO", "DIRECT", "BATCHED", "CONSRV")),
		armci.Set("ARMCI_IOV_BATCHED_LIMIT", pick(t.private, "0", "7", "100")),
		armci.Set("ARMCI_IOV_DTYPE_CHUNK", pick(t.private, "0", "7", "100")),
		armci.Set("ARMCI_RMA_ATOMICITY", strconv.FormatBool(oneIn(t.private, 6))),
		armci.Set("ARMCI_NO_FLUSH_LOCAL", strconv.FormatBool(oneIn(t.private, 6))),
	}
}

func (t *team) play(episodes int) error {
	watchdog := time.AfterFunc(hangTime, func() { t.Comm().Abort(fmt.Errorf("an episode hangs: %s", t.Comm().Describe())) })
	defer watchdog.Stop()
	for n := range episodes {
		watchdog.Reset(hangTime)
		episode := pick(t.common,
			exercise[int32], exercise[int64], exercise[float32], exercise[float64], exercise[complex64], exercise[complex128],
			pick(t.common, (*team).shareTasks, (*team).mergeMirrors, (*team).checkHistory, (*team).elect),
			(*team).calculate, (*team).calculate, (*team).calculate)
		keep := t.common.IntN(mostKept + 1)
		if err := inTurn(func() error { return episode(t) }, func() error { return t.retire(keep) }); err != nil {
			return within(err, "episode %d", n)
		}
	}
	return t.retire(0)
}

// retire frees stores in a random order until keep are left.
func (t *team) retire(keep int) error {
	for len(t.kept) > keep {
		i := t.common.IntN(len(t.kept))
		if err := t.kept[i](); err != nil {
			return err
		}
		t.kept = slices.Delete(t.kept, i, i+1)
	}
	return nil
}

// within prefixes err, if it is not nil, with where it arose.
func within(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
