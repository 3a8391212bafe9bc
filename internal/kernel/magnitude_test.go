package kernel

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func magnitudesOf[T Number](x ...T) []float64 {
	out := make([]float64, len(x))
	Magnitudes(out, x)
	return out
}

func TestMagnitudes(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		require.Equal(t, []float64{1, 2, 0, 4, 0x1p31}, magnitudesOf[int32](-1, 2, 0, -4, math.MinInt32))
		require.Equal(t, []float64{0x1p63, 2, 0, 4, 5}, magnitudesOf[int64](math.MinInt64, 2, 0, -4, 5))
		require.Equal(t, []float64{1.5, 2, 0, 4, 5}, magnitudesOf[float32](-1.5, 2, 0, -4, -5))
		require.Equal(t, []float64{1.5, 2, 0, 4, 5}, magnitudesOf[float64](-1.5, 2, 0, -4, -5))
		require.Equal(t, []float64{5, 0, 5 * 0x1p120}, magnitudesOf[complex64](3-4i, 0, (3+4i)*0x1p120))
		require.Equal(t, []float64{5, 5 * 0x1p-600, 5 * 0x1p600, math.Inf(1)},
			magnitudesOf(-3+4i, (3+4i)*0x1p-600, (3+4i)*0x1p600, complex(math.NaN(), math.Inf(-1))))
	})
}

func TestModuliAreThoseOfHypot(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		for _, parts := range [][]float64{random[float64](newRandom(), 1030), withEdges[float64](newRandom(), 1030)} {
			want := make([]float64, len(parts)/2)
			for i := range want {
				want[i] = math.Hypot(parts[2*i], parts[2*i+1])
			}
			sameElements(t, want, magnitudesOf(Cast[complex128](Bytes(parts))...))
		}
	})
}
