// Command accs prints the latency of ARMCI's strided accumulate, put or get, for blocks of float64
// from 1x1 to 1024x1024, and checks the values that each size moved.
//
//	pgas run -n 2 ./benchmarks/accs [-op acc|put|get] [-max 1024] [-square]
//
// Rank 0 works on the last rank's memory, while the others wait in a barrier. Local completion is
// the call alone, in a stream of calls; remote completion is the call and a fence.
package main

import (
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/program"
	"github.com/go-pgas/pgas/internal/progress"
)

func main() {
	comm.Main(func(c *comm.Comm) error { return run(c, os.Args[1:], os.Stdout) })
}

func run(c *comm.Comm, args []string, out io.Writer) error {
	out = program.Output(c, out)
	flags := flag.NewFlagSet("accs", flag.ContinueOnError)
	op := flags.String("op", "acc", "the `operation`: acc, put or get")
	most := flags.Int("max", edge, "the most `rows` and columns")
	square := flags.Bool("square", false, "time only square blocks")
	switch proceed, err := program.Parse(flags, args, out); {
	case !proceed:
		return err
	case *op != acc && *op != put && *op != get:
		return fmt.Errorf("-op %q: want acc, put or get", *op)
	case *most < 1 || *most > edge:
		return fmt.Errorf("-max %d: want 1 to %d", *most, edge)
	}

	rt, err := armci.New(c)
	if err != nil {
		return err
	}
	b, err := newBench(rt, *op)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "strided %s of float64 from rank 0 to rank %d, in rows of %d\n", *op, b.target, edge)
	fmt.Fprintf(out, "%5s %5s %12s %12s %12s %12s\n", "rows", "cols", "local µs", "remote µs", "local MB/s", "remote MB/s")
	line := progress.Start(c.Rank())
	for rows := 1; rows <= *most; rows *= 2 {
		for cols := 1; cols <= *most; cols *= 2 {
			if *square && rows != cols {
				continue
			}
			line.Show("timing %dx%d, up to %dx%[3]d", rows, cols, *most)
			local, remote, err := b.microseconds(rows, cols)
			line.Clear()
			if err != nil {
				return fmt.Errorf("%dx%d: %w", rows, cols, err)
			}
			bytes := float64(8 * rows * cols)
			fmt.Fprintf(out, "%5d %5d %12.3f %12.3f %12.0f %12.0f\n", rows, cols, local, remote, bytes/local, bytes/remote)
		}
	}
	return nil
}
