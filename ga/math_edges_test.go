package ga_test

import (
	"slices"
	"testing"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func TestAVectorMatchesALineAlongAnyAxis(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		vector := ga.Temp[int32](scope, []int{4}, ga.BlockCyclic(1))
		scope.Keep(ga.Enumerate(vector, 1, 1))
		for _, shape := range [][]int{{4, 1}, {1, 4}, {4, 1, 1}, {1, 4, 1}, {1, 1, 4}, {1, 4, 1, 1}} {
			line := ga.Temp[int32](scope, shape)
			r.NoError(ga.Add(line, 1, vector, 2, vector))
			r.Equal([]int32{3, 6, 9, 12}, gatest.Contents(r, line), shape)
		}
		r.NoError(scope.Close())
	})
}

func TestApplyToManyArrays(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		row, vector := ga.Temp[complex128](scope, []int{1, 4}), ga.Temp[complex128](scope, []int{4}, ga.BlockCyclic(1))
		scope.Keep(vector.Fill(1))
		scope.Keep(ga.Apply(row, func(out []complex128, in [][]complex128) error {
			for _, terms := range in {
				for i, term := range terms {
					out[i] += term
				}
			}
			return nil
		}, slices.Repeat([]*ga.Array[complex128]{vector}, 300)...))
		r.Equal([]complex128{300, 300, 300, 300}, gatest.Contents(r, row))
		r.NoError(scope.Close())
	})
}

func TestDotReadsTheFirstMirrorOfEitherArray(t *testing.T) {
	jobtest.Run(t, 4, func(r *jobtest.Rank) {
		scope := ga.NewScope(r.Runtime())
		spread, mirrored := ga.Temp[complex64](scope, []int{4}), ga.Temp[complex64](scope, []int{4}, ga.Mirrored())
		scope.Keep(spread.Fill(1i))
		scope.Keep(mirrored.Scatter([]int{r.Rank()}, []complex64{complex(float32(1+r.Rank()), 0)}))
		forward, err := ga.DotConj(spread, mirrored)
		r.NoError(err)
		backward, err := ga.DotConj(mirrored, spread)
		r.NoError(err)
		r.Equal([]complex64{-3i, 3i}, []complex64{forward, backward})
		r.NoError(scope.Close())
	}, jobtest.Mixed.Options()...)
}

func TestTransposeFromASmallerGroup(t *testing.T) {
	jobtest.Each(t, 5, func(r *jobtest.Rank) {
		world, colour := r.Runtime(), r.Rank()%2
		group, err := world.Split(colour, r.Rank())
		r.NoError(err)
		whole, want := gatest.New[int64](r, world, gatest.Rand(1), []int{5, 7})
		for _, index := range gatest.Indices(gatest.Whole([]int{5, 6})) {
			*want.At(index...) = int64(index[1]%3*5 + index[0] + 100*(index[1]/3))
		}
		r.NoError(world.Barrier())
		src, err := ga.New[int64](group, []int{3, 5}, []ga.Option{ga.BlockCyclic(2, 2), ga.Mirrored()}[colour])
		r.NoError(err)
		r.NoError(ga.Enumerate(src, int64(100*colour), 1))
		r.ErrorContains(ga.Transpose(whole, src), "no matrix that can hold the transpose")
		r.NoError(ga.Transpose(whole.Patch(ga.Box{Lo: []int{0, 3 * colour}, Hi: []int{5, 3*colour + 3}}), src))
		r.NoError(world.Barrier())
		want.Check(r, whole, "both groups' transposes")
	})
}
