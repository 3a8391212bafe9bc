package torture

import (
	"math/rand/v2"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/win"
)

const (
	// The check takes time that is exponential in the number of clients.
	clientRanks    = 4
	clientsPerRank = 2
	callsPerClient = 40
)

// client is a goroutine that records its calls.
type client struct {
	*team
	id    int64
	rng   *rand.Rand
	views []*win.Window[int64] // of the same cells, one on each rank
	hosts []int                // whose cells and mutexes are in use
	seen  int64
	words []int64
}

// checkHistory is the episode that records a history and checks it.
func (t *team) checkHistory() error {
	history, err := t.recordHistory()
	if err != nil || t.Rank() != 0 {
		return err
	}
	return linearizable(history)
}

// recordHistory returns all ranks' calls. One window over the cells uses shared memory where it can
// and the other never does, so that the engines meet even on one host.
func (t *team) recordHistory() (history []event, err error) {
	cell, err := win.Alloc[int64](t.Comm(), 1)
	if err != nil {
		return nil, err
	}
	views := make([]*win.Window[int64], 2)
	for i, engines := range []string{"shm,pt2pt", "pt2pt"} {
		if views[i], err = win.Create(t.Comm(), cell.Data(), win.AlwaysOpen(), win.Engine(engines)); err != nil {
			return nil, err
		}
	}
	hosts, seed := t.common.Perm(t.Size())[:min(2, t.Size())], t.private.Uint64()
	var clients []client
	if place := t.common.Perm(t.Size())[t.Rank()]; place < clientRanks {
		for i := range clientsPerRank {
			clients = append(clients, client{team: t, id: int64(place*clientsPerRank + i), rng: generator(seed, i), views: views, hosts: hosts})
		}
	}
	if err := together(t.Comm(), len(clients), func(i int) error { return clients[i].act() }); err != nil {
		return nil, err
	}
	var words []int64
	for _, c := range clients {
		words = append(words, c.words...)
	}
	all, err := comm.AllgatherRagged(t.Comm(), words)
	if err != nil {
		return nil, err
	}
	for words := range slices.Chunk(slices.Concat(all...), eventWords) {
		history = append(history, eventOf(words))
	}
	return history, inTurn(views[0].Free, views[1].Free, cell.Free)
}

func (c *client) act() error {
	for range callsPerClient {
		if err := pick(c.rng, c.useCell, c.useCell, c.useCell, c.useMutex)(); err != nil {
			return err
		}
	}
	return nil
}

func (c *client) useCell() error {
	w, host := pick(c.rng, c.views...), pick(c.rng, c.hosts...)
	e := event{
		verb: pick(c.rng, fetchAdd, swap, compareAndSwap, accumulate, read), object: int64(host),
		operand: 1 + c.rng.Int64N(1<<20), expected: c.seen,
	}
	return c.record(&e, func() (err error) {
		switch e.verb {
		case accumulate:
			return inTurn(func() error { return w.Accumulate(win.Sum, []int64{e.operand}, host, 0) }, func() error { return w.Flush(host) })
		case compareAndSwap:
			e.outcome, err = w.CompareAndSwap(e.expected, e.operand, host, 0)
		default:
			e.outcome, err = w.FetchAndOp(map[verb]win.Op{fetchAdd: win.Sum, swap: win.Replace, read: win.NoOp}[e.verb], e.operand, host, 0)
		}
		if c.seen = e.outcome; e.verb != read {
			_, c.seen = e.step(e.outcome)
		}
		return err
	})
}

func (c *client) useMutex() error {
	host := pick(c.rng, c.hosts...)
	e, held := event{verb: pick(c.rng, lock, lock, tryLock), object: int64(c.Size() + host)}, true
	err := c.record(&e, func() (err error) {
		if e.verb == lock {
			return c.mutexes.Lock(host, 0)
		}
		if held, err = c.mutexes.TryLock(host, 0); held {
			e.outcome = 1
		}
		return err
	})
	if err != nil || !held {
		return err
	}
	return inTurn(c.useCell, func() error {
		return c.record(&event{verb: unlock, object: e.object}, func() error { return c.mutexes.Unlock(host, 0) })
	})
}

func (c *client) record(e *event, call func() error) error {
	e.client, e.began = c.id, now()
	err := call()
	e.ended = now()
	c.words = append(c.words, e.words()...)
	return err
}

// now reads, in nanoseconds, a clock that all processes of the machine share and nobody can set.
func now() int64 {
	var t unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &t); err != nil {
		panic(err)
	}
	return t.Nano()
}
