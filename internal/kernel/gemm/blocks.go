package gemm

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/kernel/isa"
)

const (
	depthBytes = 2 << 10  // of a row of A, in one block
	blockRows  = 1026     // of A: the first multiple of the tile height that holds 1024
	blockCols  = 4096     // of B, at most
	smallBytes = 32 << 10 // a B that spans no more than this is not worth packing
	fewRows    = 12       // nor is a B that only this many rows of A meet
	bandRows   = 16       // of B, read side by side: few enough for the hardware to prefetch
)

// blockBytes is the size of a packed block of B, which must stay in the second-level cache while
// the rows of A pass it. CPUs with AVX-512 mostly have 1 MiB or more, and others 256 KiB or more.
func blockBytes() int {
	if level == isa.AVX512 {
		return 512 << 10
	}
	return 192 << 10
}

// byTiles computes the product in real tiles. R is the real type of T.
func byTiles[R float, T Element](p *product[T]) {
	if _, im := components[R](p.beta); im != 0 {
		p.scaleC()
	}
	inPlace := kernel.SizeOf[T]() == kernel.SizeOf[R]() && p.b.trans == NoTrans
	small := inPlace && (p.k-1)*p.b.stride+p.n <= smallBytes/kernel.SizeOf[T]()
	if small && p.a.trans == NoTrans {
		var blk block[R]
		blk.a, blk.aStride = reals[R](p.a.data), p.a.stride
		blk.b, blk.bStride, blk.panelStride = reals[R](p.b.data), p.b.stride, panelWidth[R]()
		blk.c, blk.cStride = reals[R](p.c.data), p.c.stride
		blk.rows, blk.cols, blk.depth = p.m, p.n, p.k
		blk.factors[0], _ = components[R](p.alpha)
		blk.factors[1], _ = components[R](p.beta)
		blk.multiply()
		return
	}
	size := kernel.SizeOf[T]()
	if inPlace && !small && p.m <= fewRows {
		byBlocks[R](p, bandRows, false)
		return
	}
	byBlocks[R](p, evenBlock(p.k, depthBytes/size, cacheLine/size), !small)
}

// byBlocks cuts the product into blocks that fit the caches.
func byBlocks[R float, T Element](p *product[T], depthBlock int, packB bool) {
	space := workspaces.Get().(*workspace)
	defer workspaces.Put(space)

	parts := kernel.SizeOf[T]() / kernel.SizeOf[R]()
	alpha, alphaIm := components[R](p.alpha)
	beta, _ := components[R](p.beta)
	var expand expansion[R]
	if parts == 2 {
		expand, alpha = newExpansion(alpha, alphaIm, p.a.trans, p.b.trans), 1
	}
	width := panelWidth[R]() / parts
	colBlock := evenBlock(p.n, min(blockBytes()/(depthBlock*parts*kernel.SizeOf[T]()), blockCols)&-width, width)

	var blk block[R]
	blk.cStride, blk.factors[0] = p.c.stride*parts, alpha
	for i := 0; i < p.m; i += blockRows {
		blk.rows, blk.factors[1] = min(blockRows, p.m-i), beta
		for l := 0; l < p.k; l += depthBlock {
			depth := min(depthBlock, p.k-l)
			a, aStride := p.a.rows(&space.a, i, l, blk.rows, depth)
			blk.a, blk.aStride, blk.depth = reals[R](a), aStride*parts, depth*parts
			for j := 0; j < p.n; j += colBlock {
				cols := min(colBlock, p.n-j)
				blk.c, blk.cols = reals[R](p.c.from(i, j)), cols*parts
				if packB {
					blk.b = packPanels(&space.b, &p.b, &expand, l, j, depth, cols)
					blk.bStride, blk.panelStride = width*parts, blk.depth*width*parts
				} else {
					blk.b = reals[R](p.b.from(l, j))
					blk.bStride, blk.panelStride = p.b.stride, width
				}
				blk.multiply()
			}
			blk.factors[1] = 1
		}
	}
}

// evenBlock returns a block size that cuts n into nearly equal parts. It is at most limit, and
// unless one part will do, a multiple of unit, as limit must be.
func evenBlock(n, limit, unit int) int {
	if n <= limit {
		return n
	}
	parts := (n + limit - 1) / limit
	return (n + parts*unit - 1) / (parts * unit) * unit
}

func reals[R float, T Element](s []T) []R { return kernel.Cast[R](kernel.Bytes(s)) }
