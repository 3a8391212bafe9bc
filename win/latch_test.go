package win_test

import (
	"cmp"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

// lockings are the ways to hold rank 0's lock around some work.
var lockings = map[string]func(w *win.Window[int], work func() error) error{
	"exclusive": func(w *win.Window[int], work func() error) error {
		return cmp.Or(w.Lock(win.LockExclusive, 0), work(), w.Unlock(0))
	},
	"shared": func(w *win.Window[int], work func() error) error {
		return cmp.Or(w.Lock(win.LockShared, 0), work(), w.Unlock(0))
	},
	"all": func(w *win.Window[int], work func() error) error { return cmp.Or(w.LockAll(), work(), w.UnlockAll()) },
}

// The greedy rank lets go only once the other is at the head of the queue, and asks again at once.
func TestWaiterAtTheHeadIsNotOvertaken(t *testing.T) {
	for _, pair := range [][2]string{{"exclusive", "exclusive"}, {"exclusive", "shared"}, {"exclusive", "all"}, {"shared", "exclusive"}, {"all", "exclusive"}} {
		greedy, patient := lockings[pair[0]], lockings[pair[1]]
		jobtest.Run(t, 2, func(r *jobtest.Rank) {
			w, err := win.Allocate[int](r.Comm, 1)
			r.NoError(err)
			for round, got := 1, []int{0}; round <= 20; round++ {
				if r.Rank() == 0 {
					r.NoError(cmp.Or(r.Barrier(), patient(w, func() error { return w.Put([]int{round}, 0, 0) })))
					continue
				}
				r.NoError(greedy(w, func() error { return cmp.Or(r.Barrier(), w.AwaitHead(0)) }))
				r.NoError(greedy(w, func() error { return w.Get(got, 0, 0) }))
				r.Equal(round, got[0], "%v", pair)
			}
			r.NoError(w.Free())
		}, jobtest.Shm.Options()...)
	}
}

func TestLocksExcludeUnderContention(t *testing.T) {
	const rounds = 1500
	for _, ranks := range []int{2, 5} { // which spin, and which sleep, on a small machine
		jobtest.Run(t, ranks, func(r *jobtest.Rank) {
			w, err := win.Allocate[int](r.Comm, 2)
			r.NoError(err)
			got := make([]int, 2)
			read := func() error {
				err := cmp.Or(w.Get(got[:1], 0, 0), w.Get(got[1:], 0, 1))
				if got[0] != got[1] {
					return errors.New("a writer was halfway")
				}
				return err
			}
			write := func() error { return cmp.Or(read(), w.Put([]int{got[0] + 1}, 0, 0), w.Put([]int{got[0] + 1}, 0, 1)) }
			for range rounds {
				r.NoError(cmp.Or(lockings["exclusive"](w, write), lockings["shared"](w, read), lockings["all"](w, read)))
			}
			r.NoError(cmp.Or(r.Barrier(), lockings["shared"](w, read), w.Free()))
			r.Equal(ranks*rounds, got[0])
		}, jobtest.Shm.Options()...)
	}
}

func TestReaderThatLeavesIsNamedToAllWhoQueue(t *testing.T) {
	for _, mix := range jobtest.Mixes(3) {
		heard := make([]error, 2)
		err := comm.Run(3, func(c *comm.Comm) error {
			w, err := win.Allocate[int](c, 1)
			if err != nil {
				return err
			}
			if c.Rank() == 2 {
				return cmp.Or(w.LockAll(), c.Barrier())
			}
			heard[c.Rank()] = cmp.Or(c.Barrier(), w.Lock(win.LockExclusive, 0))
			return heard[c.Rank()]
		}, mix.Options()...)
		require.Error(t, err)
		for _, err := range heard {
			failure, ok := errors.AsType[*comm.Failure](err)
			require.True(t, ok, "%v: %v", mix, err)
			require.Equal(t, 2, failure.Rank)
		}
	}
}
