// Command scf solves the restricted Hartree-Fock equations for a chain of hydrogen atoms, in the
// way that chemistry codes use Global Arrays. The matrices are spread over the ranks, which draw
// blocks of integrals from a shared counter, get patches of the density, and accumulate patches of
// the Fock matrix.
//
//	pgas run -n 4 ./examples/scf -atoms 32 -spacing 1.8
package main

import (
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/program"
)

const (
	maxAtoms               = 512
	minSpacing, maxSpacing = 0.5, 100.0
)

func main() {
	comm.Main(func(c *comm.Comm) error { return run(c, os.Args[1:], os.Stdout) })
}

func run(c *comm.Comm, args []string, out io.Writer) error {
	out = program.Output(c, out)
	flags := flag.NewFlagSet("scf", flag.ContinueOnError)
	atoms := flags.Int("atoms", 10, "hydrogen atoms in the chain, an even `number`")
	spacing := flags.Float64("spacing", 1.8, "distance between neighbours, in `bohr`")
	iterations := flags.Int("iterations", 100, "give up after this `many`")
	switch proceed, err := program.Parse(flags, args, out); {
	case !proceed:
		return err
	case *atoms < 2 || *atoms > maxAtoms || *atoms%2 != 0:
		return fmt.Errorf("-atoms %d: want an even number from 2 to %d, since the electrons are paired", *atoms, maxAtoms)
	case !(*spacing >= minSpacing && *spacing <= maxSpacing):
		return fmt.Errorf("-spacing %v: want %v to %v bohr", *spacing, minSpacing, maxSpacing)
	case *iterations < 1:
		return fmt.Errorf("-iterations %d: want at least 1", *iterations)
	}

	rt, err := armci.New(c)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "H%d, %v bohr apart, STO-3G; ranks: %d\n", *atoms, *spacing, c.Size())
	energy, err := solve(rt, newChain(*atoms, *spacing), *iterations, out)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "total energy = %.9f\n", energy)
	return err
}
