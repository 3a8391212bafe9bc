package main

import (
	"errors"
	"fmt"

	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/ga"
)

const (
	points     = 10000
	manyArrays = 1000
	tile       = 32
)

// arrayBench works on square arrays that are split by rows, so that rank 1 owns the lower half.
type arrayBench struct {
	*bench
	a, b, c *ga.Array[float64]
	counter *ga.Array[int64]
	side    remoteSide // all of c
}

func (b *bench) arrayCases() ([]timing.Case, error) {
	scope, shape, byRows := ga.NewScope(b.rt), []int{edge, edge}, ga.Chunk(1, edge)
	g := arrayBench{
		bench: b,
		a:     ga.Temp[float64](scope, shape, byRows), b: ga.Temp[float64](scope, shape, byRows), c: ga.Temp[float64](scope, shape, byRows),
		counter: ga.Temp[int64](scope, []int{2, 2}, ga.Chunk(1, 2)),
	}
	g.side = remoteSide{
		write: func(all []float64) error { return g.c.Put(g.c.Bounds(), all) },
		read:  func(all []float64) error { return g.c.Get(g.c.Bounds(), all) },
	}
	var cases []timing.Case
	for _, n := range []int{1, 32, 512} {
		cases = append(cases, g.patch(put, n), g.patch(get, n), g.patch(acc, n))
	}
	cases = append(cases, g.pointCases()...)
	cases = append(cases,
		g.readInc(),
		timing.Case{Name: "GA/Sync", Together: true, Loop: timing.Repeat(b.rt.Barrier)},
		timing.Case{Name: "GA/CreateDestroy/1000", Together: true, Loop: timing.Repeat(b.createDestroy)},
	)
	halo := ga.Temp[float64](scope, shape, byRows, ga.Ghosts(1, 1), ga.Periodic(true, true))
	return append(cases, g.dot(), g.add(), g.transpose(), g.updateGhosts(halo), g.matMul(), g.taskLoop()), scope.Err()
}

func (g arrayBench) patch(v verb, n int) timing.Case {
	rt, c, local := g.rt, g.c, g.local
	box := ga.Box{Lo: []int{edge / 2, 0}, Hi: []int{edge/2 + n, n}}
	loop := map[verb]timing.Loop{
		put: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				if err = c.Put(box, local); err == nil {
					err = rt.Fence(1)
				}
			}
			return err
		},
		get: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				err = c.Get(box, local)
			}
			return err
		},
		acc: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				if err = c.Acc(box, scale, local); err == nil {
					err = rt.Fence(1)
				}
			}
			return err
		},
	}[v]
	there := func(k int) int { return (edge/2+k/n)*edge + k%n }
	return g.moving(fmt.Sprintf("GA/%s/%dx%d", v, n, n), g.side, movement{verb: v, n: n * n, here: identity, there: there}, loop)
}

func (g arrayBench) pointCases() []timing.Case {
	there := func(k int) int { return k * 7919 % (edge * edge) }
	var indices []int
	for k := range points {
		indices = append(indices, there(k)/edge, there(k)%edge)
	}
	values := g.local[:points]
	return []timing.Case{
		g.moving("GA/Gather/10000", g.side, movement{verb: get, n: points, here: identity, there: there},
			timing.Repeat(func() error { return g.c.Gather(indices, values) })),
		g.moving("GA/ScatterAcc/10000", g.side, movement{verb: acc, n: points, here: identity, there: there},
			timing.Repeat(func() error { return errors.Join(g.c.ScatterAcc(indices, scale, values), g.rt.AllFence()) })),
	}
}

func (g arrayBench) readInc() timing.Case {
	counter, last := g.counter, []int{1, 1}
	return timing.Case{
		Name: "GA/ReadInc",
		Loop: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				_, err = counter.ReadInc(last, 1)
			}
			return err
		},
		Verify: func(times int) error {
			got, err := counter.ReadInc(last, 0)
			return expect("the counter", got, int64(times), err)
		},
	}
}

func (b *bench) createDestroy() (err error) {
	var arrays [manyArrays]*ga.Array[float64]
	for i := 0; i < len(arrays) && err == nil; i++ {
		if arrays[i], err = ga.New[float64](b.rt, []int{10, 10}, ga.Name("m")); err == nil {
			err = arrays[i].Fill(0)
		}
	}
	for i := 0; i < len(arrays) && err == nil; i++ {
		err = arrays[i].Destroy()
	}
	return err
}
