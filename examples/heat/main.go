// Command heat lets hot spots spread over a square plate whose opposite edges are joined. It shows
// ghost cells, an update overlapped with computing, and checkpoints.
//
//	pgas run -n 4 ./examples/heat -steps 300 -checkpoint state
//	pgas run -n 3 ./examples/heat -steps 600 -checkpoint state -png heat.png
//
// The second command carries on from step 300. Each compares its result with the exact solution.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"io"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/npy"
	"github.com/go-pgas/pgas/internal/program"
	"github.com/go-pgas/pgas/internal/progress"
)

// leastSize is the smallest grid that resolves the spots well enough for the tolerance.
const (
	leastSize = 64
	tolerance = 0.01
)

type options struct {
	size, steps, every int
	checkpoint, png    string
}

func main() {
	var o options
	flag.IntVar(&o.size, "size", 256, "cells along each edge")
	flag.IntVar(&o.steps, "steps", 600, "the step at which to stop")
	flag.IntVar(&o.every, "every", 200, "steps between checkpoints")
	flag.StringVar(&o.checkpoint, "checkpoint", "", "a `directory` to restart from and to save in")
	flag.StringVar(&o.png, "png", "heat.png", "a `file` for a picture of the result, or empty for none")
	program.Main(func(c *comm.Comm, out io.Writer) error { return run(c, o, out) })
}

func run(c *comm.Comm, o options, out io.Writer) error {
	if o.size < leastSize || o.steps < 0 || o.every < 1 {
		return fmt.Errorf("-size %d, -steps %d, -every %d: they must be at least %d, 0 and 1", o.size, o.steps, o.every, leastSize)
	}
	out = program.Output(c, out)
	rt, err := armci.New(c)
	if err != nil {
		return err
	}
	scope := ga.NewScope(rt)
	u := ga.Temp[float64](scope, []int{o.size, o.size}, ga.Name("temperature"), ga.Ghosts(1, 1), ga.Periodic(true, true))
	p := plate{u: u, next: ga.TempLike(scope, u)}
	if scope.Keep(p.evolve(o, out)) && scope.Keep(p.check(out)) && o.png != "" {
		scope.Keep(draw(p.u, o.png))
	}
	return scope.Close()
}

// plate is the temperature at a step, and room for the next.
type plate struct {
	u, next *ga.Array[float64]
	step    int
}

func (p *plate) state() []npy.Item {
	return []npy.Item{npy.Array("temperature", p.u), npy.Value("step", &p.step)}
}

func (p *plate) evolve(o options, out io.Writer) error {
	rt := p.u.Runtime()
	err := ga.Generate(p.u, exact(o.size, 0))
	if err == nil && o.checkpoint != "" {
		var found bool
		if found, err = npy.Restore(rt, o.checkpoint, p.state()...); found {
			fmt.Fprintf(out, "restarting from step %d on %d ranks\n", p.step, rt.Size())
		}
	}
	line := progress.Start(rt.Rank())
	defer line.Clear()
	if err == nil && p.step > o.steps {
		return fmt.Errorf("the checkpoint in %q is at step %d, past -steps %d", o.checkpoint, p.step, o.steps)
	}
	for err == nil && p.step < o.steps {
		line.Show("step %d of %d", p.step, o.steps)
		err = advance(p.next, p.u)
		p.u, p.next, p.step = p.next, p.u, p.step+1
		if err == nil && o.checkpoint != "" && (p.step%o.every == 0 || p.step == o.steps) {
			err = npy.Checkpoint(rt, o.checkpoint, p.state()...)
		}
	}
	return err
}

func (p *plate) check(out io.Writer) error {
	difference := p.next
	if err := cmp.Or(ga.Generate(difference, exact(p.u.Shape()[0], p.step)), ga.Add(difference, 1, p.u, -1, difference)); err != nil {
		return err
	}
	worst, err := ga.MaxAbs(difference)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "step %d: at most %.1e from the exact solution\n", p.step, worst)
	if !(worst < tolerance) {
		return fmt.Errorf("the error is above %g", tolerance)
	}
	return nil
}
