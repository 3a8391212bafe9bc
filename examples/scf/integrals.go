package main

import "math"

// chain is a row of hydrogen atoms, each with one STO-3G function. Lengths are in bohr.
type chain struct {
	atoms   int
	spacing float64
	pairs   [][]gaussian // the product of functions 0 and d, for each distance d in atoms
	bounds  []float64    // Schwarz's bound for that product: |(ij|kl)| <= bounds[|i-j|] * bounds[|k-l|]
}

// gaussian is weight * exp(-exponent * r²) about a point on the axis.
type gaussian struct {
	weight, exponent, centre float64
	kinetic                  float64 // its kinetic energy integral over its overlap integral
}

func newChain(atoms int, spacing float64) *chain {
	exponents := []float64{3.42525091, 0.62391373, 0.16885540}
	coefficients := []float64{0.15432897, 0.53532814, 0.44463454}
	c := &chain{atoms, spacing, make([][]gaussian, atoms), make([]float64, atoms)}
	for d := range atoms {
		r := float64(d) * spacing
		for m, a := range exponents {
			for n, b := range exponents {
				reduced, norm := a*b/(a+b), math.Pow(4*a*b/(math.Pi*math.Pi), 0.75)
				weight := norm * coefficients[m] * coefficients[n] * math.Exp(-reduced*r*r)
				if weight > 1e-20 {
					c.pairs[d] = append(c.pairs[d], gaussian{weight, a + b, b * r / (a + b), reduced * (3 - 2*reduced*r*r)})
				}
			}
		}
		c.bounds[d] = math.Sqrt(c.repulsion(0, d, 0, d))
	}
	return c
}

// product returns the Gaussians that make up functions i times j, and the origin of their centres.
func (c *chain) product(i, j int) (terms []gaussian, origin float64) {
	return c.pairs[max(i-j, j-i)], float64(min(i, j)) * c.spacing
}

func (c *chain) bound(i, j int) float64 { return c.bounds[max(i-j, j-i)] }

func (g gaussian) integral() float64 { return g.weight * math.Pow(math.Pi/g.exponent, 1.5) }

func (c *chain) overlap(i, j int) (sum float64) {
	terms, _ := c.product(i, j)
	for _, g := range terms {
		sum += g.integral()
	}
	return sum
}

// core is the one-electron Hamiltonian: kinetic energy, and attraction to all nuclei.
func (c *chain) core(i, j int) (sum float64) {
	terms, origin := c.product(i, j)
	for _, g := range terms {
		sum += g.kinetic * g.integral()
		for nucleus := range c.atoms {
			r := origin + g.centre - float64(nucleus)*c.spacing
			sum -= 2 * math.Pi / g.exponent * g.weight * boys(g.exponent*r*r)
		}
	}
	return sum
}

// repulsion is the two-electron integral (ij|kl).
func (c *chain) repulsion(i, j, k, l int) (sum float64) {
	bra, braOrigin := c.product(i, j)
	ket, ketOrigin := c.product(k, l)
	for _, g := range bra {
		for _, h := range ket {
			p, q, r := g.exponent, h.exponent, braOrigin+g.centre-ketOrigin-h.centre
			sum += g.weight * h.weight / (p * q * math.Sqrt(p+q)) * boys(p*q/(p+q)*r*r)
		}
	}
	return 2 * math.Pi * math.Pi * math.SqrtPi * sum
}

func (c *chain) nuclearRepulsion() (sum float64) {
	for d := 1; d < c.atoms; d++ {
		sum += float64(c.atoms-d) / (float64(d) * c.spacing)
	}
	return sum
}

// bonds is the first guess at the density: a row of separate H2 molecules.
func (c *chain) bonds(i, j int) float64 {
	if i/2 != j/2 {
		return 0
	}
	return 1 / (c.overlap(0, 0) + c.overlap(0, 1))
}

// boys is the Boys function of order 0.
func boys(t float64) float64 {
	if t < 1e-12 {
		return 1
	}
	root := math.Sqrt(t)
	return math.SqrtPi / 2 * math.Erf(root) / root
}
