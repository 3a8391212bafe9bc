package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
)

// tolerance bounds the orbital gradient at convergence. The energy's error is about its square.
const tolerance = 1e-6

type matrix = *ga.Array[float64]

// solve iterates until the density is consistent with its own field, and returns the total energy.
func solve(rt *armci.Runtime, c *chain, iterations int, out io.Writer) (float64, error) {
	tasks, err := ga.NewCounter(rt)
	if err != nil {
		return 0, err
	}
	// The scope owns the matrices and keeps the first error, so one check serves many steps.
	s, n := ga.NewScope(rt), c.atoms
	square := func(name string) matrix { return ga.Temp[float64](s, []int{n, n}, ga.Name(name)) }
	tabulate := func(name string, element func(i, j int) float64) matrix {
		m := square(name)
		s.Keep(ga.Generate(m, func(index []int) float64 { return element(index[0], index[1]) }))
		return m
	}
	overlap, core, density := tabulate("overlap", c.overlap), tabulate("core", c.core), tabulate("density", c.bonds)
	fock, gradient, orbitals, work := square("fock"), square("gradient"), square("orbitals"), square("work")
	occupied := orbitals.Patch(ga.Box{Lo: []int{0, 0}, Hi: []int{n, n / 2}})
	history := diis{scope: s}

	for iteration := 1; iteration <= iterations; iteration++ {
		s.Keep(ga.Copy(fock, core))
		s.Keep(c.addRepulsion(fock, density, tasks))
		s.Keep(ga.Symmetrize(fock))
		energy := (dot(s, density, core)+dot(s, density, fock))/2 + c.nuclearRepulsion()

		// FDS - SDF vanishes at the solution.
		s.Keep(linalg.MatMul(linalg.NoTrans, linalg.NoTrans, 1, density, overlap, 0, work))
		s.Keep(linalg.MatMul(linalg.NoTrans, linalg.NoTrans, 1, fock, work, 0, gradient))
		s.Keep(linalg.MatMul(linalg.Trans, linalg.NoTrans, -1, work, fock, 1, gradient))
		norm, err := ga.FrobeniusNorm(gradient)
		if !s.Keep(err) {
			break
		}
		fmt.Fprintf(out, "iteration %2d   energy %.9f   gradient %.1e\n", iteration, energy, norm)
		if norm < tolerance {
			return energy, cmp.Or(s.Close(), tasks.Destroy())
		}

		// Two electrons go into each of the lowest orbitals.
		if iteration > 1 { // the guess is not the density of any orbitals, and would mislead
			history.extrapolate(fock, gradient)
		}
		_, err = linalg.GenSymEigen(fock, overlap, orbitals)
		s.Keep(err)
		s.Keep(linalg.MatMul(linalg.NoTrans, linalg.Trans, 2, occupied, occupied, 0, density))
	}
	return 0, cmp.Or(s.Err(), fmt.Errorf("no convergence in %d iterations", iterations))
}

func dot(s *ga.Scope, a, b matrix) float64 {
	product, err := ga.Dot(a, b)
	s.Keep(err)
	return product
}
