package shm

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/wait"
)

func newLocker(rank int) *Locker {
	return &Locker{Name: uint32(rank) + 1, Waiter: &wait.Waiter{Bell: wait.NewBell(new(wait.BellWords), true), Crowded: true}}
}

// elements lists the two offsets of each element of rows.
func elements(rows kernel.Rows, size int) (offsets [][2]int) {
	for row := range rows.Count {
		for at := 0; at < rows.Bytes; at += size {
			offsets = append(offsets, [2]int{rows.Dst + row*rows.DstStride + at, rows.Src + row*rows.SrcStride + at})
		}
	}
	return offsets
}

func TestStripesGiveEachElementItsOwnLock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		near := func(name string, scale int) int {
			return scale*rapid.IntRange(-2, 2).Draw(t, name+" stripes") + rapid.IntRange(-70, 70).Draw(t, name)
		}
		for range 10 {
			m := Memory{Address: uintptr(100*StripeBytes + near("address", 0)), Locks: new(Locks)}
			size := 1 << rapid.IntRange(0, 4).Draw(t, "size")
			rows := kernel.Rows{
				Dst: near("offset", StripeBytes), DstStride: near("stride", StripeBytes/2), SrcStride: 1000,
				Bytes: size * rapid.IntRange(1, 20).Draw(t, "length"), Count: rapid.IntRange(1, 6).Draw(t, "count"),
			}
			var got [][2]int
			for piece := range m.stripes(rows, size) {
				require.Zero(t, piece.Bytes%size)
				for _, element := range elements(piece, size) {
					require.True(t, m.LockAt(piece.Dst) == m.LockAt(element[0]), "%+v of %+v", piece, rows)
					got = append(got, element)
				}
			}
			require.Equal(t, elements(rows, size), got)
		}
	})
}

func TestNoUpdateIsLostAcrossAnUnalignedStripeBoundary(t *testing.T) {
	const ranks, rounds, words = 4, 2000, 3
	m := Memory{Bytes: make([]byte, 8*words), Address: StripeBytes - 11, Locks: new(Locks)}
	var all errgroup.Group
	for rank := range ranks {
		all.Go(func() (err error) {
			by, ones := newLocker(rank), kernel.Bytes([]uint64{1, 1, 1})
			for range rounds {
				err = errors.Join(err, m.Apply(by, kernel.Update{Op: kernel.Sum, Kind: kernel.Uint64}, ones, nil, kernel.Rows{Bytes: 8 * words, Count: 1}))
			}
			return err
		})
	}
	require.NoError(t, all.Wait())
	for word := range words {
		require.EqualValues(t, ranks*rounds, binary.NativeEndian.Uint64(m.Bytes[8*word:]))
	}
}

func TestWaitForADeadHolderEndsWithTheJob(t *testing.T) {
	var lock Lock
	require.True(t, lock.Try(newLocker(0)))
	by, died := newLocker(1), errors.New("rank 0 died")
	go by.Waiter.Fail(died)
	require.ErrorIs(t, lock.Acquire(by), died)
}

func TestOverlappingRowsFetchInOrder(t *testing.T) {
	m, old := Memory{Bytes: make([]byte, 4), Locks: new(Locks)}, make([]byte, 6)
	rows := kernel.Rows{DstStride: 1, SrcStride: 2, Bytes: 2, Count: 3}
	require.NoError(t, m.Apply(newLocker(0), kernel.Update{Op: kernel.Sum, Kind: kernel.Uint8}, []byte{1, 2, 3, 4, 5, 6}, old, rows))
	require.Equal(t, []byte{0, 0, 2, 0, 4, 0}, old)
	require.Equal(t, []byte{1, 5, 9, 6}, m.Bytes)
}

func TestLargeNestsAllocateNothing(t *testing.T) {
	const planes, plane = 8, StripeBytes / 2
	m, by, local := Memory{Bytes: make([]byte, planes*plane), Locks: new(Locks)}, newLocker(0), make([]byte, planes*plane)
	for _, op := range []kernel.Op{Put, Get, kernel.Sum, kernel.Max} {
		u := kernel.Update{Op: op, Kind: kernel.Int64}
		require.Zero(t, testing.AllocsPerRun(3, func() {
			rows := kernel.Rows{DstStride: 1024, SrcStride: 1024, Bytes: 1000, Count: plane / 1024}
			_ = m.ApplyNest(by, &u, local, &rows, []kernel.Turns{{Count: planes, DstStride: plane, SrcStride: plane}})
		}), "%v", op)
	}
}
