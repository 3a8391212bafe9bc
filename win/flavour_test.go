package win_test

import (
	"cmp"
	"errors"
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

func TestWindowsOfEveryFlavourShareRegistrations(t *testing.T) {
	each := 100
	if jobtest.Heavy() {
		each = 1000
	}
	for _, budget := range []string{"2000", "64"} {
		jobtest.Each(t, 2, func(r *jobtest.Rank) {
			hostOf, _ := r.Hosts()
			host, err := r.Split(hostOf[r.Rank()], 0)
			r.NoError(err)
			before := r.Stats().Memory.LiveBytes
			var all []*win.Window[int]
			keep := func(w *win.Window[int], err error) {
				r.NoError(err)
				all = append(all, w)
			}
			for range each {
				keep(win.Allocate[int](r.Comm, 4))
				keep(win.Create(r.Comm, make([]int, 4)))
				keep(win.AllocateShared[int](host, 4))
				keep(win.CreateDynamic[int](r.Comm))
			}
			for i, w := range all {
				data, offset := w.Local(), 0 // addresses are alike on ranks that attach alike
				if w.Info().Flavour == win.Dynamic {
					data = make([]int, 4)
					offset, err = w.Attach(data)
					r.NoError(err)
				}
				r.NoError(cmp.Or(w.Fence(), w.Put([]int{i}, w.Comm().Size()-1-w.Comm().Rank(), offset), w.Fence()))
				r.Equal(i, data[0])
			}
			r.LessOrEqual(r.Stats().Memory.Registrations, 3)
			for _, w := range all {
				r.NoError(w.Free())
			}
			r.Equal(before, r.Stats().Memory.LiveBytes)
		}, comm.Set("PGAS_MAX_REGISTRATIONS", budget))
	}
}

func TestExhaustedBudgetFailsOnAllAndTheJobGoesOn(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		before := r.Stats().Memory.LiveBytes
		_, err := win.Allocate[byte](r.Comm, r.Rank()<<22)
		r.ErrorIs(err, comm.ErrBudget)
		r.Equal(before, r.Stats().Memory.LiveBytes)
		w, err := win.Allocate[byte](r.Comm, 64)
		r.NoError(err)
		r.NoError(w.Free())
	}, comm.Set("PGAS_MAX_REGISTRATIONS", "1"))
}

func TestAttributesAreDiscardedOnce(t *testing.T) {
	jobtest.Run(t, 1, func(r *jobtest.Rank) {
		var discarded []string
		refusal := errors.New("refused")
		first := win.Key[string]{OnDelete: func(s string) error { discarded = append(discarded, s); return nil }}
		second, other := first, win.Key[int]{OnDelete: func(int) error { return refusal }}
		w, err := win.Allocate[int](r.Comm, 0)
		r.NoError(err)
		r.NoError(cmp.Or(first.Set(w, "a"), second.Set(w, "b"), first.Set(w, "c"), other.Delete(w), other.Set(w, 1)))
		value, found := second.Get(win.As[byte](w))
		r.True(found)
		r.Equal("b", value)
		r.ErrorIs(other.Delete(w), refusal)
		_, found = other.Get(w)
		r.False(found)
		r.NoError(w.Free())
		r.Equal([]string{"a", "c", "b"}, discarded)
		r.ErrorIs(first.Set(w, "d"), comm.ErrFreed)
	})
}

func TestScatteredBytesAreCopiedButNotCombined(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		w, err := win.Allocate[byte](r.Comm, 16, win.AlwaysOpen())
		r.NoError(err)
		element, spread := datatype.Of[int64](), datatype.Vector(8, 1, 2, datatype.Of[byte]())
		origin := win.Origin[byte]{Data: datatype.Bytes([]int64{-1}), Type: &element}
		to := win.Target{Rank: 1 - r.Rank(), Type: &spread}
		r.ErrorIs(w.Transfer(win.Sum, origin, to), comm.ErrType)
		r.NoError(cmp.Or(w.Transfer(win.Put, origin, to), w.FlushAll(), r.Barrier()))
		r.Equal([]byte{255, 0, 255, 0}, w.Local()[12:])
	})
}

func TestSharedMemoryPathsAllocateNothing(t *testing.T) {
	jobtest.Run(t, 1, func(r *jobtest.Rank) {
		w, err := win.CreateDynamic[int](r.Comm)
		r.NoError(err)
		address, err := w.Attach(make([]int, 1))
		r.NoError(err)
		r.Zero(testing.AllocsPerRun(10, func() {
			data := [1]int{1}
			err = cmp.Or(err, w.Lock(win.LockExclusive, 0), w.Put(data[:], 0, address), w.Unlock(0))
			err = cmp.Or(err, w.Fence(), w.Get(data[:], 0, address), w.LastFence(), w.LockAll(), w.UnlockAll())
			err = cmp.Or(err, w.Post(0), w.Begin(0), w.Accumulate(win.Max, data[:], 0, address), w.Complete(), w.Wait())
		}))
		r.NoError(err)
	})
}
