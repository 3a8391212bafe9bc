package datatype_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/plan"
)

func TestTypesMatchTheirTypeMaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range rapid.SliceOfN(samples(1), 10, 10).Draw(t, "types") {
			require.NoError(t, s.Err(), s.text)
			require.Equal(t, len(s.model.bytes), s.Size(), s.text)
			lower, extent := s.Extent()
			require.Equal(t, s.model.extent(), extent, s.text)
			if !s.model.blank() {
				require.Equal(t, s.model.lower, lower, s.text)
			}
			var want, got [2]int
			if got[0], got[1] = s.Bounds(); s.Size() > 0 {
				want = [2]int{slices.Min(s.model.bytes), slices.Max(s.model.bytes) + 1}
			}
			require.Equal(t, want, got, s.text)

			var order []int
			walk := (*plan.Plan)(&s.Type).Walk(0)
			for _, run := range walk.AppendRuns(nil, math.MaxInt, math.MaxInt) {
				for i := range run.Bytes {
					order = append(order, run.Offset+i)
				}
			}
			require.True(t, slices.Equal(s.model.bytes, order), s.text)
		}
	})
}

func TestResizedBoundsAreSticky(t *testing.T) {
	element := datatype.Of[int32]()
	resized := datatype.Resized(element, -3, 9)
	beside := func(of datatype.Type) datatype.Type {
		return datatype.Struct(datatype.Field{Count: 1, Type: of}, datatype.Field{Offset: 100, Count: 1, Type: element})
	}
	for i, k := range []struct {
		datatype.Type
		lower, extent int
	}{
		{beside(element), 0, 104},
		{beside(resized), -3, 9},
		{beside(datatype.Contiguous(2, resized)), -3, 18},
		{beside(datatype.Contiguous(0, resized)), 100, 4},
		{beside(datatype.Indexed([]int{1}, []int{2}, beside(resized))), 15, 9},
		{beside(datatype.Subarray([]int{5}, []int{1}, []int{2}, element)), 0, 20},
		{beside(datatype.Resized(datatype.Struct(), 7, 0)), 7, 0},
	} {
		lower, extent := k.Extent()
		require.Equal(t, []int{k.lower, k.extent}, []int{lower, extent}, "type %d", i)
	}
}

func TestPackingInPiecesOfAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, span := repeated(samples(1).Draw(t, "type"), 3)
		if span > 0 {
			_, err := datatype.NewPacker(s.Type, make([]byte, span-1))
			require.ErrorIs(t, err, comm.ErrRange)
		}
		pieces := rapid.SliceOfN(rapid.IntRange(1, 70), 1, 5).Draw(t, "pieces")
		inPieces := func(data, packed []byte, step func(*datatype.Packer, []byte) int) {
			p, err := datatype.NewPacker(s.Type, data)
			require.NoError(t, err)
			for i := 0; len(packed) > 0; i++ {
				require.Equal(t, len(packed), p.Left())
				packed = packed[step(p, packed[:min(len(packed), pieces[i%len(pieces)])]):]
			}
			require.Zero(t, step(p, make([]byte, 1)))
		}

		data, packed := noise(0, span), make([]byte, s.Size())
		inPieces(data, packed, (*datatype.Packer).Pack)
		require.Equal(t, s.model.pack(data), packed)

		packed, want := noise(99, s.Size()), slices.Clone(data)
		for i, at := range s.model.bytes {
			want[at] = packed[i]
		}
		inPieces(data, packed, (*datatype.Packer).Unpack)
		require.Equal(t, want, data)
	})
}

func TestNonsenseIsRememberedThroughNesting(t *testing.T) {
	of := datatype.Of[float64]()
	huge := datatype.Contiguous(1<<56, of)
	require.NoError(t, huge.Err())
	for i, bad := range []datatype.Type{
		datatype.Contiguous(-1, of),
		datatype.Contiguous(math.MaxInt, of),
		datatype.Contiguous(1<<61, of), // the size wraps to 0
		datatype.Contiguous(256, huge),
		datatype.Vector(2, -1, 1, of),
		datatype.Vector(2, 1, math.MinInt, of),
		datatype.Vector(2, 1, 1<<61, of),
		datatype.Vector(1<<32, 1<<32, 0, of),
		datatype.ByteVector(3, 1, math.MaxInt, of),
		datatype.Indexed([]int{1, 2}, []int{0}, of),
		datatype.Indexed([]int{-1}, []int{0}, of),
		datatype.Indexed([]int{1}, []int{1 << 61}, of),
		datatype.Indexed([]int{1}, make([]int, 32), huge),
		datatype.Indexed([]int{1}, []int{0, 1}, datatype.Vector(1<<40, 1, 2, of)),
		datatype.ByteIndexed([]int{1}, []int{math.MinInt}, of),
		datatype.Subarray([]int{4}, []int{3}, []int{5}, of),
		datatype.Subarray([]int{4}, []int{2}, []int{1}, of),
		datatype.Subarray([]int{4, 4}, []int{0}, []int{1}, of),
		datatype.Subarray([]int{1 << 32, 1 << 32}, []int{0, 0}, []int{1, 1}, of),
		datatype.Struct(datatype.Field{Offset: math.MaxInt, Count: 1, Type: of}),
		datatype.Resized(of, 0, math.MaxInt),
	} {
		for j, outer := range []datatype.Type{
			bad, datatype.Contiguous(0, bad), datatype.Vector(2, 2, 2, bad), datatype.Indexed(nil, nil, bad), datatype.Resized(bad, 0, 8),
			datatype.Subarray([]int{2}, []int{0}, []int{1}, bad), datatype.Struct(datatype.Field{Type: bad}),
		} {
			require.ErrorIs(t, outer.Err(), comm.ErrArgument, "type %d, nesting %d", i, j)
		}
		_, err := datatype.NewPacker(bad, []float64{1})
		require.ErrorIs(t, err, comm.ErrArgument)
	}
}

func TestPackerRefusesOtherElements(t *testing.T) {
	_, err := datatype.NewPacker(datatype.Of[int64](), []float64{1})
	require.ErrorIs(t, err, comm.ErrType)
}
