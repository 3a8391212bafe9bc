package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
)

// system is the positions of some atoms and the forces on them, with a row for each.
type system struct {
	x, f         *ga.Array[float64]
	tasks        *ga.Counter
	atoms, block int
}

// forces sets f from x, and returns the potential energy. It is collective.
func (s *system) forces() (potential float64, err error) {
	if err := cmp.Or(s.f.Zero(), s.tasks.Reset()); err != nil {
		return 0, err
	}
	blocks := (s.atoms + s.block - 1) / s.block
	rows := func(block int) ga.Box {
		return ga.Box{Lo: []int{block * s.block, 0}, Hi: []int{min((block+1)*s.block, s.atoms), 3}}
	}
	room := func() []float64 { return make([]float64, 3*s.block) }
	xi, xj, fi, fj := room(), room(), room(), room()
	i, before := 0, 0 // task number before+j pairs block i with block j, for j up to i
	for task := range s.tasks.Range(blocks * (blocks + 1) / 2) {
		for ; task > before+i; i++ {
			before += i + 1
		}
		ours, theirs := rows(i), rows(task-before)
		if err := cmp.Or(s.x.Get(ours, xi), s.x.Get(theirs, xj)); err != nil {
			return 0, err
		}
		clear(fi)
		clear(fj)
		potential += interact(xi[:ours.Len()], xj[:theirs.Len()], fi, fj, task-before == i)
		if err := cmp.Or(s.f.Acc(ours, 1, fi), s.f.Acc(theirs, 1, fj)); err != nil {
			return 0, err
		}
	}
	if err := s.tasks.Err(); err != nil {
		return 0, err
	}
	return comm.Reduce(s.x.Runtime().Comm(), comm.Sum, potential)
}

// interact adds the forces between two blocks of atoms, or within one, and returns their energy.
func interact(xi, xj, fi, fj []float64, same bool) (potential float64) {
	for i := 0; i < len(xi); i += 3 {
		end := len(xj)
		if same {
			end = i
		}
		for j := 0; j < end; j += 3 {
			dx, dy, dz := xi[i]-xj[j], xi[i+1]-xj[j+1], xi[i+2]-xj[j+2]
			inverse2 := 1 / (dx*dx + dy*dy + dz*dz)
			inverse6 := inverse2 * inverse2 * inverse2
			potential += 4 * inverse6 * (inverse6 - 1)
			push := 24 * inverse2 * inverse6 * (2*inverse6 - 1)
			fi[i], fi[i+1], fi[i+2] = fi[i]+push*dx, fi[i+1]+push*dy, fi[i+2]+push*dz
			fj[j], fj[j+1], fj[j+2] = fj[j]-push*dx, fj[j+1]-push*dy, fj[j+2]-push*dz
		}
	}
	return potential
}

// check compares the first and last energies, and the forces with those that one rank computes.
func (s *system) check(first, last float64) error {
	if conserved := math.Abs(last-first) < 1e-3*math.Abs(first); !conserved {
		return fmt.Errorf("the energy went from %g to %g: -dt is too long", first, last)
	}
	x, f, serial := make([]float64, 3*s.atoms), make([]float64, 3*s.atoms), make([]float64, 3*s.atoms)
	if err := cmp.Or(s.x.Get(s.x.Bounds(), x), s.f.Get(s.f.Bounds(), f)); err != nil {
		return err
	}
	interact(x, x, serial, serial, true)
	for i := range f {
		if right := math.Abs(f[i]-serial[i]) < 1e-9; !right {
			return fmt.Errorf("a force on atom %d is %g, but a serial sum gives %g", i/3, f[i], serial[i])
		}
	}
	return nil
}
