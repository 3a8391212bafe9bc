package main

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
)

const (
	depth   = 8     // iterations that are remembered
	damping = 1.001 // keeps the weights small when the gradients are linearly dependent
)

// diis is Pulay's extrapolation, which speeds up convergence.
type diis struct {
	scope            *ga.Scope
	focks, gradients []matrix
	products         [depth * depth]float64 // of the gradients with each other
	count            int
}

// extrapolate replaces fock by the mix of recent Fock matrices whose mix of gradients is least.
func (h *diis) extrapolate(fock, gradient matrix) {
	s, newest := h.scope, h.count%depth
	if h.count++; h.count <= depth {
		h.focks, h.gradients = append(h.focks, ga.TempLike(s, fock)), append(h.gradients, ga.TempLike(s, fock))
	}
	s.Keep(ga.Copy(h.focks[newest], fock))
	s.Keep(ga.Copy(h.gradients[newest], gradient))
	products, m := mat.NewDense(depth, depth, h.products[:]), len(h.focks)
	for i, older := range h.gradients {
		product := dot(s, older, gradient)
		products.Set(i, newest, product)
		products.Set(newest, i, product)
	}
	products.Set(newest, newest, damping*products.At(newest, newest))

	// Rank 0's weights count, since another kind of CPU may round them differently.
	weights := mat.NewVecDense(m, nil)
	if weights.SolveVec(products.Slice(0, m, 0, m), mat.NewVecDense(m, slices.Repeat([]float64{1}, m))) != nil {
		weights.Zero() // too ill-conditioned to extrapolate
		weights.SetVec(newest, 1)
	}
	s.Keep(comm.Broadcast(fock.Runtime().Comm(), weights.RawVector().Data, 0))
	s.Keep(fock.Zero())
	for i, older := range h.focks {
		s.Keep(ga.Add(fock, 1, fock, weights.AtVec(i)/mat.Sum(weights), older))
	}
}
