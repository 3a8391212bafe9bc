package main

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
)

const edge = 1000

func square() []int { return []int{edge, edge} }

func boxGroups() []group {
	cube, five := []int{100, 100, 100}, slices.Repeat([]int{15}, 5)
	return []group{
		{"Box/int32/37", boxes[int32](square(), 37)},
		{"Box/int64/37", boxes[int64](square(), 37)},
		{"Box/float32/37", boxes[float32](square(), 37)},
		{"Box/complex64/37", boxes[complex64](square(), 37)},
		{"Box/complex128/37", boxes[complex128](square(), 37)},
		{"Box/1D/3", boxes[float64]([]int{edge * edge}, 3)},
		{"Box/1D/1001", boxes[float64]([]int{edge * edge}, 1001)},
		{"Box/2D/1", boxes[float64](square(), 1)},
		{"Box/2D/3", boxes[float64](square(), 3)},
		{"Box/2D/37", boxes[float64](square(), 37)},
		{"Box/2D/701", boxes[float64](square(), 701)},
		{"Box/3D/2", boxes[float64](cube, 2)},
		{"Box/3D/4", boxes[float64](cube, 4)},
		{"Box/3D/11", boxes[float64](cube, 11)},
		{"Box/3D/LastAxisCut/11", boxes[float64](cube, 11, ga.Chunk(100, 100, 1))},
		{"Box/4D/7", boxes[float64](slices.Repeat([]int{30}, 4), 7)},
		{"Box/5D/5", boxes[float64](five, 5)},
		{"Box/6D/3", boxes[float64](slices.Repeat([]int{10}, 6), 3)},
		{"Box/7D/2", boxes[float64](slices.Repeat([]int{7}, 7), 2)},
		{"Box/7D/3", boxes[float64](slices.Repeat([]int{7}, 7), 3)},
		{"Box/Cyclic4/100", boxes[float64](square(), 100, ga.BlockCyclic(4, 4))},
		{"Box/Cyclic16/100", boxes[float64](square(), 100, ga.BlockCyclic(16, 16))},
		{"Box/Cyclic64/500", boxes[float64](square(), 500, ga.BlockCyclic(64, 64))},
		{"Box/Tiled32/100", boxes[float64](square(), 100, ga.Tiled(32, 32))},
		{"Box/ScaLAPACK32/100", func(s *survey) {
			boxes[float64](square(), 100, ga.BlockCyclic(32, 32), ga.Grid(1, s.rt.Size()))(s)
		}},
		{"Box/Irregular/100", boxes[float64](square(), 100, ga.Irregular([]int{0, 470, 533}, []int{0, 499}))},
		{"Box/Ghosts/37", boxes[float64](square(), 37, ga.Ghosts(2, 2))},
		{"Box/Mirrored/37", boxes[float64](square(), 37, ga.Mirrored())},
	}
}

// middle returns a cube around the middle of a shape, where the blocks of the ranks meet.
func middle(shape []int, side int) (box ga.Box) {
	for _, length := range shape {
		box.Lo, box.Hi = append(box.Lo, (length-side)/2), append(box.Hi, (length-side)/2+side)
	}
	return box
}

// boxes times the transfers of a cube that spans its owners. Writes are fenced.
func boxes[T ga.Number](shape []int, side int, options ...ga.Option) func(*survey) {
	return func(s *survey) {
		a, box := array[T](s, shape, options...), middle(shape, side)
		bare := rowsOf[T](shape, box)
		buf, pending := bare.packed, new(armci.Handle)
		s.alone("Get", func() error { return a.Get(box, buf) }, bare.get)
		s.alone("Put", func() error { return cmp.Or(a.Put(box, buf), a.Fence()) }, bare.put)
		s.alone("Acc", func() error { return cmp.Or(a.Acc(box, 2, buf), a.Fence()) }, bare.acc)
		s.alone("NbGet", func() error { return cmp.Or(a.NbGet(pending, box, buf), pending.Wait()) }, bare.get)
	}
}
