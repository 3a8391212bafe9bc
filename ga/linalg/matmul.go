package linalg

import (
	"fmt"

	"gonum.org/v1/gonum/blas"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/strided"
)

// MatMul sets c = alpha*op(a)*op(b) + beta*c (GA_Dgemm and its kin, NGA_Matmul_patch). It is
// collective. As in the BLAS, c is not read if beta is zero, nor a and b if alpha is. The three may
// be patches of one array, but c may share no element with a or b. A vector counts as a matrix of
// one column.
//
// Each rank computes one part of c, and gets the next pieces of a and b while it multiplies the
// last. What it owns is used in place. Its working memory does not grow with the matrices.
func MatMul[T Float](transA, transB blas.Transpose, alpha T, a, b *ga.Array[T], beta T, c *ga.Array[T], options ...Option[T]) error {
	call := begin("linalg.MatMul")
	call.note(fmt.Sprintf("%c, %c, alpha %v, beta %v", transA, transB, alpha, beta))
	shapeA, shapeB, shapeC := admitColumns(&call, "a", a), admitColumns(&call, "b", b), admitColumns(&call, "c", c)
	call.fail(checkProduct(transA, transB, shapeA, shapeB, shapeC))
	if call.Err == nil && (c.Overlaps(a) || c.Overlaps(b)) {
		call.fail(errAliased())
	}
	return call.run(func() error {
		p := product[T]{
			a: operandOf(a, transA), b: operandOf(b, transB), c: operandOf(c, NoTrans),
			m: shapeC[0], n: shapeC[1], alpha: alpha, beta: beta, gemm: chosenGemm(options),
		}
		_, p.k = oriented(transA, shapeA[0], shapeA[1])
		return p.run()
	})
}

// product is one rank's view of a MatMul.
type product[T Float] struct {
	a, b, c     operand[T]
	m, n, k     int
	alpha, beta T
	gemm        multiplier[T]
	space       *workspace
}

func (p *product[T]) run() error {
	if p.m == 0 || p.n == 0 {
		return nil
	}
	p.space = newWorkspace()
	defer p.space.release()
	return p.a.borrow(func() error {
		return p.b.borrow(func() error {
			if p.suitsDepthSplit() {
				return p.byDepth()
			}
			return p.c.borrow(p.byTiles)
		})
	})
}

// byTiles computes the caller's part of c.
func (p *product[T]) byTiles() error {
	allRows, allCols, err := p.share()
	if err != nil {
		return err
	}
	for rows := range allRows.pieces(tileSide) {
		for cols := range allCols.pieces(tileSide) {
			if err := p.updateTile(rows, cols); err != nil {
				return err
			}
		}
	}
	return nil
}

// share returns the caller's part of c. That is its own block, unless the layout would cut the
// work small or leave most of it to few ranks.
func (p *product[T]) share() (rows, cols span, err error) {
	const (
		worthBalancing = 1 << 22 // multiplications
		tolerated      = 1.25    // times the mean
	)
	pieces, err := p.c.array.Locate(p.c.array.Bounds())
	if err != nil {
		return rows, cols, err
	}
	team, area := teamOf(p.c.array), float64(p.m)*float64(p.n)
	large := area*float64(p.k) >= worthBalancing
	seen := make([]bool, p.c.array.Runtime().Size())
	for _, piece := range pieces {
		if seen[piece.Rank] || large && float64(piece.Len()) > tolerated*area/float64(team.Size) {
			rows, cols = shareOf(team, p.m, p.n)
			return rows, cols, nil
		}
		seen[piece.Rank] = true
	}
	return p.c.ownRows, p.c.ownCols, nil
}

func (p *product[T]) updateTile(rows, cols span) error {
	if p.c.owns(rows, cols) {
		return p.multiply(rows, cols, span{0, p.k}, p.beta, p.c.inPlace(rows, cols))
	}
	tile, box := scratch[T](&p.space.result, rows.len(), cols.len()), boxIn(p.c.axes, rows, cols)
	if p.beta != 0 {
		if err := p.c.array.Get(box, tile.data); err != nil {
			return err
		}
	}
	if err := p.multiply(rows, cols, span{0, p.k}, p.beta, tile); err != nil {
		return err
	}
	return p.c.array.Put(box, tile.data)
}

// suitsDepthSplit reports whether c is so small beside a and b, as in the inner products of a few
// long vectors, that summing the ranks' versions of it costs less than sharing the operands.
func (p *product[T]) suitsDepthSplit() bool {
	const largest, shallowest, ratio = 1 << 16, 1024, 16
	mirrored := p.a.array.Mirrored() || p.b.array.Mirrored() // the copies may differ
	return p.c.array.Runtime().Size() > 1 && !mirrored && p.m*p.n <= largest && p.k >= max(shallowest, ratio*max(p.m, p.n))
}

// byDepth has each rank multiply a part of the depth, and sums the results.
func (p *product[T]) byDepth() error {
	rt, sum := p.c.array.Runtime(), scratch[T](&p.space.result, p.m, p.n)
	if err := p.multiply(span{0, p.m}, span{0, p.n}, span{0, p.k}.part(rt.Rank(), rt.Size()), 0, sum); err != nil {
		return err
	}
	if err := comm.Allreduce(rt.Comm(), comm.Sum, sum.data); err != nil {
		return err
	}
	return p.c.array.Access(func(box ga.Box, data strided.Block[T]) error {
		own, part := matrixOf(data), sum.sub(spansOf(box))
		for i := range own.rows {
			scaleAdd(own.row(i), 1, part.row(i), p.beta)
		}
		return nil
	})
}
