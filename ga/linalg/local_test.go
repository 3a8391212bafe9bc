package linalg_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/strided"
)

type block = strided.Block[float64]

// TestLocalMatMul takes all three matrices from one slice, so that they often overlap or interleave.
func TestLocalMatMul(t *testing.T) {
	rng, refused := gatest.Rand(1), 0
	const rounds = 1000
	for range rounds {
		data := gatest.Values[complex64](rng, 160)
		place := func(rows, cols int, transposed bool) (strided.Block[complex64], dense, []int) {
			if transposed {
				rows, cols = cols, rows
			}
			var offsets []int
			start, stride := rng.IntN(60), cols+rng.IntN(16)
			m := fill(rows, cols, func(i, j int) complex128 {
				offsets = append(offsets, start+i*stride+j)
				return complex128(data[start+i*stride+j])
			})
			return strided.Matrix(data[start:], rows, cols, stride), m, offsets
		}
		m, n, k, transA, transB := rng.IntN(5), rng.IntN(5), rng.IntN(5), transposes[rng.IntN(3)], transposes[rng.IntN(3)]
		a, modelA, inA := place(m, k, transA != linalg.NoTrans)
		b, modelB, inB := place(k, n, transB != linalg.NoTrans)
		c, modelC, inC := place(m, n, false)
		want := slices.Clone(data)
		err := linalg.LocalMatMul(transA, transB, 2i, a, b, 3, c)
		if slices.ContainsFunc(append(inA, inB...), func(offset int) bool { return slices.Contains(inC, offset) }) {
			require.ErrorIs(t, err, comm.ErrArgument)
			refused++
		} else {
			require.NoError(t, err)
			for i, v := range modelC.scaled(3).plus(2i, modelA.op(transA).times(modelB.op(transB))).data {
				want[inC[i]] = complex64(v)
			}
		}
		require.True(t, slices.Equal(want, data))
	}
	require.InDelta(t, rounds/2, refused, 0.45*rounds)
}

func TestLocalMatMulRefuses(t *testing.T) {
	data := make([]float64, 16)
	b, c := strided.Matrix(make([]float64, 4), 2, 2, 2), strided.Matrix(make([]float64, 4), 2, 2, 2)
	for text, a := range map[string]block{
		"two axes":         {Data: data, Shape: []int{4}},
		"strides [1]":      {Data: data, Shape: []int{2, 2}, Strides: []int{1}},
		"negative":         {Data: data, Shape: []int{-2, 2}},
		"contiguous":       {Data: data, Shape: []int{2, 2}, Strides: []int{4, 2}},
		"ascend":           strided.Matrix(data, 2, 2, -2),
		"has 3 elements":   strided.Matrix(data[:3], 2, 2, 2),
		"has 16 elements":  strided.Matrix(data, 2, 2, math.MaxInt),
		"op(a) is 2 x 3":   strided.Matrix(data, 2, 3, 3),
		"but has 16 eleme": {Data: data, Shape: []int{1 << 32, 1 << 32}},
	} {
		require.ErrorContains(t, linalg.LocalMatMul(linalg.NoTrans, linalg.NoTrans, 1, a, b, 0, c), text)
	}
}

// randomBlock is packed, or has gaps and its axes in any order.
func randomBlock[T ga.Number](rng *rand.Rand, shape []int) strided.Block[T] {
	b := strided.Block[T]{Shape: shape}
	n := b.Len()
	if rng.IntN(2) == 0 {
		b.Strides, n = make([]int, len(shape)), 1
		for _, axis := range rng.Perm(len(shape)) {
			b.Strides[axis] = n + rng.IntN(5)/4
			n = b.Strides[axis] * shape[axis]
		}
	}
	b.Data = gatest.Values[T](rng, n)
	return b
}

func checkPermute[T ga.Number](t *testing.T) {
	rng := gatest.Rand(2)
	for round := range 120 {
		shape := gatest.Shape(rng, 1+round%9, 1500)
		switch round % 20 {
		case 0:
			shape = []int{70, 2, 140}
		case 1:
			shape = []int{}
		case 2:
			shape[0] = 0
		}
		axes, permuted := rng.Perm(len(shape)), make([]int, len(shape))
		for i, axis := range axes {
			permuted[i] = shape[axis]
		}
		src, dst := randomBlock[T](rng, shape), randomBlock[T](rng, permuted)
		factors := append(gatest.Values[T](rng, 1), 0, 1)
		alpha, beta := factors[2*rng.IntN(2)], factors[rng.IntN(3)]
		want, to := slices.Clone(dst.Data), make([]int, len(shape))
		for _, from := range gatest.Indices(gatest.Whole(shape)) {
			for i, axis := range axes {
				to[i] = from[axis]
			}
			want[dst.Index(to...)] = alpha*src.Data[src.Index(from...)] + beta*want[dst.Index(to...)]
		}
		require.NoError(t, linalg.Permute(alpha, src, axes, beta, dst))
		require.True(t, slices.Equal(want, dst.Data), "shape %v, axes %v, strides %v to %v", shape, axes, src.Strides, dst.Strides)
	}
}

func TestPermute(t *testing.T) {
	t.Run("int32", checkPermute[int32])
	t.Run("float64", checkPermute[float64])
	t.Run("complex128", checkPermute[complex128])
}

func TestPermuteRepeatsAndOverwrites(t *testing.T) {
	src := block{Data: []float64{1, 2}, Shape: []int{2, 2}, Strides: []int{0, 1}}
	dst := block{Data: slices.Repeat([]float64{math.NaN()}, 4), Shape: []int{2, 2}}
	require.NoError(t, linalg.Permute(2, src, []int{1, 0}, 0, dst))
	require.Equal(t, []float64{2, 2, 4, 4}, dst.Data)
}

func TestPermuteRefuses(t *testing.T) {
	data := make([]float64, 12)
	src, dst := block{Data: data, Shape: []int{2, 3}}, block{Data: data[6:], Shape: []int{3, 2}}
	for _, axes := range [][]int{nil, {0}, {1, 1}, {2, 0}, {-1, 0}, {1, 0, 2}, {0, 1}} {
		require.ErrorIs(t, linalg.Permute(1, src, axes, 0, dst), comm.ErrArgument, "%v", axes)
	}
	for text, dst := range map[string]block{
		"overlap":           {Data: data[5:], Shape: dst.Shape},
		"dst: out of range": {Data: data[7:], Shape: dst.Shape},
		"interleave":        {Data: dst.Data, Shape: dst.Shape, Strides: []int{1, 1}},
	} {
		require.ErrorContains(t, linalg.Permute(1, src, []int{1, 0}, 0, dst), text)
	}
}

func BenchmarkPermute(b *testing.B) {
	const side = 24
	shape := []int{side, side, side, side}
	src := block{Data: slices.Repeat([]float64{1}, side*side*side*side), Shape: shape}
	dst := block{Data: slices.Clone(src.Data), Shape: shape}
	for _, axes := range [][]int{{0, 2, 1, 3}, {2, 3, 0, 1}, {3, 2, 1, 0}} {
		for _, factors := range [][2]float64{{1, 0}, {2, 0}, {2, 1}} {
			b.Run(fmt.Sprint(axes, factors), func(b *testing.B) {
				b.SetBytes(int64(8 * len(src.Data)))
				for b.Loop() {
					if err := linalg.Permute(factors[0], src, axes, factors[1], dst); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
