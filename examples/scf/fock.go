package main

import (
	"cmp"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/progress"
	"github.com/go-pgas/pgas/strided"
)

const (
	blockSize  = 4     // functions along each side of a block of integrals
	negligible = 1e-12 // integrals with a smaller Schwarz bound are skipped
)

// span is the functions from lo up to, but not including, hi.
type span struct{ lo, hi int }

// blockPairs lists the blocks of the lower triangle in which some product of functions matters.
func (c *chain) blockPairs() (pairs [][2]span) {
	block := func(lo int) span { return span{lo, min(lo+blockSize, c.atoms)} }
	for i := 0; i < c.atoms; i += blockSize {
		for j := 0; j <= i; j += blockSize {
			if i == j || c.bound(i, j+blockSize-1)*c.bound(0, 0) > negligible {
				pairs = append(pairs, [2]span{block(i), block(j)})
			}
		}
	}
	return pairs
}

// addRepulsion accumulates the electrons' repulsion into the Fock matrix, which must then be
// symmetrised. Blocks differ in cost, so whichever rank is free takes the next.
func (c *chain) addRepulsion(fock, density matrix, tasks *ga.Counter) error {
	if err := tasks.Reset(); err != nil {
		return err
	}
	pairs, line := c.blockPairs(), progress.Start(fock.Runtime().Rank())
	defer line.Clear()
	count := len(pairs) * len(pairs)
	for task := range tasks.Range(count) {
		line.Show("integrals: block %d of %d", task+1, count)
		if bra, ket := task/len(pairs), task%len(pairs); ket <= bra {
			if err := c.addBlock(fock, density, pairs[bra], pairs[ket]); err != nil {
				return err
			}
		}
	}
	return cmp.Or(tasks.Err(), fock.Runtime().Barrier())
}

// patch is a local copy of a block of a matrix.
type patch [blockSize * blockSize]float64

// addBlock computes one block of integrals (ij|kl). It gets the six patches of the density that
// they multiply, and accumulates to the same six of the Fock matrix.
func (c *chain) addBlock(fock, density matrix, bra, ket [2]span) error {
	const ij, kl, ik, jl, il, jk = 0, 1, 2, 3, 4, 5
	is, js, ks, ls := bra[0], bra[1], ket[0], ket[1]
	places := [6][2]span{ij: bra, kl: ket, ik: {is, ks}, jl: {js, ls}, il: {is, ls}, jk: {js, ks}}
	var d, f [6]patch
	for n, place := range places {
		if err := density.GetBlock(d[n].at(place)); err != nil {
			return err
		}
	}

	for i := range is.hi - is.lo {
		for j := range js.hi - js.lo {
			for k := range ks.hi - ks.lo {
				for l := range ls.hi - ls.lo {
					if c.bound(is.lo+i, js.lo+j)*c.bound(ks.lo+k, ls.lo+l) < negligible {
						continue
					}
					v := c.repulsion(is.lo+i, js.lo+j, ks.lo+k, ls.lo+l)
					f[ij][i*blockSize+j] += 2 * v * d[kl][k*blockSize+l] // Coulomb
					f[kl][k*blockSize+l] += 2 * v * d[ij][i*blockSize+j]
					f[ik][i*blockSize+k] -= v / 2 * d[jl][j*blockSize+l] // exchange
					f[jl][j*blockSize+l] -= v / 2 * d[ik][i*blockSize+k]
					f[il][i*blockSize+l] -= v / 2 * d[jk][j*blockSize+k]
					f[jk][j*blockSize+k] -= v / 2 * d[il][i*blockSize+l]
				}
			}
		}
	}

	// The block stands for its mirror images too, some of which may be itself.
	weight := 2.0
	for _, same := range []bool{is == js, ks == ls, bra == ket} {
		if same {
			weight /= 2
		}
	}
	for n, place := range places {
		box, block := f[n].at(place)
		if err := fock.AccBlock(box, weight, block); err != nil {
			return err
		}
	}
	return nil
}

// at returns the box of some rows and columns, and as much of the patch.
func (p *patch) at(place [2]span) (ga.Box, strided.Block[float64]) {
	rows, cols := place[0], place[1]
	return ga.Box{Lo: []int{rows.lo, cols.lo}, Hi: []int{rows.hi, cols.hi}},
		strided.Matrix(p[:], rows.hi-rows.lo, cols.hi-cols.lo, blockSize)
}
