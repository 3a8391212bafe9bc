package gemm

import "github.com/go-pgas/pgas/internal/kernel"

// suitsDots reports whether C is so thin that tiles would leave most lanes idle, or spend their
// time transposing B, while the long operand already lies along the depth.
func (p *product[T]) suitsDots() bool {
	const thin, shortest = 2, 64
	if p.k < shortest || p.a.trans == ConjTransposed || p.b.trans == ConjTransposed {
		return false
	}
	return p.n <= thin && p.a.trans == NoTrans || p.m <= thin && p.b.trans == Transposed
}

// byDots computes each element of C as a dot product.
func (p *product[T]) byDots() {
	const depthBlock = 4096
	space := workspaces.Get().(*workspace)
	defer workspaces.Put(space)
	p.scaleC()
	columns := p.b // read as the rows of its transpose
	columns.trans = Transposed - p.b.trans
	for l := 0; l < p.k; l += depthBlock {
		depth := min(depthBlock, p.k-l)
		a, aStride := p.a.rows(&space.a, 0, l, p.m, depth)
		b, bStride := columns.rows(&space.b, 0, l, p.n, depth)
		for i := range p.m {
			row, c := a[i*aStride:][:depth], p.c.from(i, 0)[:p.n]
			for j := range c {
				c[j] += p.alpha * kernel.Dot(row, b[j*bStride:])
			}
		}
	}
}

// suitsFlip reports whether transposing C costs far less than transposing A would.
func (p *product[T]) suitsFlip() bool {
	const narrow, shortest = 16, 64
	return p.a.trans == Transposed && p.b.trans != ConjTransposed && p.n <= narrow && min(p.m, p.k) >= shortest
}

// flipped computes the transpose of C, a band at a time, which reads A as it is stored.
func (p *product[T]) flipped() {
	const band = 1024
	space := workspaces.Get().(*workspace)
	defer workspaces.Put(space)
	for i := 0; i < p.m; i += band {
		rows, c := min(band, p.m-i), p.c.from(i, 0)
		flipped := Reserve[T](&space.a, p.n*rows)
		if p.beta != 0 {
			kernel.Transpose(flipped, rows, c, p.c.stride, rows, p.n)
		}
		Gemm(Transposed-p.b.trans, NoTrans, p.n, rows, p.k,
			p.alpha, p.b.data, p.b.stride, p.a.from(i, 0), p.a.stride, p.beta, flipped, rows)
		kernel.Transpose(c, p.c.stride, flipped, rows, p.n, rows)
	}
}
