// Command cg solves Poisson's equation on the unit square by conjugate gradients, with a sparse
// matrix of the five-point stencil.
//
//	pgas run -n 4 ./examples/cg -n 500
//
// The solution is x(1-x)y(1-y), for which the stencil is exact, so every point is checked.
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
	"github.com/go-pgas/pgas/ga/sparse"
	"github.com/go-pgas/pgas/internal/program"
	"github.com/go-pgas/pgas/internal/progress"
)

type config struct {
	side      int
	tolerance float64
}

func main() {
	var cfg config
	flag.IntVar(&cfg.side, "n", 200, "grid points along each side")
	flag.Float64Var(&cfg.tolerance, "tolerance", 1e-10, "stop when the residual has shrunk by this factor")
	program.Main(func(c *comm.Comm, out io.Writer) error { return run(c, cfg, out) })
}

func (cfg config) check() error {
	const longest = 1 << 20
	if cfg.side < 1 || cfg.side > longest {
		return fmt.Errorf("-n is %d, but must be from 1 to %d", cfg.side, longest)
	}
	if usable := cfg.tolerance >= 1e-15 && cfg.tolerance < 1; !usable {
		return fmt.Errorf("-tolerance is %g, but must be from 1e-15 to below 1", cfg.tolerance)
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
	n, scope := cfg.side, ga.NewScope(rt)
	h, shape := 1/float64(n+1), []int{n * n}
	x, b, wrong := ga.Temp[float64](scope, shape), ga.Temp[float64](scope, shape), ga.Temp[float64](scope, shape)
	arch := func(i int) float64 { return float64(i+1) * h * (1 - float64(i+1)*h) }
	scope.Keep(ga.Generate(b, func(k []int) float64 { return 2 * h * h * (arch(k[0]/n) + arch(k[0]%n)) }))
	scope.Keep(ga.Generate(wrong, func(k []int) float64 { return arch(k[0]/n) * arch(k[0]%n) }))
	if scope.Err() != nil {
		return scope.Close()
	}
	a, err := laplacian(rt, n)
	if err != nil {
		return err
	}
	steps, err := solve(x, a, b, cfg.tolerance)
	scope.Keep(err)
	scope.Keep(ga.Add(wrong, 1, x, -1, wrong))
	worst, err := ga.MaxAbs(wrong)
	if err := cmp.Or(scope.Close(), err, a.Destroy()); err != nil {
		return err
	}
	// The error is at most the residual over the least eigenvalue, which here is below n times the tolerance.
	if right := worst < float64(n)*(cfg.tolerance+1e-14); !right {
		return fmt.Errorf("the solution is off by %g", worst)
	}
	if c.Rank() == 0 {
		fmt.Fprintf(out, "%d unknowns, %d entries, %d ranks: %d steps, largest error %.1e\n", n*n, a.Len(), c.Size(), steps, worst)
	}
	return nil
}

// laplacian returns the stencil's matrix. Any rank may add any entry; here they take lines in turn.
func laplacian(rt *armci.Runtime, n int) (*sparse.Matrix[float64], error) {
	b := sparse.NewBuilder[float64](rt, n*n, n*n)
	link := func(p, q int) {
		b.Add(p, q, -1)
		b.Add(q, p, -1)
	}
	for i := rt.Rank(); i < n; i += rt.Size() {
		for j := range n {
			point := i*n + j
			b.Add(point, point, 4)
			if i > 0 {
				link(point, point-n)
			}
			if j > 0 {
				link(point, point-1)
			}
		}
	}
	return b.Assemble()
}

// solve takes x from zero to the solution of a*x = b, and returns the number of steps.
func solve(x *ga.Array[float64], a *sparse.Matrix[float64], b *ga.Array[float64], tolerance float64) (steps int, err error) {
	scope := ga.NewScope(x.Runtime())
	dot := func(u, v *ga.Array[float64]) float64 {
		sum, err := ga.Dot(u, v)
		scope.Keep(err)
		return sum
	}
	residual, direction, product := ga.TempLike(scope, x), ga.TempLike(scope, x), ga.TempLike(scope, x)
	scope.Keep(cmp.Or(ga.Copy(residual, b), ga.Copy(direction, b)))
	square, line := dot(b, b), progress.Start(x.Runtime().Rank())
	defer line.Clear()
	for goal := tolerance * tolerance * square; square > goal && scope.Err() == nil; steps++ {
		line.Show("step %d: residual %.1e, going to %.1e", steps, math.Sqrt(square), math.Sqrt(goal))
		if steps > 100+x.Shape()[0] {
			scope.Keep(fmt.Errorf("the residual is still %g after %d steps", math.Sqrt(square), steps))
			break
		}
		scope.Keep(sparse.Multiply(product, a, direction))
		length, last := square/dot(direction, product), square
		scope.Keep(ga.Add(x, 1, x, length, direction))
		scope.Keep(ga.Add(residual, 1, residual, -length, product))
		square = dot(residual, residual)
		scope.Keep(ga.Add(direction, 1, residual, square/last, direction))
	}
	return steps, scope.Close()
}
