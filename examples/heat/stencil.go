package main

import (
	"cmp"
	"math"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/strided"
)

// diffusivity is in cells squared per step. The scheme is stable up to 1/4.
const diffusivity = 0.2

// advance takes one step. The cells that need no ghosts are done while the ghosts travel.
func advance(next, u *ga.Array[float64]) error {
	if err := u.StartGhosts(); err != nil {
		return err
	}
	return cmp.Or(
		withBlocks(next, u, func(b blocks) { b.relax(2, b.rows-1, 2, b.columns-1) }),
		u.FinishGhosts(),
		withBlocks(next, u, func(b blocks) {
			b.relax(1, 1, 1, b.columns)
			b.relax(b.rows, b.rows, 1, b.columns)
			b.relax(1, b.rows, 1, 1)
			b.relax(1, b.rows, b.columns, b.columns)
		}),
	)
}

// blocks is a rank's cells at two steps. Its own are numbered from 1, with ghosts all around.
type blocks struct {
	to, from              []float64
	rows, columns, stride int
}

// withBlocks lends the caller's block of two arrays with one layout.
func withBlocks(next, u *ga.Array[float64], use func(blocks)) error {
	return u.AccessGhosts(func(_ ga.Box, from strided.Block[float64]) error {
		return next.AccessGhosts(func(_ ga.Box, to strided.Block[float64]) error {
			use(blocks{to.Data, from.Data, from.Shape[0] - 2, from.Shape[1] - 2, from.Strides[0]})
			return nil
		})
	})
}

// relax applies the five-point stencil to a rectangle, its last row and column included.
func (b blocks) relax(top, bottom, left, right int) {
	for i := top; i <= bottom; i++ {
		for at := i*b.stride + left; at <= i*b.stride+right; at++ {
			around := b.from[at-b.stride] + b.from[at+b.stride] + b.from[at-1] + b.from[at+1]
			b.to[at] = b.from[at] + diffusivity*(around-4*b.from[at])
		}
	}
}

// exact returns the temperature of each cell after some steps. A Gaussian spot keeps its heat, and
// its variance grows by twice the diffusivity each step.
func exact(size, steps int) func(index []int) float64 {
	spots := []struct{ y, x, width, peak float64 }{
		{0.3, 0.3, 0.06, 1}, {0.62, 0.55, 0.09, 0.7}, {0.25, 0.95, 0.05, 1}, {0.85, 0.15, 0.05, 0.8},
	}
	n := float64(size)
	return func(index []int) (sum float64) {
		for _, s := range spots {
			variance := s.width*s.width + 2*diffusivity*float64(steps)/(n*n)
			sum += s.peak * s.width * s.width / variance *
				wrappedGaussian(float64(index[0])/n-s.y, variance) * wrappedGaussian(float64(index[1])/n-s.x, variance)
		}
		return sum
	}
}

// wrappedGaussian sums a spot's images along an axis of length 1.
func wrappedGaussian(distance, variance float64) (sum float64) {
	reach := math.Ceil(1 + 6*math.Sqrt(variance))
	for image := -reach; image <= reach; image++ {
		sum += math.Exp(-(distance + image) * (distance + image) / (2 * variance))
	}
	return sum
}
