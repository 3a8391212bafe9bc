package ga

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/plan"
)

// halo is the ghost cells around every block of an array.
type halo struct {
	width    [MaxDims]int
	periodic [MaxDims]bool
}

// checkSize refuses ghosts with which an array's offsets could overflow.
func (h *halo) checkSize(shape []int, parts *[MaxDims]int) error {
	var padded [MaxDims]int
	for axis, length := range shape {
		padded[axis] = max(length+boundedProduct([]int{2, parts[axis], h.width[axis]}), 1)
	}
	if boundedProduct(padded[:len(shape)]) > plan.Limit {
		return fault.NoMemory.Errorf("shape %s with Ghosts%s is past the limit of 2^60 elements", fault.Ints(shape), fault.Ints(h.width[:len(shape)]))
	}
	return nil
}

// ghostMove copies a box from one block to the ghosts of another, or of the same one.
type ghostMove struct {
	shape    []int
	from, to ghostEnd
}

type ghostEnd struct {
	rank, offset int
	strides      []int
}

// image is a span as seen from another: moved by whole turns of a periodic axis.
type image struct{ span, turn int }

// ghostMoves lists the moves into the caller's ghosts, and those out of its blocks to the ranks
// that wanted picks. Both lists are in order of the other rank and then of the destination, so that
// the two ends of a message agree on its contents without asking.
func (d *distribution) ghostMoves(wanted func(rank int) bool) (in, out []ghostMove) {
	for _, block := range d.mine {
		var own [MaxDims]image
		var near [MaxDims][]image
		for axis, rest := len(d.axes)-1, block; axis >= 0; axis-- {
			spans := len(d.axes[axis].spans)
			own[axis].span, rest = rest%spans, rest/spans
			near[axis] = d.imagesNear(axis, own[axis].span)
		}
		// A block reaches the ghosts of exactly those images that reach its own.
		eachCombination(near[:len(d.axes)], func(other *[MaxDims]image) {
			if *other == own {
				return
			}
			move := d.moveBetween(other, &own)
			if in = append(in, move); wanted(move.from.rank) {
				out = append(out, d.moveBetween(&own, other))
			}
		})
	}
	slices.SortFunc(in, func(a, b ghostMove) int {
		return cmp.Or(cmp.Compare(a.from.rank, b.from.rank), cmp.Compare(a.to.offset, b.to.offset))
	})
	slices.SortFunc(out, func(a, b ghostMove) int {
		return cmp.Or(cmp.Compare(a.to.rank, b.to.rank), cmp.Compare(a.to.offset, b.to.offset))
	})
	return in, out
}

// imagesNear returns the images that a span and its ghosts meet, itself among them.
func (d *distribution) imagesNear(axis, number int) (images []image) {
	cuts, width := &d.axes[axis], d.halo.width[axis]
	length := cuts.spans[len(cuts.spans)-1].hi
	lo, hi := cuts.spans[number].lo-width, cuts.spans[number].hi+width
	if !d.halo.periodic[axis] {
		lo, hi = max(lo, 0), min(hi, length)
	}
	for lo < hi {
		within := wrap(lo, length)
		next := image{cuts.find(within), lo - within}
		images, lo = append(images, next), cuts.spans[next.span].hi+next.turn
	}
	return images
}

// eachCombination calls visit with every choice of one entry from each list, in row-major order.
func eachCombination[E any](lists [][]E, visit func(*[MaxDims]E)) {
	var choice [MaxDims]E
	var choose func(axis int)
	choose = func(axis int) {
		if axis == len(lists) {
			visit(&choice)
			return
		}
		for _, choice[axis] = range lists[axis] {
			choose(axis + 1)
		}
	}
	choose(0)
}

// wrap returns the index that i stands for on a periodic axis.
func wrap(i, length int) int {
	if i %= length; i < 0 {
		return i + length
	}
	return i
}

// moveBetween returns the move of what one image of a block has for the ghosts of another.
func (d *distribution) moveBetween(from, to *[MaxDims]image) ghostMove {
	var corner [MaxDims]int
	shape := make([]int, len(d.axes))
	for axis := range shape {
		spans, width := d.axes[axis].spans, d.halo.width[axis]
		source, target := &spans[from[axis].span], &spans[to[axis].span]
		corner[axis] = max(source.lo+from[axis].turn, target.lo+to[axis].turn-width)
		shape[axis] = min(source.hi+from[axis].turn, target.hi+to[axis].turn+width) - corner[axis]
	}
	return ghostMove{shape, d.endAt(from, &corner), d.endAt(to, &corner)}
}

// endAt returns where an image of a block stores an index, which may be among its ghosts.
func (d *distribution) endAt(block *[MaxDims]image, index *[MaxDims]int) ghostEnd {
	strides := make([]int, len(d.axes))
	number, blocks, offset, stride := 0, 1, 0, 1
	for axis := len(d.axes) - 1; axis >= 0; axis-- {
		spans := d.axes[axis].spans
		s := &spans[block[axis].span]
		number, blocks = number+block[axis].span*blocks, blocks*len(spans)
		strides[axis], offset, stride = stride, offset+(index[axis]-block[axis].turn+s.shift)*stride, stride*s.pitch
	}
	return ghostEnd{d.homes[number].rank, d.homes[number].base + offset, strides}
}
