package main

import (
	"cmp"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/strided"
)

func accessGroups() []group {
	return []group{
		{"Access/Shaped", shapedAccess},
		{"Access/Points/2D", points(square())},
		{"Access/Points/4D", points([]int{30, 30, 30, 30})},
		{"Access/Points/Cyclic", points(square(), ga.BlockCyclic(16, 16))},
		{"Access/Goroutines", goroutines},
		{"Access/Query", queries},
	}
}

// shapedAccess times the other forms of a box's transfer.
func shapedAccess(s *survey) {
	const side = 37
	a, box, pending := array[float64](s, square()), middle(square(), side), new(armci.Handle)
	bare := rowsOf[float64](square(), box)
	buf, block := bare.packed, strided.Matrix(filled(side*64, 1.0), side, side, 64)
	fenced := func(err error) error { return cmp.Or(err, a.Fence()) }
	s.alone("GetBlock", func() error { return a.GetBlock(box, block) }, bare.get)
	s.alone("PutBlock", func() error { return fenced(a.PutBlock(box, block)) }, bare.put)
	s.alone("AccBlock", func() error { return fenced(a.AccBlock(box, 2, block)) }, bare.acc)
	s.alone("NbPut", func() error { return fenced(a.NbPut(nil, box, buf)) }, bare.put)
	s.alone("NbAcc", func() error { return fenced(a.NbAcc(nil, box, 2, buf)) }, bare.acc)
	s.alone("NbGetBlock", func() error { return cmp.Or(a.NbGetBlock(pending, box, block), pending.Wait()) }, bare.get)
	s.alone("NbPutBlock", func() error { return fenced(a.NbPutBlock(nil, box, block)) }, bare.put)
	s.alone("NbAccBlock", func() error { return fenced(a.NbAccBlock(nil, box, 2, block)) }, bare.acc)

	corner := ga.Box{Lo: []int{-side / 2, -side / 2}, Hi: []int{side - side/2, side - side/2}}
	s.alone("GetPeriodic", func() error { return a.GetPeriodic(corner, buf) }, bare.get)
	s.alone("PutPeriodic", func() error { return fenced(a.PutPeriodic(corner, buf)) }, bare.put)
	s.alone("AccPeriodic", func() error { return fenced(a.AccPeriodic(corner, 2, buf)) }, bare.acc)

	wide, steps := middle(square(), 3*side), []int{3, 3}
	var starts []int
	for i := range side * side {
		starts = append(starts, (wide.Lo[0]+i/side*3)*edge+wide.Lo[1]+i%side*3)
	}
	thirds := rowsAt[float64](edge*edge, starts, 1)
	s.alone("GetEvery", func() error { return a.GetEvery(wide, steps, buf) }, thirds.get)
	s.alone("PutEvery", func() error { return fenced(a.PutEvery(wide, steps, buf)) }, thirds.put)
	s.alone("AccEvery", func() error { return fenced(a.AccEvery(wide, steps, 2, buf)) }, thirds.acc)

	column := ga.Box{Lo: []int{0, 7}, Hi: []int{edge, 8}}
	bare = rowsOf[float64](square(), column)
	s.alone("GetColumn", func() error { return a.Get(column, buf) }, bare.get)
	s.alone("AccColumn", func() error { return fenced(a.Acc(column, 2, buf)) }, bare.acc)
}

func points(shape []int, options ...ga.Option) func(*survey) {
	return func(s *survey) {
		a, dims := array[float64](s, shape, options...), len(shape)
		for _, n := range []int{10, 10_000} {
			bare, indices := scattered[float64](a.Bounds().Len(), n, 1), make([]int, n*dims)
			for i, number := range bare.starts {
				for axis := dims - 1; axis >= 0; axis-- {
					indices[i*dims+axis], number = number%shape[axis], number/shape[axis]
				}
			}
			located := func(transfer func()) func() {
				return func() { numberAll(bare.starts, indices, shape); transfer() }
			}
			values := bare.packed
			s.alone(fmt.Sprint("Gather/", n), func() error { return a.Gather(indices, values) }, located(bare.get))
			s.alone(fmt.Sprint("Scatter/", n), func() error { return cmp.Or(a.Scatter(indices, values), a.Fence()) }, located(bare.put))
			s.alone(fmt.Sprint("ScatterAcc/", n), func() error { return cmp.Or(a.ScatterAcc(indices, 2, values), a.Fence()) }, located(bare.acc))
		}
	}
}

// numberAll turns indices into the elements' numbers in row-major order.
func numberAll(numbers, indices, shape []int) {
	for i := range numbers {
		number := 0
		for axis, length := range shape {
			number = number*length + indices[i*len(shape)+axis]
		}
		numbers[i] = number
	}
}

// goroutines times many calls, which are shared among goroutines that did not make the array.
func goroutines(s *survey) {
	const calls, side = 16_000, 8
	a := array[float64](s, square())
	for _, count := range []int{1, 16} {
		boxes, bares := make([]ga.Box, count), make([]*rows[float64], count)
		for i := range count {
			boxes[i] = ga.Box{Lo: []int{edge - side*(i+1), 0}, Hi: []int{edge - side*i, side}}
			bares[i] = rowsOf[float64]([]int{side, edge}, ga.Box{Lo: []int{0, 0}, Hi: []int{side, side}})
		}
		spread := func(call func(i int) error) func() error {
			return func() error {
				var all errgroup.Group
				for i := range count {
					all.Go(func() (err error) {
						for n := 0; n < calls/count && err == nil; n++ {
							err = call(i)
						}
						return err
					})
				}
				return cmp.Or(all.Wait(), a.Fence())
			}
		}
		s.compare(fmt.Sprint("Get/", count), false,
			spread(func(i int) error { return a.Get(boxes[i], bares[i].packed) }), spread(func(i int) error { bares[i].get(); return nil }))
		s.compare(fmt.Sprint("Acc/", count), false,
			spread(func(i int) error { return a.Acc(boxes[i], 2, bares[i].packed) }), spread(func(i int) error { bares[i].acc(); return nil }))
	}
}

func queries(s *survey) {
	a, cyclic := array[int64](s, square()), array[int64](s, square(), ga.BlockCyclic(16, 16))
	box, index, peer := middle(square(), 37), []int{edge - 1, 3}, s.rt.Size()-1
	s.alone("ReadInc", func() error { return failure(a.ReadInc(index, 1)) }, nothing)
	s.alone("Owner", func() error { return failure(a.Owner(index)) }, nothing)
	s.alone("Access", func() error { return a.Access(func(ga.Box, strided.Block[int64]) error { return nil }) }, nil)
	s.alone("Locate", func() error { return failure(a.Locate(box)) }, nil)
	s.alone("Distribution", func() error { return failure(a.Distribution(peer)) }, nil)
	s.alone("Distribution/Cyclic", func() error { return failure(cyclic.Distribution(peer)) }, nil)
	s.alone("Blocks/Cyclic", func() error { return failure(cyclic.Blocks(peer)) }, nil)
	s.alone("Patch", func() error { return a.Patch(box).Err() }, nil)
	s.collective("NewDestroy", func() error { return destroyed(ga.New[float64](s.rt, []int{10, 10})) }, nil)
	s.collective("NewDestroy/Large", func() error { return destroyed(a.Duplicate()) }, nil)
	counter, err := ga.NewCounter(s.rt)
	if s.Keep(err) {
		s.alone("Counter", func() error { return failure(counter.Next()) }, nothing)
		s.Keep(counter.Destroy())
	}
}

// destroyed destroys what a call has made.
func destroyed[T interface{ Destroy() error }](made T, err error) error {
	if err != nil {
		return err
	}
	return made.Destroy()
}
