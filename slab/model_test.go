package slab

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// A model is the plain list of an allocator's live pieces. Each usable piece is
// filled with a mark of its own.
type model struct {
	a       *Allocator
	backing *testBacking
	config  Config
	live    []*modelPiece
	freed   []Piece
	marks   int
}

type modelPiece struct {
	Piece
	mark byte // 0 until it is usable
}

func filledWith(b []byte, mark byte) bool { return bytes.Count(b, []byte{mark}) == len(b) }

func fill(b []byte, mark byte) {
	b[0] = mark
	for n := 1; n < len(b); n *= 2 {
		copy(b[n:], b[:n])
	}
}

func (m *model) startUsing(t *rapid.T, p *modelPiece) {
	require.Zero(t, m.backing.uncommitted(p.Piece), "usable piece on uncommitted memory")
	require.True(t, filledWith(p.Bytes, 0), "piece is not zeroed")
	m.marks++
	p.mark = byte(1 + m.marks%255)
	fill(p.Bytes, p.mark)
}

// largestGap returns the longest run of addresses that no live piece covers.
func (m *model) largestGap() (largest int) {
	for index, region := range m.backing.regions {
		used := []span{{len(region.Bytes), len(region.Bytes)}}
		for _, p := range m.live {
			if p.Index == index {
				used = append(used, span{p.Offset, p.Offset + roundToBin(len(p.Bytes))})
			}
		}
		slices.SortFunc(used, func(a, b span) int { return a.start - b.start })
		end := 0
		for _, u := range used {
			largest, end = max(largest, u.start-end), u.end
		}
	}
	return largest
}

func (m *model) reserve(t *rapid.T) {
	size := rapid.OneOf(
		rapid.IntRange(1, 300), rapid.IntRange(maxSmall/2, maxSmall+1), rapid.IntRange(maxSmall, 3<<20),
		rapid.SampledFrom([]int{maxSmall, chunkSize - 1, chunkSize, chunkSize + 1, 1 << 20, firstSlabSize}),
	).Draw(t, "size")
	m.backing.failRegister = rapid.IntRange(0, 4).Draw(t, "register") == 4
	before := m.a.Stats()
	p, err := m.a.Reserve(size)
	if err != nil {
		if m.config.Budget != 0 && before.Registrations == m.config.Budget {
			require.ErrorIs(t, err, ErrBudget)
		} else {
			require.ErrorIs(t, err, ErrNoMemory)
			require.ErrorIs(t, err, errInjected)
		}
		require.Less(t, m.largestGap(), roundToBin(size), "refused though there was room")
		require.Equal(t, before, m.a.Stats())
		return
	}
	require.Equal(t, [3]int{size, size, 0}, [3]int{len(p.Bytes), cap(p.Bytes), p.Offset % alignment})
	require.Equal(t, m.backing.uncommitted(p), p.Uncommitted)
	require.Equal(t, before.CommittedBytes, m.a.Stats().CommittedBytes)
	require.Same(t, &m.backing.regions[p.Index].Bytes[p.Offset], &p.Bytes[0])

	region, index, offset, ok := m.a.Find(p.Bytes)
	require.True(t, ok)
	require.Equal(t, [3]int{p.Region.Offset, p.Index, p.Offset}, [3]int{region.Offset, index, offset})
	for _, q := range m.live {
		require.False(t, q.Index == p.Index && q.Offset < p.Offset+size && p.Offset < q.Offset+len(q.Bytes), "pieces overlap")
	}
	piece := &modelPiece{Piece: p}
	m.live = append(m.live, piece)
	if p.Uncommitted == 0 {
		m.startUsing(t, piece)
	} else if rapid.Bool().Draw(t, "commit at once") {
		m.commitPiece(t, piece)
	}
}

func (m *model) pick(t *rapid.T) int {
	if len(m.live) == 0 {
		t.Skip("no live piece")
	}
	return rapid.IntRange(0, len(m.live)-1).Draw(t, "piece")
}

func (m *model) commit(t *rapid.T) { m.commitPiece(t, m.live[m.pick(t)]) }

func (m *model) commitPiece(t *rapid.T, p *modelPiece) {
	m.backing.failCommit = rapid.IntRange(0, 3).Draw(t, "commit") == 3
	mustFail := m.backing.failCommit && m.backing.uncommitted(p.Piece) > 0
	err := m.a.Commit(p.Piece)
	if mustFail {
		require.ErrorIs(t, err, ErrNoMemory)
		return
	}
	require.NoError(t, err)
	if p.mark == 0 {
		m.startUsing(t, p)
	}
}

func (m *model) free(t *rapid.T) {
	i := m.pick(t)
	p := m.live[i]
	require.True(t, p.mark == 0 || filledWith(p.Bytes, p.mark), "live piece was changed")
	m.live, m.freed = slices.Delete(m.live, i, i+1), append(m.freed, p.Piece)
	m.releasing(t, m.config.Keep, func() error { return m.a.Free(p.Piece) })
}

func (m *model) trim(t *rapid.T) { m.releasing(t, 0, m.a.Trim) }

// releasing runs a call that must leave at most limit bytes kept, unless the
// backing fails.
func (m *model) releasing(t *rapid.T, limit int, call func() error) {
	m.backing.failRelease = rapid.IntRange(0, 7).Draw(t, "release") == 7
	err := call()
	m.backing.failRelease = false
	require.True(t, err == nil || errors.Is(err, errInjected), "%v", err)
	require.Equal(t, err == nil, m.a.Stats().KeptBytes <= limit)
}

func (m *model) useAfterFree(t *rapid.T) {
	if len(m.freed) == 0 {
		t.Skip("no freed piece")
	}
	p := m.freed[rapid.IntRange(0, len(m.freed)-1).Draw(t, "freed")]
	require.ErrorIs(t, m.a.Free(p), ErrNotLive)
	require.ErrorIs(t, m.a.Commit(p), ErrNotLive)
}

func (m *model) check(t *rapid.T) {
	want := Stats{
		Registrations: len(m.backing.regions), RegisteredBytes: m.backing.end,
		CommittedBytes: len(m.backing.committed) * chunkSize, LivePieces: len(m.live),
	}
	inUse := make(map[int]bool)
	for _, p := range m.live {
		want.LiveBytes += len(p.Bytes)
		require.True(t, p.mark == 0 || m.backing.uncommitted(p.Piece) == 0, "live piece lost its memory")
		start := p.Region.Offset + p.Offset
		for i := start / chunkSize; i*chunkSize < start+roundToBin(len(p.Bytes)); i++ {
			inUse[i] = true
		}
	}
	for i := range m.backing.committed {
		if !inUse[i] {
			want.KeptBytes += chunkSize
		}
	}
	require.Equal(t, want, m.a.Stats())
	require.True(t, m.config.Budget == 0 || want.Registrations <= m.config.Budget)
}

func TestAgainstModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{backing: newTestBacking(), config: Config{
			Budget: rapid.IntRange(0, 4).Draw(t, "budget"),
			Keep:   rapid.SampledFrom([]int{0, chunkSize + 1, 1 << 20, 1 << 30}).Draw(t, "keep"),
		}}
		m.a = New(m.backing, m.config)
		t.Repeat(map[string]func(*rapid.T){
			"reserve": m.reserve, "reserve more": m.reserve, "reserve yet more": m.reserve,
			"free": m.free, "free more": m.free,
			"commit": m.commit, "trim": m.trim, "use after free": m.useAfterFree, "": m.check,
		})
		for len(m.live) > 0 {
			m.free(t)
		}
		require.NoError(t, m.a.Trim())
		m.check(t)
		require.Empty(t, m.backing.committed)
	})
}

func TestBinsFitTheirSizes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, maxPiece).Draw(t, "size")
		rounded := roundToBin(size)
		require.GreaterOrEqual(t, rounded, size)
		require.Less(t, rounded-size, max(alignment, size/columns))
		require.Less(t, binOf(rounded), uint(rows*columns))
		require.Equal(t, binOf(rounded)-1, binOf(rounded-1), "not the least size of its bin")
	})
}
