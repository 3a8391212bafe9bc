// Command md follows a cube of Lennard-Jones atoms by the velocity Verlet method. The ranks draw
// pairs of blocks of atoms from a counter, get their positions, and accumulate their forces.
//
//	pgas run -n 4 ./examples/md -side 10 -steps 200
//
// It checks that energy is conserved, and that the last forces are those of a serial sum.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"math"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/program"
	"github.com/go-pgas/pgas/internal/progress"
)

type config struct {
	side, block, steps int
	dt                 float64
}

func main() {
	var cfg config
	flag.IntVar(&cfg.side, "side", 8, "atoms along each edge of the cube")
	flag.IntVar(&cfg.block, "block", 64, "atoms in a block")
	flag.IntVar(&cfg.steps, "steps", 100, "number of time steps")
	flag.Float64Var(&cfg.dt, "dt", 0.002, "length of a time step, in reduced units")
	program.Main(func(c *comm.Comm, out io.Writer) error { return run(c, cfg, out) })
}

func (cfg config) check() error {
	const longest = 100 // every pair interacts, so a million atoms are plenty
	switch positive := cfg.dt > 0 && !math.IsInf(cfg.dt, 1); {
	case cfg.side < 2 || cfg.side > longest:
		return fmt.Errorf("-side is %d, but must be from 2 to %d", cfg.side, longest)
	case cfg.block < 1:
		return fmt.Errorf("-block is %d, but must be at least 1", cfg.block)
	case cfg.steps < 0:
		return fmt.Errorf("-steps is %d, but must not be negative", cfg.steps)
	case !positive:
		return fmt.Errorf("-dt is %g, but must be positive and finite", cfg.dt)
	}
	return nil
}

func run(c *comm.Comm, cfg config, out io.Writer) error {
	if err := cfg.check(); err != nil {
		return err
	}
	rt, err := armci.New(c)
	if err != nil {
		return err
	}
	tasks, err := ga.NewCounter(rt)
	if err != nil {
		return err
	}
	atoms, scope := cfg.side*cfg.side*cfg.side, ga.NewScope(rt)
	x := ga.Temp[float64](scope, []int{atoms, 3}, ga.Chunk(1, 3), ga.Name("positions"))
	v, f := ga.TempLike(scope, x), ga.TempLike(scope, x)
	scope.Keep(ga.Generate(x, func(i []int) float64 {
		const spacing = 1.1
		return spacing * float64([]int{i[0] / cfg.side / cfg.side, i[0] / cfg.side, i[0]}[i[1]]%cfg.side)
	}))
	scope.Keep(cmp.Or(ga.Randomize(v, 1), ga.AddConstant(v, -0.5)))

	s := system{x, f, tasks, atoms, min(cfg.block, atoms)}
	keep := func(value float64, err error) float64 { scope.Keep(err); return value }
	potential := keep(s.forces())
	first := potential + keep(ga.Dot(v, v))/2
	line := progress.Start(c.Rank())
	for step := 0; step < cfg.steps && scope.Err() == nil; step++ {
		line.Show("step %d of %d", step, cfg.steps)
		scope.Keep(ga.Add(v, 1, v, cfg.dt/2, f))
		scope.Keep(ga.Add(x, 1, x, cfg.dt, v))
		potential = keep(s.forces())
		scope.Keep(ga.Add(v, 1, v, cfg.dt/2, f))
	}
	line.Clear()
	last := potential + keep(ga.Dot(v, v))/2
	if scope.Err() == nil && c.Rank() == 0 {
		if err := s.check(first, last); err != nil {
			return err
		}
		fmt.Fprintf(out, "%d atoms, %d steps, %d ranks: energy %.6f, then %.6f\n", atoms, cfg.steps, c.Size(), first, last)
	}
	return cmp.Or(scope.Close(), tasks.Destroy())
}
