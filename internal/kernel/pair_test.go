package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPairs(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		for _, check := range []func(*testing.T){
			checkPairs[int8], checkPairs[int32], checkPairs[int64], checkPairs[uint16], checkPairs[uint32], checkPairs[uint64],
			checkPairs[float32], checkPairs[float64], checkPairs[complex64], checkPairs[complex128],
			checkDivide[float32], checkDivide[float64], checkDivide[complex64], checkDivide[complex128],
		} {
			check(t)
		}
	})
}

// withEdges returns random elements, half of which are at the edges of their type.
func withEdges[T Element](rng *rand.Rand, n int) []T {
	var edges []T
	switch KindOf[T]() {
	case Float32:
		edges = Cast[T](Bytes([]float32{0, float32(math.Copysign(0, -1)), float32(math.Inf(-1)), float32(math.NaN()), 1, -1}))
	case Float64:
		edges = Cast[T](Bytes([]float64{0, math.Copysign(0, -1), math.Inf(-1), math.NaN(), 1, -1}))
	case Int32, Uint32:
		edges = Cast[T](Bytes([]int32{0, 0, 1, -1, math.MinInt32, math.MaxInt32}))
	case Int64, Uint64:
		edges = Cast[T](Bytes([]int64{0, 0, 1, -1, math.MinInt64, math.MaxInt64, 1 << 32}))
	case Complex128:
		edges = Cast[T](Bytes([]complex128{0, 1, 1i, 1e300 + 1e301i, 1e-300i, complex(math.Inf(1), 1)}))
	default:
		edges = []T{0, 1}
	}
	s := random[T](rng, n)
	for range n / 2 {
		s[rng.IntN(n)] = edges[rng.IntN(len(edges))]
	}
	return s
}

// sameElements compares bits, except those of a NaN.
func sameElements[T Element](t *testing.T, want, got []T, context ...any) {
	for i := range want {
		if bothNaN := want[i] != want[i] && got[i] != got[i]; !bothNaN { // only a NaN differs from itself
			sameBytes(t, BytesOf(&want[i]), BytesOf(&got[i]), KindOf[T](), i, context)
		}
	}
}

func checkPairs[T Element](t *testing.T) {
	rng, size := newRandom(), SizeOf[T]()
	for op := Sum; op <= BitXor; op++ {
		if op == ScaledSum {
			continue
		}
		u := Update{Op: op, Kind: KindOf[T]()}
		if !op.Supports(u.Kind) {
			require.Panics(t, func() { Pairwise(op, make([]T, 64), make([]T, 64), make([]T, 64)) })
			continue
		}
		lengths := []int{1, 3, 4, 8, 9, 33, 257, 700}
		if op == Prod && size >= 8 {
			lengths = append(lengths, callBytes/size+5)
		}
		for _, n := range lengths {
			start := withEdges[T](rng, 3*n+4)
			for _, at := range [][3]int{{1, n + 2, 2*n + 3}, {1, 1, n + 2}, {1, n + 2, 1}, {1, 1, 1}} {
				want, got := slices.Clone(start), slices.Clone(start)
				copy(want[at[0]:][:n], start[at[1]:])
				combineGeneric(u, Bytes(want), Bytes(start), Rows{Dst: at[0] * size, Src: at[2] * size, Bytes: n * size, Count: 1})
				Pairwise(op, got[at[0]:][:n], got[at[1]:], got[at[2]:])
				sameElements(t, want, got, op, n, at)
			}
			for _, src := range []int{0, 2, n + 2} { // two of which overlap the destination
				want, got := slices.Clone(start), slices.Clone(start)
				r := Rows{Dst: size, DstStride: (n + 1) * size, Src: src * size, SrcStride: n * size, Bytes: n * size, Count: 2}
				combineGeneric(u, Bytes(want), Bytes(want), r)
				CombineRows(u, Bytes(got), Bytes(got), r)
				sameElements(t, want, got, op, r)
			}
			if op >= Min && op <= AbsMax {
				for _, x := range [][]T{start[:n], random[T](rng, n)} {
					want := combined(op, x[0], x[0])
					for _, v := range x {
						want = combined(op, want, v)
					}
					sameElements(t, []T{want}, []T{Fold(op, x)}, op, n)
				}
			}
		}
	}
}

func checkDivide[T Number](t *testing.T) {
	rng := newRandom()
	for n := range 300 {
		x, y := random[T](rng, n+1), random[T](rng, n)
		if n%2 == 1 { // some of whose quotients are NaN
			x, y = withEdges[T](rng, n+1), withEdges[T](rng, n)
		}
		want := slices.Clone(x)
		for i := range n {
			want[i] /= y[i]
		}
		Divide(x[:n], x, y)
		sameElements(t, want, x, n)
	}
}
