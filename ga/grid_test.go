package ga

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// measureGrid returns how many blocks a grid makes, and the elements on the faces between them.
func measureGrid(shape, grid []int) (blocks, surface int) {
	for axis, length := range shape {
		surface += (grid[axis] - 1) * boundedProduct(shape) / length
	}
	return boundedProduct(grid), surface
}

func TestTheDefaultGridMinimisesSurface(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(1, 40), 1, 4).Draw(t, "shape")
		chunk := rapid.SliceOfN(rapid.IntRange(0, 6), len(shape), len(shape)).Draw(t, "chunk")
		ranks := rapid.IntRange(1, 64).Draw(t, "ranks")

		most, least := 0, math.MaxInt
		var try func(grid []int)
		try = func(grid []int) {
			axis := len(grid)
			if axis == len(shape) {
				if blocks, surface := measureGrid(shape, grid); blocks > most || blocks == most && surface < least {
					most, least = blocks, surface
				}
				return
			}
			for parts := 1; parts == 1 || parts*max(chunk[axis], 1) <= shape[axis] && parts*boundedProduct(grid) <= ranks; parts++ {
				try(append(grid, parts))
			}
		}
		try(nil)

		grid := chooseGrid(shape, chunk, ranks)
		blocks, surface := measureGrid(shape, grid[:len(shape)])
		require.Equal(t, []int{most, least}, []int{blocks, surface})
	})
}
