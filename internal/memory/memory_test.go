package memory

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/slab"
)

const mib = 1 << 20

type backing interface {
	slab.Backing
	io.Closer
}

func newFile(t testing.TB) *File {
	f, err := NewFile()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

func eachBacking(t *testing.T, test func(*testing.T, backing)) {
	t.Run("file", func(t *testing.T) { test(t, newFile(t)) })
	t.Run("heap", func(t *testing.T) { test(t, NewHeap()) })
}

func committed(t *testing.T, b backing, size int) slab.Region {
	r, err := b.Register(size)
	require.NoError(t, err)
	require.NoError(t, b.Commit(r, 0, size))
	return r
}

func fill(b []byte) {
	b[0] = 1
	for n := 1; n < len(b); n *= 2 {
		copy(b[n:], b[:n])
	}
}

func zeros(b []byte) int { return bytes.Count(b, []byte{0}) }

func TestRegions(t *testing.T) {
	eachBacking(t, func(t *testing.T, b backing) {
		first, second := committed(t, b, 100), committed(t, b, 5*mib)
		require.Zero(t, first.Offset)
		require.GreaterOrEqual(t, second.Offset, 100)
		for size, r := range map[int]slab.Region{100: first, 5 * mib: second} {
			require.Equal(t, [3]int{size, size, size}, [3]int{len(r.Bytes), cap(r.Bytes), zeros(r.Bytes)})
			require.Zero(t, kernel.Address(r.Bytes)%64)
			fill(r.Bytes)
		}
		require.NoError(t, b.Release(second, mib, 2*mib))
		require.NoError(t, b.Commit(second, mib, 2*mib))
		require.Equal(t, 2*mib, zeros(second.Bytes[mib:3*mib]))
		require.Equal(t, 2*mib, zeros(second.Bytes)+zeros(first.Bytes))
	})
}

func TestBadArguments(t *testing.T) {
	eachBacking(t, func(t *testing.T, b backing) {
		for size, want := range map[int]error{0: ErrRange, -1: ErrRange, 1 << 46: ErrTooLarge, math.MaxInt: ErrTooLarge} {
			_, err := b.Register(size)
			require.ErrorIs(t, err, want)
		}
		r := committed(t, b, mib)
		require.Zero(t, r.Offset)
		for _, bad := range [][2]int{{-1, 1}, {0, 0}, {1, mib}, {math.MaxInt, math.MaxInt}} {
			require.ErrorIs(t, b.Commit(r, bad[0], bad[1]), ErrRange)
			require.ErrorIs(t, b.Release(r, bad[0], bad[1]), ErrRange)
		}
	})
}

func TestClosed(t *testing.T) {
	eachBacking(t, func(t *testing.T, b backing) {
		r := committed(t, b, mib)
		require.NoError(t, b.Close())
		require.NoError(t, b.Close())
		_, err := b.Register(mib)
		require.ErrorIs(t, err, ErrClosed)
		require.ErrorIs(t, b.Commit(r, 0, mib), ErrClosed)
		require.ErrorIs(t, b.Release(r, 0, mib), ErrClosed)
	})
}

func TestAllocatorSurvivesAHugeRequest(t *testing.T) {
	eachBacking(t, func(t *testing.T, b backing) {
		a := slab.New(b, slab.Config{})
		_, err := a.Alloc(1 << 46)
		require.ErrorIs(t, err, slab.ErrNoMemory)
		require.ErrorIs(t, err, ErrTooLarge)
		_, err = a.Alloc(mib)
		require.NoError(t, err)
		require.Equal(t, 2*mib, a.Stats().RegisteredBytes)
	})
}

func TestPeerMapping(t *testing.T) {
	f := newFile(t)
	committed(t, f, 100)
	r := committed(t, f, 2*mib)
	_, err := Map(f.OS(), r.Offset, 2*mib+1)
	require.ErrorIs(t, err, ErrRange)

	peer, err := Map(f.OS(), r.Offset, 2*mib)
	require.NoError(t, err)
	fill(peer)
	require.Zero(t, zeros(r.Bytes))
	require.NoError(t, f.Release(r, 0, mib))
	require.NoError(t, f.Close())
	require.Equal(t, mib, zeros(peer), "the mapping sees the release and outlives the owner")

	require.NoError(t, Unmap(peer))
	require.NoError(t, Unmap(nil))
	_, err = Map(f.OS(), 0, 100)
	require.ErrorIs(t, err, os.ErrClosed)
}

// BenchmarkTemporary allocates, fills and frees one piece. Warm, the allocator
// keeps the memory; cold, it goes back to the system each time.
func BenchmarkTemporary(b *testing.B) {
	for _, size := range []int{mib, 16 * mib, 256 * mib} {
		for _, mode := range []struct {
			name string
			keep int
		}{{"warm", size}, {"cold", 0}} {
			b.Run(fmt.Sprintf("%dMiB/%s", size/mib, mode.name), func(b *testing.B) {
				a := slab.New(newFile(b), slab.Config{Keep: mode.keep})
				useTemporary(b, a, size)
				b.SetBytes(int64(size))
				for b.Loop() {
					useTemporary(b, a, size)
				}
			})
		}
	}
}

func useTemporary(t testing.TB, a *slab.Allocator, size int) {
	p, err := a.Alloc(size)
	require.NoError(t, err)
	fill(p.Bytes)
	require.NoError(t, a.Free(p))
}
