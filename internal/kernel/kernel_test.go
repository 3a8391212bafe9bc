package kernel

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/kernel/isa"
)

// atEveryLevel runs test once for each instruction set that the build and the CPU have.
func atEveryLevel(t *testing.T, test func(t *testing.T)) {
	defer func() { level = isa.Best() }()
	for level = isa.Generic; level <= isa.Best(); level++ {
		t.Run(Name(), test)
	}
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// random returns elements that use every bit of precision. Floats are finite.
func random[T Element](rng *rand.Rand, n int) []T {
	s := make([]T, n)
	randomize(rng, KindOf[T](), Bytes(s))
	return s
}

func randomize(rng *rand.Rand, k Kind, b []byte) {
	switch k {
	case Float32, Complex64:
		for i, s := 0, Cast[float32](b); i < len(s); i++ {
			s[i] = float32(rng.NormFloat64())
		}
	case Float64, Complex128:
		for i, s := 0, Cast[float64](b); i < len(s); i++ {
			s[i] = rng.NormFloat64()
		}
	default:
		for i := range b {
			b[i] = byte(rng.Uint32())
		}
	}
}

// sameBytes is require.Equal without the cost, for inner loops.
func sameBytes(t *testing.T, want, got []byte, context ...any) {
	if !bytes.Equal(want, got) {
		t.Helper()
		require.Equal(t, want, got, "%+v", context)
	}
}

func checkElement[T Element](t *testing.T, want Kind, v T) {
	require.Equal(t, want, KindOf[T]())
	require.Equal(t, want.Size(), SizeOf[T]())
	s := ScalarOf(v)
	require.Equal(t, v, ValueOf[T](s))
	require.Equal(t, BytesOf(&v), Bytes([]uint64{s.First, s.Second})[:want.Size()])
	require.Equal(t, []T{v, 1}, Cast[T](Bytes([]T{v, 1})))
	require.Empty(t, Cast[T](Bytes([]T(nil))))
}

func TestElements(t *testing.T) {
	checkElement[int8](t, Int8, -3)
	checkElement[int16](t, Int16, -3)
	checkElement[int32](t, Int32, -3)
	checkElement[int64](t, Int64, -3)
	checkElement[uint8](t, Uint8, 3)
	checkElement[uint16](t, Uint16, 3)
	checkElement[uint32](t, Uint32, 3)
	checkElement[uint64](t, Uint64, 3)
	checkElement[float32](t, Float32, 1.5)
	checkElement[float64](t, Float64, 1.5)
	checkElement[complex64](t, Complex64, 1+2i)
	checkElement[complex128](t, Complex128, 1+2i)
	if math.MaxInt == math.MaxInt64 {
		checkElement[int](t, Int64, -3)
		checkElement[uint](t, Uint64, 3)
	}
}

func TestNothingEscapes(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		require.Zero(t, testing.AllocsPerRun(10, func() {
			var x, y [128]float64
			var z [16]complex64
			var word uint32
			d, s := Bytes(x[:]), Bytes(y[:])
			r := Rows{DstStride: 64, SrcStride: 32, Bytes: 32, Count: 4}
			Copy(d, s)
			CopyRows(d, s, r)
			CombineRows(Update{Op: ScaledSum, Kind: Float64, Scale: ScalarOf(2.0)}, d, s, r)
			Combine(Update{Op: Max, Kind: Int32}, d, BytesOf(&y[0]))
			AddScaled(x[:], 2, y[:])
			AddScaled(z[:8], Scaled(z[0], 2i), z[8:])
			Fill(x[:], 1)
			Add(x[:], 1, x[:], 2, y[:])
			Scale(x[:], Dot(x[:], y[:]))
			Scale(z[:], DotConj(z[:], z[:]))
			Transpose(x[:], 8, y[:], 16, 8, 16)
			StoreRelease(&word, 1)
			Pause()
		}))
	})
}

func TestStoreRelease(t *testing.T) {
	var words [3]uint32
	StoreRelease(&words[1], 0x01020304)
	require.Equal(t, [3]uint32{0, 0x01020304, 0}, words)
}

func TestBadArgumentsPanic(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		// Spare capacity must not count as length.
		dst, src := make([]byte, 512, 4096), bytes.Repeat([]byte{1}, 4096)[:512]
		sum := Update{Op: Sum, Kind: Int64}
		for _, r := range []Rows{
			{Bytes: 520, Count: 1},
			{Bytes: -8, Count: 1},
			{Bytes: 8, Count: -1},
			{Dst: -1, Bytes: 8, Count: 1},
			{Dst: 505, Bytes: 8, Count: 1},
			{Dst: math.MaxInt, Bytes: 8, Count: 1},
			{DstStride: 505, Bytes: 8, Count: 2},
			{Dst: 8, DstStride: -9, Bytes: 8, Count: 2},
			{DstStride: math.MinInt, Bytes: 8, Count: 3},
			{DstStride: math.MaxInt/2 + 1, Bytes: 8, Count: 5},
		} {
			for range 2 {
				require.Panics(t, func() { CopyRows(dst, src, r) }, "%+v", r)
				require.Panics(t, func() { CombineRows(sum, dst, src, r) }, "%+v", r)
				r.Dst, r.DstStride, r.Src, r.SrcStride = r.Src, r.SrcStride, r.Dst, r.DstStride
			}
		}
		x, y := Cast[int64](dst), Cast[int64](src)
		for i, call := range []func(){
			func() { Copy(dst[:511], src) },
			func() { Combine(sum, dst[:504], src) },
			func() { Combine(sum, dst, src[:12]) },
			func() { Combine(Update{Op: BitOr, Kind: Float64}, dst, src) },
			func() { Combine(Update{Op: Sum, Kind: Mixed}, dst, src) },
			func() { Combine(Update{Op: Sum, Kind: kindCount}, dst, src) },
			func() { AddScaled(x[:63], 1, y) },
			func() { Add(x, 1, y[:63], 1, y) },
			func() { Add(x, 1, y, 1, y[:63]) },
			func() { Dot(x, y[:63]) },
			func() { Transpose(x[:63], 8, y, 8, 8, 8) },
			func() { Transpose(x, 8, y[:63], 8, 8, 8) },
			func() { Transpose(x, 7, y, 8, 8, 8) },
			func() { Transpose(x, 8, y, 8, -1, 8) },
		} {
			require.Panics(t, call, "call %d", i)
		}
		CopyRows(dst, src, Rows{Dst: 9999, Count: 3}) // empty rows may lie anywhere
		require.Equal(t, make([]byte, 4096), dst[:4096])
	})
}
