package win_test

import (
	"cmp"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

func TestWaitsEndWhenTheirRankIsGone(t *testing.T) {
	waits := map[string]func(*win.Window[int], *win.Mutexes) error{
		"lock":     func(w *win.Window[int], _ *win.Mutexes) error { return w.Lock(win.LockShared, 0) },
		"lock all": func(w *win.Window[int], _ *win.Mutexes) error { return w.LockAll() },
		"mutex":    func(_ *win.Window[int], m *win.Mutexes) error { return m.Lock(0, 0) },
		"begin":    func(w *win.Window[int], _ *win.Mutexes) error { return w.Begin(1) },
		"wait":     func(w *win.Window[int], _ *win.Mutexes) error { return cmp.Or(w.Post(1), w.Wait()) },
		"test": func(w *win.Window[int], _ *win.Mutexes) (err error) {
			for err = w.Post(1); err == nil; time.Sleep(time.Millisecond) {
				_, err = w.Test()
			}
			return err
		},
		"element": func(w *win.Window[int], _ *win.Mutexes) error {
			_, err := w.WaitUntil(0, func(n int) bool { return n != 0 })
			return err
		},
	}
	for name, wait := range waits {
		for _, mix := range jobtest.Mixes(2) {
			t.Run(name+"/"+string(mix), func(t *testing.T) {
				t.Parallel()
				for _, end := range []error{nil, errors.New("it gave up")} {
					var heard error
					err := comm.Run(2, func(c *comm.Comm) error {
						w, err1 := win.Allocate[int](c, 1)
						m, err2 := win.NewMutexes(c, 1)
						if err := cmp.Or(err1, err2); err != nil {
							return err
						}
						if c.Rank() == 1 {
							return cmp.Or(w.Lock(win.LockExclusive, 0), m.Lock(0, 0), c.Barrier(), end)
						}
						heard = cmp.Or(c.Barrier(), wait(w, m))
						return heard
					}, mix.Options()...)
					require.Error(t, err)
					failure, ok := errors.AsType[*comm.Failure](heard)
					require.True(t, ok, "%v", heard)
					require.Equal(t, 1, failure.Rank)
				}
			})
		}
	}
}

func TestMutexIsGrantedInOrderOfRequest(t *testing.T) {
	order := []int{0, 3, 1, 4, 2}
	jobtest.Each(t, len(order), func(r *jobtest.Rank) {
		m, err := win.NewMutexes(r.Comm, 1)
		r.NoError(err)
		grants, err := win.Allocate[int](r.Comm, 1, win.AlwaysOpen())
		r.NoError(err)
		afterRequests := func(n int) {
			for made := -1; made < n; time.Sleep(time.Millisecond) {
				made, err = m.Requests(2)
				r.NoError(err)
			}
		}
		afterRequests(order[r.Rank()])
		r.NoError(m.Lock(2, 0))
		afterRequests(len(order))
		place, err := grants.FetchAndOp(win.Sum, 1, 0, 0)
		r.NoError(cmp.Or(err, m.Unlock(2, 0)))
		r.Equal(order[r.Rank()], place)
	})
}

// A lost wake-up costs a tenth of a second, so these many rounds would not end in time with them.
func TestCrowdedRanksShareAMutex(t *testing.T) {
	const ranks = 8
	rounds := 100
	if jobtest.Heavy() {
		rounds = 1000
	}
	jobtest.Each(t, ranks, func(r *jobtest.Rank) {
		m, err := win.NewMutexes(r.Comm, 1)
		r.NoError(err)
		w, err := win.Allocate[int](r.Comm, 1, win.AlwaysOpen())
		r.NoError(err)
		n := []int{0}
		for range rounds {
			r.NoError(cmp.Or(m.Lock(1, 0), w.Get(n, 0, 0)))
			r.NoError(cmp.Or(w.Put([]int{n[0] + 1}, 0, 0), m.Unlock(1, 0)))
		}
		r.NoError(cmp.Or(m.Free(), w.Get(n, 0, 0)))
		r.Equal(ranks*rounds, n[0])
	})
}
