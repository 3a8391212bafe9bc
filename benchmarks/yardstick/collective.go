package main

import (
	"errors"

	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/strided"
)

// holds checks that element i of the array is want(i).
func holds(a *ga.Array[float64], want func(i int) float64) error {
	got, wanted := make([]float64, edge*edge), make([]float64, edge*edge)
	for i := range wanted {
		wanted[i] = want(i)
	}
	return errors.Join(a.Get(a.Bounds(), got), same("array", got, wanted))
}

// number fills a and b with the two patterns of values, and c with zeros.
func (g arrayBench) number() error {
	first, second := movement{}.expected(0)
	if err := g.c.Fill(0); err != nil || g.rt.Rank() != 0 {
		return err
	}
	return errors.Join(g.a.Put(g.a.Bounds(), first), g.b.Put(g.b.Bounds(), second))
}

// taskLoop is the skeleton of a Fock build: ranks draw tiles from a shared counter, get from one
// array, square each element, and accumulate into the transposed tile of another.
func (g arrayBench) taskLoop() timing.Case {
	const tiles = edge / tile
	buf := g.local[:tile*tile]
	return timing.Case{
		Name: "GA/TaskLoop/1024", Together: true, Prepare: g.number,
		Loop: timing.Repeat(func() error {
			for err := g.counter.Fill(0); ; {
				var task int64
				if err == nil {
					task, err = g.counter.ReadInc([]int{0, 0}, 1)
				}
				if err != nil || task >= tiles*tiles {
					return errors.Join(err, g.rt.Barrier())
				}
				i, j := int(task)/tiles*tile, int(task)%tiles*tile
				if err = g.a.Get(ga.Box{Lo: []int{i, j}, Hi: []int{i + tile, j + tile}}, buf); err != nil {
					continue
				}
				for k, x := range buf {
					buf[k] = x * x
				}
				err = g.c.Acc(ga.Box{Lo: []int{j, i}, Hi: []int{j + tile, i + tile}}, scale, buf)
			}
		}),
		Verify: func(times int) error {
			return holds(g.c, func(at int) float64 {
				i, j := at/edge, at%edge
				x := localValue((j/tile*tile+i%tile)*edge + i/tile*tile + j%tile)
				return float64(times) * scale * x * x
			})
		},
	}
}

// intoC is a collective operation that leaves want(i) in element i of c.
func (g arrayBench) intoC(name string, operation func() error, want func(i int) float64) timing.Case {
	return timing.Case{
		Name: name, Together: true, Prepare: g.number, Loop: timing.Repeat(operation),
		Verify: func(int) error { return holds(g.c, want) },
	}
}

func (g arrayBench) add() timing.Case {
	return g.intoC("GA/Add/1024",
		func() error { return ga.Add(g.c, scale, g.a, scale, g.b) },
		func(i int) float64 { return scale*localValue(i) + scale*remoteValue(i) })
}

func (g arrayBench) transpose() timing.Case {
	return g.intoC("GA/Transpose/1024",
		func() error { return ga.Transpose(g.c, g.a) },
		func(i int) float64 { return localValue(i%edge*edge + i/edge) })
}

func (g arrayBench) matMul() timing.Case {
	// An element of the product depends only on where its row and column start in the patterns.
	known := map[[2]float64]float64{}
	return g.intoC("GA/MatMul/1024",
		func() error { return linalg.MatMul(linalg.NoTrans, linalg.NoTrans, 1, g.a, g.b, 0, g.c) },
		func(i int) float64 {
			row, column := i/edge*edge, i%edge
			key := [2]float64{localValue(row), remoteValue(column)}
			sum, ok := known[key]
			for k := 0; k < edge && !ok; k++ {
				sum += localValue(row+k) * remoteValue(k*edge+column)
			}
			known[key] = sum
			return sum
		})
}

func (g arrayBench) dot() timing.Case {
	var got float64
	return timing.Case{
		Name: "GA/Dot/1024", Together: true, Prepare: g.number,
		Loop: timing.Repeat(func() (err error) {
			got, err = ga.Dot(g.a, g.b)
			return err
		}),
		Verify: func(int) error {
			want := 0.0
			for i := range edge * edge {
				want += localValue(i) * remoteValue(i)
			}
			return expect("the product", got, want, nil)
		},
	}
}

func (g arrayBench) updateGhosts(halo *ga.Array[float64]) timing.Case {
	value := func(i, j int) float64 { return localValue((i+edge)%edge*edge + (j+edge)%edge) }
	return timing.Case{
		Name: "GA/UpdateGhosts/1024", Together: true, Loop: timing.Repeat(halo.UpdateGhosts),
		Prepare: func() error { return ga.Generate(halo, func(at []int) float64 { return value(at[0], at[1]) }) },
		Verify: func(int) error {
			return halo.AccessGhosts(func(box ga.Box, data strided.Block[float64]) error {
				var got, want []float64
				for k := range data.Len() {
					i, j := k/data.Shape[1], k%data.Shape[1]
					got, want = append(got, data.Data[data.Index(i, j)]), append(want, value(box.Lo[0]+i-1, box.Lo[1]+j-1))
				}
				return errors.Join(expect("the padded width", data.Shape[1], edge+2, nil), same("padded", got, want))
			})
		},
	}
}
