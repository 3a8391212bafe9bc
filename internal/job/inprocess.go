package job

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/memory"
	"github.com/go-pgas/pgas/internal/profile"
	"github.com/go-pgas/pgas/internal/race"
	"github.com/go-pgas/pgas/internal/settings"
)

// Run runs a job of n goroutines, spread over pretend hosts, and returns its first failure.
func Run(ctx context.Context, n, hosts int, s settings.Job, work func(*Group) error) error {
	if s.Engines&settings.Shm == 0 {
		hosts = n
	}
	var err error
	if s.Trace, err = profile.PrepareTrace(s.Trace); err != nil {
		return err
	}
	ranks, err := assemble(ctx, n, hosts, s)
	if err != nil {
		return errors.Join(err, releaseAll(ranks))
	}
	results := make([]error, n)
	var running sync.WaitGroup
	for i, r := range ranks {
		running.Go(func() { r.run(work, &results[i]) })
	}
	running.Wait()
	// Neighbours use each other's mappings, so none is released before all have stopped.
	return errors.Join(firstCause(ranks, results), releaseAll(ranks))
}

// assemble makes and starts the ranks. After an error it returns those that need releasing.
func assemble(ctx context.Context, n, hosts int, s settings.Job) ([]*Rank, error) {
	ranks, leaders := make([]*Rank, 0, n), make([]int, n)
	isCrowded := crowded(n, runtime.GOMAXPROCS(0))
	for id := range n {
		b, err := inProcessBacking()
		if err != nil {
			return ranks, err
		}
		r, _, err := newRank(ctx, id, s, b, n, true)
		if err != nil {
			return ranks, err
		}
		ranks = append(ranks, r)
		r.Launcher, r.leaders, r.Waiter.Crowded = "comm.Run", leaders, isCrowded
		if leaders[id] = id; id > 0 && id*hosts/n == (id-1)*hosts/n {
			leaders[id] = leaders[id-1]
			r.neighbours = ranks[id-1].neighbours
			r.neighbours[id] = r.self
		}
	}
	links, err := listenAll(ranks)
	if err != nil {
		return ranks, err
	}
	for id, r := range ranks {
		r.start(ctx, links[id])
	}
	return ranks, nil
}

func inProcessBacking() (backing, error) {
	if race.Enabled { // which cannot see mapped memory
		return memory.NewHeap(), nil
	}
	return memory.NewFile()
}

func listenAll(ranks []*Rank) ([]link.Link, error) {
	secret := []byte(rand.Text())
	links, cards := make([]link.Link, len(ranks)), make([][]byte, len(ranks))
	for id, r := range ranks {
		tcp, err := r.listen(secret, false)
		if err != nil {
			for _, opened := range links[:id] {
				if opened != nil {
					err = errors.Join(err, opened.Close())
				}
			}
			return nil, err
		}
		if tcp != nil {
			links[id], cards[id] = tcp, tcp.Card()
			defer tcp.SetPeers(cards)
		}
	}
	return links, nil
}

// run does a rank's work and leaves the job, even if the work panics or ends its goroutine.
func (r *Rank) run(work func(*Group) error, result *error) {
	cause := errors.New("its goroutine exited")
	defer func() {
		if value := recover(); value != nil {
			cause = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
		*result = r.finish(cause)
	}()
	cause = work(r.World())
}

// firstCause prefers the error of a rank that failed by itself to those that only followed.
func firstCause(ranks []*Rank, results []error) (first error) {
	for id, err := range results {
		if err == nil {
			continue
		}
		if err = fmt.Errorf("rank %d: %w", id, err); ranks[id].toBlame() && !errors.Is(err, fault.PeerFailed) {
			return err
		}
		if first == nil {
			first = err
		}
	}
	return first
}

func releaseAll(ranks []*Rank) (err error) {
	for _, r := range ranks {
		err = errors.Join(err, r.release())
	}
	return err
}
