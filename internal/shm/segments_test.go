package shm

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Lists that visit the stripes in every order meet each other, and updates under a single lock.
func TestListsLoseNoUpdateAndNeverDeadlock(t *testing.T) {
	const ranks, rounds, words = 6, 60, 5 * StripeBytes / 8
	// The addresses wrap around the table of locks.
	m := Memory{Bytes: make([]byte, 8*words), Address: (stripeCount-2)*StripeBytes - 24, Locks: new(Locks)}
	sum, ones := kernel.Update{Op: kernel.Sum, Kind: kernel.Int64}, make([]int64, words)
	kernel.Fill(ones, 1)
	ways := []func(by *Locker, runs []plan.Run) error{
		func(by *Locker, runs []plan.Run) error {
			var segments []Segment[int64]
			for _, run := range runs {
				segments = append(segments, Segment[int64]{run.Offset / 8, ones[:run.Bytes/8]})
			}
			return UpdateSegments(&m, by, sum, segments)
		},
		func(by *Locker, runs []plan.Run) error {
			list := plan.Irregular(sum.Kind, runs)
			return m.Stream(by, sum, new(list.Walk(0)), kernel.Bytes(ones)[:list.Size()], nil)
		},
		func(by *Locker, runs []plan.Run) (err error) {
			for _, run := range runs {
				err = errors.Join(err, m.Write(by, &sum, run.Offset, kernel.Bytes(ones)[:run.Bytes]))
			}
			return err
		},
	}
	var all errgroup.Group
	want := make([]int64, words)
	for rank := range ranks {
		random := rand.New(rand.NewPCG(1, uint64(rank)))
		runs := []plan.Run{{Offset: 8, Bytes: StripeBytes + 8}}
		for range batchRuns + 50 {
			runs = append(runs, plan.Run{Offset: random.IntN(5)*StripeBytes + 8*random.IntN(5), Bytes: 8 * (1 + random.IntN(3))})
		}
		for _, run := range runs {
			for word := range run.Bytes / 8 {
				want[run.Offset/8+word] += rounds
			}
		}
		all.Go(func() (err error) {
			for range rounds {
				err = errors.Join(err, ways[rank%len(ways)](newLocker(rank), runs))
			}
			return err
		})
	}
	require.NoError(t, all.Wait())
	require.Equal(t, want, kernel.Cast[int64](m.Bytes))
}

func TestAListThatMeetsADeadHolderKeepsNoLock(t *testing.T) {
	m := Memory{Bytes: make([]byte, 3*StripeBytes), Locks: new(Locks)}
	require.True(t, m.Locks[1].Try(newLocker(0)))
	by, died := newLocker(1), errors.New("rank 0 died")
	by.Waiter.Fail(died)
	segments := []Segment[uint8]{{2 * StripeBytes, []byte{1}}, {StripeBytes, []byte{1}}, {0, []byte{1}}}
	require.ErrorIs(t, UpdateSegments(&m, by, kernel.Update{Op: kernel.Sum, Kind: kernel.Uint8}, segments), died)
	require.Equal(t, []uint32{0, 1, 0}, []uint32{m.Locks[0].holder, m.Locks[1].holder, m.Locks[2].holder})
	require.NotContains(t, m.Bytes, byte(1))
}
