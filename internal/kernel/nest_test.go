package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func eachTurn(r Rows, outer []Turns, do func(Rows)) {
	if len(outer) == 0 {
		do(r)
		return
	}
	for n, t := 0, outer[len(outer)-1]; n < t.Count; n, r.Dst, r.Src = n+1, r.Dst+t.DstStride, r.Src+t.SrcStride {
		eachTurn(r, outer[:len(outer)-1], do)
	}
}

// Both sides are in one buffer, so they may overlap.
func TestNestsActInOrder(t *testing.T) {
	start := random[byte](newRandom(), 12<<10)
	atEveryLevel(t, rapid.MakeCheck(func(t *rapid.T) {
		for range 10 {
			u := rapid.SampledFrom([]Update{
				{Op: Replace, Kind: Uint8}, {Op: Sum, Kind: Int32}, {ScaledSum, Int64, ScalarOf[int64](-3)}, {Op: Max, Kind: Int64},
			}).Draw(t, "update")
			stride, count := rapid.IntRange(-20, 300), rapid.SampledFrom([]int{2, 3, 1, 2, 3, 0})
			turns := rapid.Custom(func(t *rapid.T) Turns {
				return Turns{count.Draw(t, "count"), stride.Draw(t, "dstStride"), stride.Draw(t, "srcStride")}
			})
			inner, outer, place := turns.Draw(t, "rows"), rapid.SliceOfN(turns, 0, 4).Draw(t, "outer"), rapid.IntRange(300, 8000)
			r := Rows{
				Dst: place.Draw(t, "dst"), DstStride: inner.DstStride, Src: place.Draw(t, "src"), SrcStride: inner.SrcStride,
				Bytes: rapid.IntRange(0, 300).Draw(t, "bytes") &^ (u.Kind.Size() - 1), Count: inner.Count,
			}
			want, got := slices.Clone(start), slices.Clone(start)
			eachTurn(r, outer, func(r Rows) { applyGeneric(u, want, want, r) })
			if u.Op == Replace {
				CopyNest(got, got, &r, outer)
			} else {
				CombineNest(&u, got, got, &r, outer)
			}
			require.True(t, slices.Equal(want, got))
		}
	}))
}

func TestNestsOutsideTheirBuffersPanic(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		dst, src := make([]byte, 512, 4096), make([]byte, 512, 4096)
		for _, outer := range [][]Turns{
			{{2, 489, 0}}, {{2, 0, 489}}, {{2, -1, 0}}, {{2, 300, 0}, {2, 189, 0}}, {{5, math.MaxInt/2 + 1, 0}},
		} {
			require.Panics(t, func() { CopyNest(dst, src, &Rows{DstStride: 16, SrcStride: 16, Bytes: 8, Count: 2}, outer) }, "%v", outer)
		}
	})
}
