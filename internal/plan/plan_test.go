package plan

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/go-pgas/pgas/internal/kernel"
)

// drawPlan returns loops around one run or several, and the position of each of its bytes.
func drawPlan(t *rapid.T) (Plan, []int) {
	var positions []int
	runs := make([]Run, rapid.IntRange(1, 3).Draw(t, "runs"))
	for i := range runs {
		runs[i] = Run{rapid.IntRange(-9, 9).Draw(t, "offset"), rapid.IntRange(1, 6).Draw(t, "bytes")}
		positions = appendBlock(positions, Block{runs[i].Offset, runs[i].Bytes, 1, 0})
	}
	p := Irregular(kernel.Uint8, runs)
	for range rapid.IntRange(0, 4).Draw(t, "loops") {
		count, stride := rapid.IntRange(1, 4).Draw(t, "count"), rapid.IntRange(-8, 24).Draw(t, "stride")
		inner := positions
		for turn := 1; turn < count; turn++ {
			for _, at := range inner {
				positions = append(positions, at+turn*stride)
			}
		}
		p = p.Repeat(count, stride)
	}
	return p, positions
}

func appendBlock(positions []int, b Block) []int {
	for i := range b.Count * b.Bytes {
		positions = append(positions, b.Offset+i/b.Bytes*b.Stride+i%b.Bytes)
	}
	return positions
}

func TestCursorStopsAndResumesAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, want := drawPlan(t)
		low, high := p.Bounds()
		require.Equal(t, []int{slices.Min(want), slices.Max(want) + 1}, []int{low, high})
		require.True(t, p.Fits(-low, high-low))
		require.False(t, p.Fits(-low, high-low-1) || p.Fits(-low-1, high-low))

		clone := p.Clone()
		for at := clone.Walk(0); len(want) > 0; require.Equal(t, len(want), at.Left()) {
			limit := rapid.IntRange(1, min(len(want), 40)).Draw(t, "limit")
			var got []int
			switch rapid.IntRange(0, 2).Draw(t, "way") {
			case 0:
				got = appendBlock(got, at.Take(limit))
			case 1:
				for _, run := range at.AppendRuns(nil, 3, limit) {
					got = appendBlock(got, Block{run.Offset, run.Bytes, 1, 0})
				}
			default:
				at.Skip(limit)
				got = want[:limit]
			}
			require.LessOrEqual(t, len(got), limit)
			require.Equal(t, want[:len(got)], got)
			want = want[len(got):]
		}
	})
}

func TestMatchPairsBytesInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dst, wantDst := drawPlan(t)
		src, wantSrc := drawPlan(t)
		var gotDst, gotSrc []int
		for to, from := dst.Walk(0), src.Walk(0); to.Left() > 0 && from.Left() > 0; {
			rows := Match(&to, &from)
			gotDst = appendBlock(gotDst, Block{rows.Dst, rows.Bytes, rows.Count, rows.DstStride})
			gotSrc = appendBlock(gotSrc, Block{rows.Src, rows.Bytes, rows.Count, rows.SrcStride})
		}
		n := min(len(wantDst), len(wantSrc))
		require.Equal(t, wantDst[:n], gotDst)
		require.Equal(t, wantSrc[:n], gotSrc)
	})
}

func TestContiguousLoopsFold(t *testing.T) {
	p := Regular(kernel.Float64, 16, 8, []Loop{{5, 300}, {1, 7}, {3, 100}, {4, 8}})
	block, ok := p.Block()
	require.True(t, ok)
	require.Equal(t, Block{Offset: 16, Bytes: 32, Count: 15, Stride: 100}, block)
}

// A plan that is accepted has the size and bounds that exact arithmetic gives.
func TestMeasuresNeverOverflow(t *testing.T) {
	numbers := rapid.OneOf(rapid.IntRange(-2, 4), rapid.SampledFrom([]int{1 << 20, 1 << 32, 1 << 59, Limit, -Limit, 1 << 62, math.MaxInt, math.MinInt}))
	exact := func(n int) *big.Int { return big.NewInt(int64(n)) }
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			offset, run := numbers.Draw(t, "offset"), numbers.Draw(t, "run")
			size, low, high := exact(run), exact(offset), new(big.Int).Add(exact(offset), exact(run))
			loops := make([]Loop, rapid.IntRange(0, 3).Draw(t, "loops"))
			for i := range loops {
				loops[i] = Loop{numbers.Draw(t, "count"), numbers.Draw(t, "stride")}
				size.Mul(size, exact(loops[i].Count))
				if reach := new(big.Int).Mul(exact(loops[i].Count-1), exact(loops[i].Stride)); reach.Sign() < 0 {
					low.Add(low, reach)
				} else {
					high.Add(high, reach)
				}
			}
			if p := Regular(kernel.Uint8, offset, run, loops); p.Err() == nil {
				require.Equal(t, size.String(), exact(p.size).String())
				require.True(t, p.size == 0 || low.Cmp(exact(p.low)) == 0 && high.Cmp(exact(p.high)) == 0)
			}
		}
	})
}
