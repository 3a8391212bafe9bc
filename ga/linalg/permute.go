package linalg

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/kernel/gemm"
	"github.com/go-pgas/pgas/strided"
)

// Permute sets dst = alpha*src + beta*dst in the caller's memory, with the axes of src reordered:
// axis i of dst is axis axes[i] of src, as in NumPy's transpose (NWChem's tce_sort and tce_sortacc).
// If beta is zero, dst is not read.
//
// The blocks may have any number of axes. They must lie in separate stretches of memory, and each
// stride of dst must step past all that its smaller strides reach.
func Permute[T ga.Number](alpha T, src strided.Block[T], axes []int, beta T, dst strided.Block[T]) error {
	if err := cmp.Or(fault.In("src", src.Check()), fault.In("dst", dst.Check()), checkAxes(src.Shape, axes, dst.Shape)); err != nil {
		return fault.In("linalg.Permute", err)
	}
	if slices.Contains(dst.Shape, 0) {
		return nil
	}
	var room [ga.MaxDims + 1]loop
	loops := room[:0]
	for i, axis := range axes {
		if dst.Shape[i] > 1 {
			loops = append(loops, loop{dst.Shape[i], strideOf(&dst, i), strideOf(&src, axis)})
		}
	}
	slices.SortFunc(loops, func(a, b loop) int { return cmp.Compare(a.dst, b.dst) })
	dstReach, srcReach := 1, 1
	for _, l := range loops {
		if l.dst < dstReach {
			return fault.In("linalg.Permute", fault.Argument.Errorf("dst has shape %s and strides %s, so its axes interleave", fault.Ints(dst.Shape), fault.Ints(dst.Strides)))
		}
		dstReach, srcReach = dstReach+(l.n-1)*l.dst, srcReach+(l.n-1)*l.src
	}
	to, from := kernel.Bytes(dst.Data[:dstReach]), kernel.Bytes(src.Data[:srcReach])
	if kernel.Address(to) < kernel.Address(from)+uintptr(len(from)) && kernel.Address(from) < kernel.Address(to)+uintptr(len(to)) {
		return fault.In("linalg.Permute", fault.Argument.Errorf("src and dst overlap"))
	}
	p := permutation[T]{alpha: alpha, beta: beta}
	outer := p.choosePlane(folded(loops))
	if p.transposing && (alpha != 1 || beta != 0) {
		p.space = newWorkspace()
		defer p.space.release()
	}
	p.walk(outer, dst.Data, src.Data)
	return nil
}

func checkAxes(src, axes, dst []int) error {
	ok := len(axes) == len(src)
	for axis := range src {
		ok = ok && slices.Contains(axes, axis)
	}
	if !ok {
		return fault.Argument.Errorf("axes %s are not a permutation of the %d axes of src", fault.Ints(axes), len(src))
	}
	if !slices.EqualFunc(axes, dst, func(axis, length int) bool { return src[axis] == length }) {
		return fault.Argument.Errorf("src has shape %s, which axes %s do not turn into dst's shape %s", fault.Ints(src), fault.Ints(axes), fault.Ints(dst))
	}
	return nil
}

func strideOf[T ga.Number](b *strided.Block[T], axis int) int {
	if b.Strides != nil {
		return b.Strides[axis]
	}
	stride := 1
	for _, length := range b.Shape[axis+1:] {
		stride *= length
	}
	return stride
}

// loop is one axis of a permutation: its length, and its stride on each side. Lists of loops have
// the innermost first.
type loop struct{ n, dst, src int }

// folded merges the loops that continue each other on both sides.
func folded(loops []loop) []loop {
	merged := loops[:0]
	for _, l := range loops {
		if last := len(merged) - 1; last >= 0 && l.dst == merged[last].n*merged[last].dst && l.src == merged[last].n*merged[last].src {
			merged[last].n *= l.n
		} else {
			merged = append(merged, l)
		}
	}
	return merged
}

// permutation leaves one plane of rows and columns to the kernels, and loops over the other axes.
// The columns are contiguous in dst. In src either they are too, or the rows are and it transposes.
type permutation[T ga.Number] struct {
	alpha, beta T
	rows, cols  loop
	transposing bool
	space       *workspace
}

// choosePlane takes the plane's axes from the loops, and returns the rest.
func (p *permutation[T]) choosePlane(loops []loop) []loop {
	p.rows, p.cols = loop{n: 1}, loop{1, 1, 1}
	if len(loops) > 0 && loops[0].dst == 1 {
		first := loops[0]
		across := slices.IndexFunc(loops, func(l loop) bool { return l.src == 1 })
		if across > 0 && first.src >= loops[across].n {
			p.rows, p.cols, p.transposing = loops[across], first, true
			return slices.Delete(loops, across, across+1)[1:]
		}
		if across == 0 {
			p.cols, loops = first, loops[1:]
		}
	}
	if len(loops) > 0 {
		p.rows, loops = loops[0], loops[1:]
	}
	return loops
}

func (p *permutation[T]) walk(outer []loop, dst, src []T) {
	switch last := len(outer) - 1; {
	case last >= 0:
		for i := range outer[last].n {
			p.walk(outer[:last], dst[i*outer[last].dst:], src[i*outer[last].src:])
		}
	case !p.transposing:
		p.combine(dst, src, p.rows, p.cols.n)
	case p.space == nil:
		kernel.Transpose(dst, p.rows.dst, src, p.cols.src, p.cols.n, p.rows.n)
	default:
		p.transposeByTiles(dst, src)
	}
}

// transposeByTiles passes the plane through a tile that stays in the first-level cache.
func (p *permutation[T]) transposeByTiles(dst, src []T) {
	const tileRows, tileRowBytes = 32, 512
	tileCols := tileRowBytes / kernel.SizeOf[T]()
	tile := gemm.Reserve[T](&p.space.result, tileRows*tileCols)
	for i := 0; i < p.rows.n; i += tileRows {
		for j := 0; j < p.cols.n; j += tileCols {
			rows, cols := min(tileRows, p.rows.n-i), min(tileCols, p.cols.n-j)
			kernel.Transpose(tile, cols, src[j*p.cols.src+i:], p.cols.src, cols, rows)
			p.combine(dst[i*p.rows.dst+j:], tile, loop{rows, p.rows.dst, cols}, cols)
		}
	}
}

// combine updates rows of cols contiguous elements.
func (p *permutation[T]) combine(dst, src []T, rows loop, cols int) {
	size := kernel.SizeOf[T]()
	runs := kernel.Rows{DstStride: rows.dst * size, SrcStride: rows.src * size, Bytes: cols * size, Count: rows.n}
	switch {
	case p.alpha == 1 && p.beta == 0:
		kernel.CopyRows(kernel.Bytes(dst), kernel.Bytes(src), runs)
	case p.beta == 1:
		update := kernel.Update{Op: kernel.ScaledSum, Kind: kernel.KindOf[T](), Scale: kernel.ScalarOf(p.alpha)}
		kernel.CombineRows(update, kernel.Bytes(dst), kernel.Bytes(src), runs)
	default:
		for i := range rows.n {
			scaleAdd(dst[i*rows.dst:][:cols], p.alpha, src[i*rows.src:][:cols], p.beta)
		}
	}
}

// scaleAdd sets dst = alpha*src + beta*dst, without reading dst if beta is zero.
func scaleAdd[T ga.Number](dst []T, alpha T, src []T, beta T) {
	if beta != 0 {
		kernel.Add(dst, alpha, src, beta, dst)
		return
	}
	if copy(dst, src); alpha != 1 {
		kernel.Scale(dst, alpha)
	}
}
