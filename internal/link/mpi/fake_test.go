package mpi

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fabric stands in for MPI between sessions of one process.
type fabric struct {
	mu      sync.Mutex
	inboxes [][]message
	rounds  map[int]map[int][]byte // the ranks' parts in each collective
}

type message struct {
	from  int
	frame []byte
}

type fakeCarrier struct {
	*fabric
	rank, round int
}

// fakeJob opens the sessions of n ranks, and closes them when the test ends.
func fakeJob(t *testing.T, n int) []*Session {
	f, sessions := &fabric{inboxes: make([][]message, n), rounds: map[int]map[int][]byte{}}, make([]*Session, n)
	onAll(n, func(rank int) {
		var err error
		sessions[rank], err = open(t.Context(), func() (carrier, error) { return &fakeCarrier{fabric: f, rank: rank}, nil })
		assert.NoError(t, err)
	})
	require.NotContains(t, sessions, (*Session)(nil))
	t.Cleanup(func() { onAll(n, func(rank int) { assert.NoError(t, sessions[rank].Close()) }) })
	return sessions
}

func onAll(n int, work func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { work(i) })
	}
	all.Wait()
}

func (c *fakeCarrier) position() (rank, size int) { return c.rank, len(c.inboxes) }
func (*fakeCarrier) sending() bool                { return false }
func (*fakeCarrier) close() error                 { return nil }
func (*fakeCarrier) abort(int)                    {}
func (c *fakeCarrier) drain() collective          { return c.allgather(nil, nil) }

// buffer is short and often refused, so that writes are cut up and have to wait.
func (c *fakeCarrier) buffer(rank int) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.inboxes[rank]) >= 4 {
		return nil
	}
	return make([]byte, 50_001)
}

func (c *fakeCarrier) send(rank int, frame []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inboxes[rank] = append(c.inboxes[rank], message{c.rank, frame})
	return nil
}

func (c *fakeCarrier) progress(deliver func(int, []byte)) (bool, error) {
	c.mu.Lock()
	arrived := c.inboxes[c.rank]
	c.inboxes[c.rank] = nil
	c.mu.Unlock()
	for _, m := range arrived {
		deliver(m.from, m.frame)
	}
	return len(arrived) > 0, nil
}

func (c *fakeCarrier) allgather(mine []byte, _ []int) collective {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.round++; c.rounds[c.round] == nil {
		c.rounds[c.round] = map[int][]byte{}
	}
	parts := c.rounds[c.round]
	parts[c.rank] = mine
	return func() (joined []byte, done bool, _ error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for rank := range c.inboxes {
			joined = slices.Concat(joined, parts[rank])
		}
		return joined, len(parts) == len(c.inboxes), nil
	}
}
