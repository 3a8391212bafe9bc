package kernel

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// vectorUpdates returns a bytewise Replace, and Sum and ScaledSum for every kind with vector loops.
func vectorUpdates() []Update {
	rng := newRandom()
	updates := []Update{{Op: Replace, Kind: Uint8}}
	for k := Int8; k < kindCount; k++ {
		if numberIndex(k) >= 0 {
			var words [2]uint64
			randomize(rng, k, Bytes(words[:]))
			updates = append(updates, Update{Op: Sum, Kind: k}, Update{ScaledSum, k, Scalar{words[0], words[1]}})
		}
	}
	return updates
}

func applyGeneric(u Update, dst, src []byte, r Rows) {
	if u.Op == Replace {
		copyGeneric(dst, src, r)
	} else {
		combineGeneric(u, dst, src, r)
	}
}

// Whole buffers are compared, so the bytes around and between the rows are guards.
func TestRowsAtEveryLengthAndAlignment(t *testing.T) {
	const longest, guard, stride = 11 * 64, 64, 12*64 + 16
	atEveryLevel(t, func(t *testing.T) {
		step := 1
		if !vectorized() {
			step = 31
		}
		rng := newRandom()
		for _, u := range vectorUpdates() {
			const size = 2*stride + 3*guard
			start, src, want, got := make([]byte, size), make([]byte, size), make([]byte, size), make([]byte, size)
			for offset := 0; offset < 64; offset += step {
				r := Rows{Dst: guard + offset, DstStride: stride, Src: rng.IntN(64), SrcStride: stride - 16}
				randomize(rng, u.Kind, start[offset:])
				randomize(rng, u.Kind, src[r.Src:])
				for r.Bytes = 0; r.Bytes <= longest; r.Bytes += u.Kind.Size() {
					for r.Count = 2; r.Count > 0; r.Count-- {
						copy(want, start)
						copy(got, start)
						applyGeneric(u, want, src, r)
						CombineRows(u, got, src, r)
						sameBytes(t, want, got, u, r)
					}
					copy(got, start)
					Combine(u, got[r.Dst:], src[r.Src:][:r.Bytes])
					sameBytes(t, want, got, u, r)
				}
			}
		}
	})
}

func TestOverlappingRows(t *testing.T) {
	atEveryLevel(t, rapid.MakeCheck(func(t *rapid.T) {
		const middle = 4096
		start := random[byte](newRandom(), 2*middle)
		for range 20 {
			u := rapid.SampledFrom([]Update{
				{Op: Replace, Kind: Uint8}, {Op: Sum, Kind: Int32}, {ScaledSum, Int64, ScalarOf[int64](-3)},
			}).Draw(t, "update")
			near := rapid.IntRange(-600, 600)
			r := Rows{
				Dst: middle + near.Draw(t, "dst"), DstStride: near.Draw(t, "dstStride"),
				Src: middle + near.Draw(t, "src"), SrcStride: near.Draw(t, "srcStride"),
				Bytes: rapid.IntRange(0, 600).Draw(t, "bytes") &^ (u.Kind.Size() - 1),
				Count: rapid.IntRange(1, 5).Draw(t, "count"),
			}
			want, got := slices.Clone(start), slices.Clone(start)
			applyGeneric(u, want, want, r)
			CombineRows(u, got, got, r)
			require.Equal(t, want, got)

			r.Count = 1
			applyGeneric(u, want, want, r)
			if u.Op == Replace {
				Copy(got[r.Dst:], got[r.Src:][:r.Bytes])
			} else {
				Combine(u, got[r.Dst:], got[r.Src:][:r.Bytes])
			}
			require.Equal(t, want, got)
		}
	}))
}

func TestRowsLargerThanOneCall(t *testing.T) {
	src := make([]byte, streamBytes+1<<20)
	for i, words := 0, Cast[uint64](src); i < len(words); i++ {
		words[i] = uint64(i) * 0x9e3779b97f4a7c15
	}
	atEveryLevel(t, func(t *testing.T) {
		check := func(u Update, r Rows) {
			size := r.Dst + (r.Count-1)*max(r.DstStride, 0) + r.Bytes + 64
			want, got := make([]byte, size), make([]byte, size)
			applyGeneric(u, want, src, r)
			CombineRows(u, got, src, r)
			require.True(t, slices.Equal(Cast[uint64](want), Cast[uint64](got)), "%+v %+v", u, r)
		}
		replace := Update{Op: Replace, Kind: Uint8}
		for _, u := range []Update{replace, {ScaledSum, Int64, ScalarOf[int64](7)}} {
			check(u, Rows{Dst: 3, Src: 5, Bytes: 3*callBytes + 8, Count: 1})
			check(u, Rows{DstStride: 24, SrcStride: 8, Bytes: 16, Count: 20001})
			check(u, Rows{Dst: 2000, DstStride: -1000, SrcStride: 8, Bytes: callBytes + 8, Count: 3})
		}
		check(replace, Rows{Dst: 3, Src: 5, Bytes: streamBytes + 77, Count: 1})
		check(replace, Rows{Dst: 1, DstStride: 5003, SrcStride: 5000, Bytes: 4999, Count: streamBytes/4999 + 1})
	})
}

func combined[T Element](op Op, a, b T) T {
	Combine(Update{Op: op, Kind: KindOf[T](), Scale: ScalarOf[T](3)}, BytesOf(&a), BytesOf(&b))
	return a
}

func checkOperations[T Element](t *testing.T) {
	for op, want := range map[Op]T{
		Sum: 11, ScaledSum: 21, Prod: 30, Min: 5, Max: 6, AbsMin: 5, AbsMax: 6, LogicalAnd: 1, LogicalOr: 1,
		LogicalXor: 0, BitAnd: 4, BitOr: 7, BitXor: 3, Replace: 5, NoOp: 6,
	} {
		if op.Supports(KindOf[T]()) {
			require.Equal(t, want, combined[T](op, 6, 5), "%v %v", op, KindOf[T]())
		} else {
			require.Panics(t, func() { combined[T](op, 6, 5) })
		}
	}
}

func TestOperations(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		for _, check := range []func(*testing.T){
			checkOperations[int8], checkOperations[int16], checkOperations[int32], checkOperations[int64],
			checkOperations[uint8], checkOperations[uint16], checkOperations[uint32], checkOperations[uint64],
			checkOperations[float32], checkOperations[float64], checkOperations[complex64], checkOperations[complex128],
		} {
			check(t)
		}
		require.Equal(t, -5+10i, combined(Prod, 1+2i, 3+4i))
		require.Equal(t, []int{0, 1, 1}, []int{combined(LogicalAnd, 0, 2), combined(LogicalOr, 0, 2), combined(LogicalXor, 0, 2)})
		require.Equal(t, []int{2, 7}, []int{combined(AbsMin, -2, -7), combined(AbsMax, -7, 2)})
		require.Equal(t, []float32{2, 7}, []float32{combined[float32](AbsMin, -2, -7), combined[float32](AbsMax, -7, 2)})
		require.Equal(t, int8(-128), combined[int8](AbsMax, 127, -128))
		require.Equal(t, uint8(200), combined[uint8](AbsMax, 200, 100))
	})
}

func TestFloatExtremesCommute(t *testing.T) {
	for op := Min; op <= AbsMax; op++ {
		require.True(t, math.IsNaN(combined(op, math.NaN(), math.Inf(1))), op)
		require.True(t, math.IsNaN(combined(op, math.Inf(-1), math.NaN())), op)
		negativeZero := math.Copysign(0, -1)
		require.Equal(t, op == Min, math.Signbit(combined(op, 0, negativeZero)), op)
		require.Equal(t, op == Min, math.Signbit(combined(op, negativeZero, 0)), op)
	}
}

// The square of 1+e is 1+2e+e*e, whose last term survives only a fused or widened product.
func checkRounding[T float, C complex64 | complex128](t *testing.T, e T) {
	for _, n := range []int{1, 40} {
		dst := slices.Repeat([]T{-1 - 2*e}, n)
		AddScaled(dst, 1+e, slices.Repeat([]T{1 + e}, n))
		require.Equal(t, make([]T, n), dst)

		z := Cast[C](Bytes(slices.Repeat([]T{1 + e, 1}, n)))
		sum := make([]C, n)
		AddScaled(sum, z[0], z)
		require.Equal(t, slices.Repeat([]T{2 * e, 2 + 2*e}, n), Cast[T](Bytes(sum)))
	}
}

func TestProductsAreRounded(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		checkRounding[float32, complex64](t, 0x1p-13)
		checkRounding[float64, complex128](t, 0x1p-30)
	})
}
