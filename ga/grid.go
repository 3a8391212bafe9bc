package ga

import "math"

// chooseGrid returns into how many parts to cut each axis: as many blocks in all as there are
// ranks, or as near as it can, none shorter than its chunk, and with the least surface between
// them. Among equals it cuts earlier axes, which keeps rows whole.
func chooseGrid(shape, chunk []int, ranks int) (grid [MaxDims]int) {
	s := gridSearch{shape: shape}
	possible := 1
	for axis, length := range shape {
		s.most[axis] = max(length, 1)
		if chunk != nil && chunk[axis] > 1 {
			s.most[axis] = max(length/chunk[axis], 1)
		}
		possible = min(possible*min(s.most[axis], ranks), ranks)
	}
	if possible > 16 && len(shape) > 2 {
		s.known = map[[2]int]cut{}
	}
	blocks := possible
	for math.IsInf(s.best(0, blocks).surface, 1) {
		blocks--
	}
	for axis := range shape {
		grid[axis] = s.best(axis, blocks).parts
		blocks /= grid[axis]
	}
	return grid
}

type gridSearch struct {
	shape []int
	most  [MaxDims]int   // parts that each axis allows
	known map[[2]int]cut // results of best, where there are enough to be worth keeping
}

// cut is a number of parts for one axis, and the surface that it and the later axes then have, as
// a fraction of the array's volume.
type cut struct {
	parts   int
	surface float64
}

// best returns the best cut of an axis, given that it and the later ones must make so many blocks.
func (s *gridSearch) best(axis, blocks int) cut {
	if axis == len(s.shape)-1 {
		return cut{blocks, s.surface(axis, blocks)}
	}
	if best, ok := s.known[[2]int{axis, blocks}]; ok {
		return best
	}
	best := cut{surface: math.Inf(1)}
	for parts := min(blocks, s.most[axis]); parts >= 1; parts-- {
		if blocks%parts != 0 {
			continue
		}
		const rounding = 1 - 1e-12
		if surface := s.surface(axis, parts) + s.best(axis+1, blocks/parts).surface; surface < best.surface*rounding {
			best = cut{parts, surface}
		}
	}
	if s.known != nil {
		s.known[[2]int{axis, blocks}] = best
	}
	return best
}

func (s *gridSearch) surface(axis, parts int) float64 {
	if parts > s.most[axis] {
		return math.Inf(1)
	}
	return float64(parts-1) / float64(max(s.shape[axis], 1))
}
