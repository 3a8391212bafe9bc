// Command contract computes the ladder term of coupled-cluster theory,
//
//	r[i,j,a,b] = sum over c and d of t[i,c,j,d] * v[a,c,b,d]
//
// in the manner of NWChem's tensor contraction engine. The ranks split into groups, each of which
// takes a range of i. Within a group they draw triples of tiles from a counter, and get the next
// task's tiles while they sort and multiply this one's.
//
//	pgas run -n 4 ./examples/contract -groups 2
//
// The tensors are plane waves, so every element of the result is checked against a closed form.
package main

import (
	"errors"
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

type config struct{ occupied, virtual, tile, groups int }

func main() {
	var cfg config
	flag.IntVar(&cfg.occupied, "occupied", 16, "length of the axes i and j")
	flag.IntVar(&cfg.virtual, "virtual", 48, "length of the axes a, b, c and d")
	flag.IntVar(&cfg.tile, "tile", 16, "length of a tile on each axis")
	flag.IntVar(&cfg.groups, "groups", 1, "number of groups to split the ranks into")
	program.Main(func(c *comm.Comm, out io.Writer) error { return run(c, cfg, out) })
}

func (cfg config) check(ranks int) error {
	const longest = 1 << 10 // keeps the count of tasks, a sixth power, within an int
	switch {
	case cfg.occupied < 1 || cfg.occupied > longest:
		return fmt.Errorf("-occupied is %d, but must be from 1 to %d", cfg.occupied, longest)
	case cfg.virtual < 2 || cfg.virtual > longest:
		return fmt.Errorf("-virtual is %d, but must be from 2 to %d", cfg.virtual, longest)
	case cfg.tile < 1 || cfg.tile > longest:
		return fmt.Errorf("-tile is %d, but must be from 1 to %d", cfg.tile, longest)
	case cfg.groups < 1 || cfg.groups > ranks:
		return fmt.Errorf("-groups is %d, but must be from 1 to the number of ranks, %d", cfg.groups, ranks)
	}
	return nil
}

func run(c *comm.Comm, cfg config, out io.Writer) error {
	if err := cfg.check(c.Size()); err != nil {
		return err
	}
	world, err := armci.New(c)
	if err != nil {
		return err
	}
	colour := c.Rank() * cfg.groups / c.Size()
	group, err := world.Split(colour, c.Rank())
	if err != nil {
		return err
	}
	worst, err := solve(group, cfg, colour*cfg.occupied/cfg.groups, (colour+1)*cfg.occupied/cfg.groups, progress.Start(c.Rank()))
	if err == nil {
		worst, err = comm.Reduce(c, comm.Max, worst)
	}
	if err != nil {
		return err
	}
	if right := worst < 1e-11; !right {
		return fmt.Errorf("the result is off by %g", worst)
	}
	if c.Rank() == 0 {
		fmt.Fprintf(out, "occupied %d, virtual %d, ranks %d, groups %d: largest error %.1e\n", cfg.occupied, cfg.virtual, c.Size(), cfg.groups, worst)
	}
	return nil
}

// solve contracts the rows of t from first to last, and returns the largest error.
func solve(group *armci.Runtime, cfg config, first, last int, line *progress.Line) (worst float64, err error) {
	o, n := cfg.occupied, cfg.virtual
	scope := ga.NewScope(group)
	t := ga.Temp[float64](scope, []int{last - first, n, o, n}, ga.Name("t"))
	v := ga.Temp[float64](scope, []int{n, n, n, n}, ga.Name("v"))
	r := ga.Temp[float64](scope, []int{last - first, o, n, n}, ga.Name("r"))

	// Over a whole turn, two such waves multiply to the cosine of the difference of their phases.
	phase := func(p, q int) float64 { return 0.3*float64(p) + 0.7*float64(q) }
	wave := func(p, c, q, d int) float64 {
		return math.Sqrt2 / float64(n) * math.Cos(phase(p, q)+2*math.Pi*float64(c*n+d)/float64(n*n))
	}
	scope.Keep(ga.Generate(t, func(x []int) float64 { return wave(first+x[0], x[1], x[2], x[3]) }))
	scope.Keep(ga.Generate(v, func(x []int) float64 { return wave(x[0], x[1], x[2], x[3]) }))
	scope.Keep(ga.Generate(r, func(x []int) float64 { return -math.Cos(phase(first+x[0], x[1]) - phase(x[2], x[3])) }))
	if scope.Err() == nil {
		if err := contract(r, t, v, cfg.tile, line); err != nil {
			return 0, err
		}
		worst, err = ga.MaxAbs(r)
	}
	return worst, errors.Join(err, scope.Close())
}
