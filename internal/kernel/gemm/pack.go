package gemm

import (
	"sync"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/kernel/isa"
)

// A workspace holds the packed blocks of one call. Block sizes bound it to about 3 MiB.
type workspace struct{ a, b Buffer }

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// rows returns the block at (i, j) with contiguous rows: in place if it has them, and otherwise
// gathered into buf.
func (x *matrix[T]) rows(buf *Buffer, i, j, rows, cols int) (data []T, stride int) {
	if x.trans == NoTrans {
		return x.from(i, j), x.stride
	}
	stride = PaddedStride[T](cols)
	data = Reserve[T](buf, rows*stride)
	x.gather(data, stride, i, j, rows, cols)
	return data, stride
}

// packPanels copies the block of B at (i, j) into real panels that are one tile wide.
func packPanels[R float, T Element](buf *Buffer, b *matrix[T], expand *expansion[R], i, j, depth, cols int) []R {
	parts := kernel.SizeOf[T]() / kernel.SizeOf[R]()
	stride := panelWidth[R]() // in elements of T, so a complex panel gets every other row
	width := stride / parts
	packed := Reserve[T](buf, (cols+width-1)/width*depth*stride)
	band := depth
	if b.trans == NoTrans {
		band = bandRows
	}
	for l := 0; l < depth; l += band {
		rows := min(band, depth-l)
		for at, done := l*stride, 0; done < cols; at, done = at+depth*stride, done+width {
			b.gather(packed[at:], stride, i+l, j+done, rows, min(width, cols-done))
			if parts == 2 {
				expand.apply(reals[R](packed[at:]), rows)
			}
		}
	}
	return reals[R](packed)
}

// components returns the real and imaginary parts of v, whose real type is R.
func components[R float, T Element](v T) (re, im R) {
	parts := kernel.Cast[R](kernel.BytesOf(&v))
	if len(parts) == 2 {
		im = parts[1]
	}
	return parts[0], im
}

// An expansion turns an element x+iy of B into the real 2 x 2 block by which the pair (real,
// imaginary) of an element of A is multiplied. Block row r is (x, y)*e[2r] + (y, x)*e[2r+1].
type expansion[R float] [4][2]R

// newExpansion folds in alpha and the conjugation of either operand.
func newExpansion[R float](re, im R, transA, transB Trans) expansion[R] {
	var signA, signB R = 1, 1
	if transA == ConjTransposed {
		signA = -1
	}
	if transB == ConjTransposed {
		signB = -1
	}
	// The first row is alpha*b, and the second is i*signA times that.
	return expansion[R]{
		{re, re * signB}, {-im * signB, im},
		{-im * signA, -im * signA * signB}, {-re * signA * signB, re * signA},
	}
}

// apply expands the even rows of a panel in place. It also works on the columns past a narrow
// panel's edge, which no tile reads.
func (e *expansion[R]) apply(panel []R, depth int) {
	width := panelWidth[R]()
	panel = panel[:2*depth*width]
	if vectorized() {
		var weights [16]R
		lanes := 16 / kernel.SizeOf[R]()
		for i := range 4 * lanes {
			weights[i] = e[i/lanes][i%2]
		}
		vectorExpand(2*int(level-isa.AVX2)+kernel.SizeOf[R]()/8, start(panel), depth, start(weights[:]))
		return
	}
	for ; len(panel) > 0; panel = panel[2*width:] {
		for j := 0; j < width; j += 2 {
			x, y := panel[j], panel[j+1]
			panel[j], panel[j+1] = x*e[0][0]+y*e[1][0], y*e[0][1]+x*e[1][1]
			panel[width+j], panel[width+j+1] = x*e[2][0]+y*e[3][0], y*e[2][1]+x*e[3][1]
		}
	}
}
