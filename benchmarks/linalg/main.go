// Command linalg times the distributed product, factorisations and solves on float64 matrices that
// are split by rows, and checks the residual of each.
//
//	pgas run -n 2 ./benchmarks/linalg [-order 4096] [NAME-PREFIX ...]
//
// The time of a factorisation includes allocating its factors, copying the matrix to them, and
// freeing them.
package main

import (
	"errors"
	"flag"
	"fmt"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
)

type matrix = *ga.Array[float64]

func main() {
	order := flag.Int("order", 4096, "rows and columns of the matrices")
	flag.Parse()
	comm.Main(func(c *comm.Comm) error { return run(c, *order, flag.Args()) })
}

// problem has a general matrix a, a positive definite s, a result c, and vectors.
type problem struct {
	*ga.Scope
	a, s, c matrix
	b, x, y matrix
	factors *linalg.Factors[float64] // of a
}

func run(c *comm.Comm, n int, prefixes []string) error {
	if n < 1 {
		return fmt.Errorf("-order is %d, but must be at least 1", n)
	}
	rt, err := armci.New(c)
	if err != nil {
		return err
	}
	p, square := newProblem(rt, n), float64(n)*float64(n)
	cube, ran := square*float64(n), false
	for _, one := range []struct {
		name     string
		flops    float64
		do       func() error
		residual func() float64
	}{
		{"MatMul", 2 * cube, func() error { return linalg.MatMul(linalg.NoTrans, linalg.NoTrans, 1, p.a, p.s, 0, p.c) }, p.productResidual},
		{"Cholesky", cube / 3, func() error { return discard(linalg.Cholesky(p.s)) }, func() float64 { return p.factorResidual(linalg.Cholesky, p.s) }},
		{"LU", 2 * cube / 3, func() error { return discard(linalg.LU(p.a)) }, func() float64 { return p.factorResidual(linalg.LU, p.a) }},
		{"Solve", 2 * square, func() error { return p.solve(p.factors) }, func() float64 { return p.residual(p.a, p.x, p.b) }},
		{"Inverse", 2 * cube, func() error { return p.factors.Inverse(p.c) }, p.inverseResidual},
	} {
		if p.Err() != nil || !timing.Picked(one.name, prefixes) {
			continue
		}
		result, err := timing.Case{Together: true, Loop: func(times int) (err error) {
			for ; times > 0 && err == nil; times-- {
				err = one.do()
			}
			return err
		}}.Time(rt)
		p.Keep(err)
		residual := one.residual()
		if good := residual <= float64(n+8)*0x1p-52; !good {
			p.Keep(fmt.Errorf("%s has a residual of %g", one.name, residual))
		}
		if ran = true; rt.Rank() == 0 && p.Err() == nil {
			fmt.Printf("Benchmark%s/%d\t%d\t%.0f ns/op\t%.1f GFLOPS\t%.1e residual\n",
				one.name, n, result.Repeats, result.Nanoseconds, one.flops/result.Nanoseconds, residual)
		}
	}
	if !ran {
		p.Keep(fmt.Errorf("none of MatMul, Cholesky, LU, Solve and Inverse starts with any of %q", prefixes))
	}
	return p.Close()
}

func newProblem(rt *armci.Runtime, n int) *problem {
	p := &problem{Scope: ga.NewScope(rt)}
	byRows := func(cols int) matrix { return ga.Temp[float64](p.Scope, []int{n, cols}, ga.Chunk(1, cols)) }
	p.a, p.s, p.c, p.b, p.x, p.y = byRows(n), byRows(n), byRows(n), byRows(1), byRows(1), byRows(1)
	if p.Keep(errors.Join(ga.Randomize(p.a, 1), ga.AddConstant(p.a, -0.5), ga.Randomize(p.b, 2),
		ga.Copy(p.s, p.a), ga.Symmetrize(p.s), ga.ShiftDiagonal(p.s, float64(n)))) {
		var err error
		p.factors, err = linalg.LU(p.a)
		p.Keep(err)
	}
	return p
}

func discard(f *linalg.Factors[float64], err error) error {
	if err != nil {
		return err
	}
	return f.Destroy()
}

// solve sets x to the solution for b.
func (p *problem) solve(f *linalg.Factors[float64]) error {
	return errors.Join(ga.Copy(p.x, p.b), f.Solve(linalg.NoTrans, p.x))
}

// apply sets y = a*x.
func (p *problem) apply(y, a, x matrix) {
	p.Keep(linalg.MatMul(linalg.NoTrans, linalg.NoTrans, 1, a, x, 0, y))
}

func (p *problem) norm(a matrix) float64 {
	norm, err := ga.FrobeniusNorm(a)
	p.Keep(err)
	return norm
}

// residual returns |a*x - b| / (|a| |x|).
func (p *problem) residual(a, x, b matrix) float64 {
	r := ga.TempLike(p.Scope, b)
	p.apply(r, a, x)
	p.Keep(ga.Add(r, 1, r, -1, b))
	return p.norm(r) / (p.norm(a) * p.norm(x))
}

func (p *problem) productResidual() float64 {
	p.apply(p.x, p.s, p.b)
	p.apply(p.y, p.c, p.b)
	return p.residual(p.a, p.x, p.y)
}

func (p *problem) factorResidual(factor func(matrix, ...linalg.Option[float64]) (*linalg.Factors[float64], error), a matrix) float64 {
	if f, err := factor(a); p.Keep(err) {
		p.Keep(errors.Join(p.solve(f), f.Destroy()))
	}
	return p.residual(a, p.x, p.b)
}

func (p *problem) inverseResidual() float64 {
	p.apply(p.x, p.c, p.b)
	return p.residual(p.a, p.x, p.b) * p.norm(p.x) / (p.norm(p.c) * p.norm(p.b))
}
