// Command survey times what the yardstick does not: other element types, shapes, layouts and
// methods, other goroutines, messages and collectives. Where a plain loop can do the same work on
// local memory, a case named Bare follows.
//
//	pgas run -n 2 ./benchmarks/survey [NAME-PREFIX ...]
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
)

func main() { comm.Main(run) }

func run(c *comm.Comm) error {
	if c.Size() < 2 {
		return errors.New("the survey needs two ranks or more: pgas run -n 2 ./benchmarks/survey")
	}
	rt, err := armci.New(c)
	if err != nil {
		return err
	}
	scope, square := ga.NewScope(rt), []int{1000, 1000}
	cases := slices.Concat(
		boxes[int32](scope, "int32/37x37", square, 37),
		boxes[complex64](scope, "complex64/37x37", square, 37),
		boxes[complex128](scope, "complex128/37x37", square, 37),
		boxes[float64](scope, "3D/2", []int{100, 100, 100}, 2),
		boxes[float64](scope, "3D/11", []int{100, 100, 100}, 11),
		boxes[float64](scope, "4D/7", []int{30, 30, 30, 30}, 7),
		boxes[float64](scope, "7D/3", slices.Repeat([]int{7}, 7), 3),
		boxes[float64](scope, "Cyclic16/100x100", square, 100, ga.BlockCyclic(16, 16)),
		goroutines(ga.Temp[float64](scope, square)),
		communication(c),
	)
	if err := scope.Err(); err != nil {
		return err
	}
	return timing.Run(rt, os.Args[1:], cases...)
}

// boxes times transfers of a cube around the middle of an array, which spans its owners.
func boxes[T ga.Number](scope *ga.Scope, name string, shape []int, edge int, options ...ga.Option) []timing.Case {
	a := ga.Temp[T](scope, shape, options...)
	var box ga.Box
	for _, length := range shape {
		box.Lo, box.Hi = append(box.Lo, (length-edge)/2), append(box.Hi, (length-edge)/2+edge)
	}
	buf, rows, whole := make([]T, box.Len()), []int{0}, make([]T, a.Bounds().Len())
	for axis, length := range shape[:len(shape)-1] {
		var starts []int
		for _, start := range rows {
			for i := box.Lo[axis]; i < box.Hi[axis]; i++ {
				starts = append(starts, start*length+i)
			}
		}
		rows = starts
	}
	var pending armci.Handle
	return []timing.Case{
		{Name: "Get/" + name, Loop: timing.Repeat(func() error { return a.Get(box, buf) })},
		{Name: "NbGet/" + name, Loop: timing.Repeat(func() error { return errors.Join(a.NbGet(&pending, box, buf), pending.Wait()) })},
		{Name: "Acc/" + name, Loop: timing.Repeat(func() error { return errors.Join(a.Acc(box, 2, buf), a.Fence()) })},
		{Name: "Bare/" + name, Loop: timing.Repeat(func() error {
			for i, row := range rows {
				copy(buf[i*edge:][:edge], whole[row*shape[len(shape)-1]+box.Lo[len(shape)-1]:])
			}
			return nil
		})},
	}
}

// goroutines times gets of one element by goroutines that did not make the array.
func goroutines(a *ga.Array[float64]) (cases []timing.Case) {
	for _, count := range []int{1, 16} {
		cases = append(cases, timing.Case{Name: fmt.Sprintf("Goroutines/%d", count), Loop: func(n int) error {
			var all errgroup.Group
			for range count {
				all.Go(func() error {
					box, buf := ga.Box{Lo: []int{999, 0}, Hi: []int{1000, 1}}, make([]float64, 1)
					return timing.Repeat(func() error { return a.Get(box, buf) })((n + count - 1) / count)
				})
			}
			return all.Wait()
		}})
	}
	return cases
}

func communication(c *comm.Comm) []timing.Case {
	cases := []timing.Case{{Name: "Barrier", Together: true, Loop: timing.Repeat(c.Barrier)}}
	for _, n := range []int{1, 1000, 1_000_000} {
		data := make([]float64, n)
		together := func(name string, operation func() error) {
			cases = append(cases, timing.Case{Name: fmt.Sprintf("%s/%d", name, n), Together: true, Loop: timing.Repeat(operation)})
		}
		receive := func(from int) error {
			_, err := comm.Recv(c, data, from, 0)
			return err
		}
		together("Allreduce", func() error { return comm.Allreduce(c, comm.Sum, data) })
		together("AllreduceMax", func() error { return comm.Allreduce(c, comm.Max, data) })
		together("Broadcast", func() error { return comm.Broadcast(c, data, 0) })
		together("PingPong", func() error {
			switch c.Rank() {
			case 0:
				return errors.Join(comm.Send(c, data, 1, 0), receive(1))
			case 1:
				return errors.Join(receive(0), comm.Send(c, data, 0, 0))
			}
			return nil
		})
	}
	return cases
}
