// Package gatest gives tests of distributed arrays random shapes, layouts and values, and a serial
// model to compare with. Ranks that draw from generators with the same seed make the same choices.
package gatest

import (
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/ga"
)

// Rand returns a generator for a seed.
func Rand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

// Shape returns dims positive lengths whose product is at most most.
func Shape(rng *rand.Rand, dims, most int) []int {
	shape, n := slices.Repeat([]int{1}, dims), 1
	for range 1 + rng.IntN(max(most/(dims*dims), 8*dims)) {
		axis := rng.IntN(dims)
		if grown := n / shape[axis] * (shape[axis] + 1); grown <= most {
			shape[axis], n = shape[axis]+1, grown
		}
	}
	return shape
}

// Box returns a box within a shape, which is empty only if the shape is.
func Box(rng *rand.Rand, shape []int) ga.Box {
	box := ga.Box{Lo: make([]int, len(shape)), Hi: slices.Clone(shape)}
	for axis, length := range shape {
		if length > 0 && rng.IntN(3) > 0 {
			i, j := rng.IntN(length), rng.IntN(length)
			box.Lo[axis], box.Hi[axis] = min(i, j), max(i, j)+1
		}
	}
	return box
}

// Index returns an index within a shape that is not empty.
func Index(rng *rand.Rand, shape []int) []int {
	return perAxis(shape, func(length int) int { return rng.IntN(length) })
}

// Values returns n small whole numbers, with imaginary parts if T has them. Their sums and products
// are exact in every type.
func Values[T ga.Number](rng *rand.Rand, n int) []T {
	var unit T
	switch i := any(&unit).(type) {
	case *complex64:
		*i = 1i
	case *complex128:
		*i = 1i
	}
	digits := []T{-4, -3, -2, -1, 0, 1, 2, 3, 4, 5}
	values := make([]T, n)
	for i := range values {
		values[i] = digits[rng.IntN(len(digits))] + unit*digits[rng.IntN(len(digits))]
	}
	return values
}

// Layout returns the options of a random layout, of any kind but mirrored, for a group of so many
// ranks. Some have ghosts.
func Layout(rng *rand.Rand, shape []int, ranks int) []ga.Option {
	options := BareLayout(rng, shape, ranks)
	if rng.IntN(4) == 0 {
		widths := make([]int, len(shape))
		widths[rng.IntN(len(shape))], widths[rng.IntN(len(shape))] = 2, 1
		options = append(options, ga.Ghosts(widths...))
	}
	return options
}

// BareLayout is [Layout] without ghosts.
func BareLayout(rng *rand.Rand, shape []int, ranks int) (options []ga.Option) {
	if rng.IntN(4) == 0 {
		holders := rng.Perm(ranks)[:1+rng.IntN(ranks)]
		options, ranks = append(options, ga.Restrict(holders...)), len(holders)
	}
	cut := Cut(rng, shape)
	switch rng.IntN(8) {
	case 0:
		return options
	case 1:
		return append(options, ga.Chunk(lengths(rng, shape)...))
	case 2:
		return append(options, grid(rng, len(shape), ranks))
	case 3, 4:
		return append(options, cut)
	}
	return append(options, cut, grid(rng, len(shape), ranks))
}

// Cut returns a random way to cut a shape that suits any number of ranks, as a mirrored array needs.
func Cut(rng *rand.Rand, shape []int) ga.Option {
	switch rng.IntN(3) {
	case 0:
		return ga.BlockCyclic(lengths(rng, shape)...)
	case 1:
		return ga.Tiled(lengths(rng, shape)...)
	}
	return ga.Irregular(perAxis(shape, func(length int) []int {
		starts := make([]int, 1+rng.IntN(3))
		for n := 1; n < len(starts); n++ {
			starts[n] = rng.IntN(length + 1)
		}
		slices.Sort(starts)
		return starts
	})...)
}

// lengths returns block lengths that cut each axis into at most about eight.
func lengths(rng *rand.Rand, shape []int) []int {
	return perAxis(shape, func(length int) int { return 1 + length/8 + rng.IntN(length/2+2) })
}

func grid(rng *rand.Rand, dims, ranks int) ga.Option {
	counts := slices.Repeat([]int{1}, dims)
	for factor := 2; ranks > 1; factor++ {
		for ; ranks%factor == 0; ranks /= factor {
			counts[rng.IntN(dims)] *= factor
		}
	}
	return ga.Grid(counts...)
}

func perAxis[E any](shape []int, choose func(length int) E) []E {
	choices := make([]E, len(shape))
	for axis, length := range shape {
		choices[axis] = choose(length)
	}
	return choices
}
