package gemm

import (
	"math/bits"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/kernel/isa"
)

// level is the instruction set in use. Only tests change it.
var level = isa.Best()

// vectorized is constant in builds without assembly, so that calls to it drop out.
func vectorized() bool { return isa.Assembly && level != isa.Generic }

// genericWidth is the columns in the portable tile.
const genericWidth = 4

// panelWidth returns the columns in the widest tile.
func panelWidth[R float]() int {
	if !vectorized() {
		return genericWidth
	}
	return level.VectorBytes() * level.VectorBytes() / 16 / kernel.SizeOf[R]()
}

func start[R float](s []R) *byte { return &kernel.BytesOf(&s[0])[0] }

// A block is a real product C = factors[0]*A*B + factors[1]*C. B is cut into panels of
// panelWidth columns, which start panelStride apart.
type block[R float] struct {
	a, b, c                                []R
	aStride, bStride, cStride, panelStride int
	rows, cols, depth                      int
	factors                                [2]R
}

func (blk *block[R]) multiply() {
	for i := 0; i < blk.rows; {
		if vectorized() {
			i += blk.vectorStrip(i)
		} else {
			i += blk.genericStrip(i)
		}
	}
}

// vectorStrip computes one row of tiles, starting at row i, and returns its height.
func (blk *block[R]) vectorStrip(i int) int {
	// The table has tiles of 1, 2, 4 and 6 rows, in each width from one vector up.
	const heights = 4
	left := blk.rows - i
	height := min(left/2, heights-1)
	if left == 8 { // two rows would be too few to hide the latency of a multiply-add
		height--
	}
	size, vectorBytes := kernel.SizeOf[R](), level.VectorBytes()
	widths, lanes := vectorBytes/16, vectorBytes/size
	first := (size/8*heights + height) * widths
	if level == isa.AVX512 {
		first += 2 * heights * 2 // past AVX2's two types in two widths
	}
	a, c := start(blk.a[i*blk.aStride:]), blk.c[i*blk.cStride:]
	rows := max(1, 2*height)
	ahead := rows // each tile prefetches one row of the next strip of A
	for j, panel := 0, 0; j < blk.cols; j, panel = j+widths*lanes, panel+blk.panelStride {
		last := min(widths*lanes, blk.cols-j) - 1
		vectorTile(first+last>>bits.TrailingZeros(uint(lanes)), a, start(blk.b[panel:]), start(c[j:]),
			blk.aStride*size, blk.bStride*size, blk.cStride*size,
			ahead*blk.aStride*size, blk.depth, last&(lanes-1)+1, start(blk.factors[:]), blk.factors[1] != 0)
		ahead = min(ahead+1, 2*rows-1)
	}
	return rows
}

// genericStrip is the portable vectorStrip.
func (blk *block[R]) genericStrip(i int) int {
	rows := min(2, blk.rows-i)
	upper, lower := blk.a[i*blk.aStride:][:blk.depth], blk.a[(i+rows-1)*blk.aStride:][:blk.depth]
	for j, panel := 0, 0; j < blk.cols; j, panel = j+genericWidth, panel+blk.panelStride {
		cols := min(genericWidth, blk.cols-j)
		sums := genericTile(upper, lower, blk.b[panel:], blk.bStride, cols)
		for r := range rows {
			c := blk.c[(i+r)*blk.cStride+j:][:cols]
			for x := range c {
				v := blk.factors[0] * sums[r][x]
				if blk.factors[1] != 0 {
					v += blk.factors[1] * c[x]
				}
				c[x] = v
			}
		}
	}
	return rows
}

// genericTile multiplies two rows of A by a panel of B.
func genericTile[R float](upper, lower, b []R, bStride, cols int) (sums [2][genericWidth]R) {
	lower = lower[:len(upper)]
	if cols < genericWidth {
		for l, u := range upper {
			for x, v := range b[l*bStride:][:cols] {
				sums[0][x] += u * v
				sums[1][x] += lower[l] * v
			}
		}
		return sums
	}
	var u0, u1, u2, u3, d0, d1, d2, d3 R
	for l, u := range upper {
		d, v := lower[l], (*[genericWidth]R)(b[l*bStride:])
		u0, u1, u2, u3 = u0+u*v[0], u1+u*v[1], u2+u*v[2], u3+u*v[3]
		d0, d1, d2, d3 = d0+d*v[0], d1+d*v[1], d2+d*v[2], d3+d*v[3]
	}
	return [2][genericWidth]R{{u0, u1, u2, u3}, {d0, d1, d2, d3}}
}
