package ga

import (
	"slices"

	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/win"
)

// Piece is the part of a box that lies in one block, and the rank that holds it.
type Piece struct {
	Box
	Rank int
}

// Owner returns the rank that holds an element (NGA_Locate).
func (a *Array[T]) Owner(index []int) (int, error) {
	var at [1]win.Point
	if a.usable() != nil || len(index) != len(a.shape) || a.locate(at[:], index) >= 0 {
		return -1, a.failed("Owner", a.badIndex(index))
	}
	return at[0].Rank, nil
}

// Locate cuts a box along the edges of blocks, and returns the pieces in row-major order
// (NGA_Locate_region).
func (a *Array[T]) Locate(box Box) ([]Piece, error) {
	var pieces []Piece
	err := a.eachPiece(&box, func(w walk) { pieces = append(pieces, Piece{a.boxOf(&w), w.rank}) })
	return pieces, a.failed("Locate", err)
}

// Blocks returns the boxes that a rank holds, in the order in which [Array.Access] lends them there
// (NGA_Distribution, for each block). A rank without data has none.
func (a *Array[T]) Blocks(rank int) ([]Box, error) {
	boxes, err := a.blocksOf(rank)
	return boxes, a.failed("Blocks", err)
}

// Distribution returns the smallest box around all that a rank holds, which is its block if it has
// just one, and is empty if it has none (NGA_Distribution).
func (a *Array[T]) Distribution(rank int) (Box, error) {
	boxes, err := a.blocksOf(rank)
	if len(boxes) == 0 {
		return Box{make([]int, len(a.shape)), make([]int, len(a.shape))}, a.failed("Distribution", err)
	}
	hull := boxes[0]
	for _, box := range boxes[1:] {
		for axis := range hull.Lo {
			hull.Lo[axis], hull.Hi[axis] = min(hull.Lo[axis], box.Lo[axis]), max(hull.Hi[axis], box.Hi[axis])
		}
	}
	return hull, nil
}

func (a *Array[T]) blocksOf(rank int) (boxes []Box, err error) {
	if err := a.usable(); err != nil {
		return nil, err
	}
	if err := (*job.Group)(a.rt.Comm()).Check(rank); err != nil {
		return nil, err
	}
	err = a.eachPiece(new(a.Bounds()), func(w walk) {
		if w.rank == rank {
			boxes = append(boxes, a.boxOf(&w))
		}
	})
	return boxes, err
}

// Starts returns, for each axis, the indices at which its blocks start, as [Irregular] takes them
// (GA_Nblock, GA_Get_block_info). It is nil for an array that cannot be used.
func (a *Array[T]) Starts() [][]int {
	if a.usable() != nil {
		return nil
	}
	all := make([][]int, len(a.shape))
	for axis, origin := range a.origin {
		all[axis] = []int{0}
		if cuts := &a.dist.axes[axis]; a.shape[axis] > 0 {
			for _, s := range cuts.spans[cuts.find(origin):cuts.find(origin+a.shape[axis]-1)] {
				all[axis] = append(all[axis], s.hi-origin)
			}
		}
	}
	return all
}

// SameLayout reports whether two arrays or patches have the same group, shape, blocks and owners
// (GA_Compare_distr). [Array.Access] then lends the same boxes of both in the same order, though
// their strides may differ. Of mirrored arrays it compares the caller's copies.
func SameLayout[T, U Number](a *Array[T], b *Array[U]) bool {
	if a.Err() != nil || b.Err() != nil || a.rt.Comm() != b.rt.Comm() || a.dist.mirrored != b.dist.mirrored || !slices.Equal(a.shape, b.shape) {
		return false
	}
	if slices.Contains(a.shape, 0) || a.dist == b.dist && slices.Equal(a.origin, b.origin) {
		return true
	}
	var v, w walk
	for axis, length := range a.shape {
		v.lo[axis], v.hi[axis] = a.origin[axis], a.origin[axis]+length
		w.lo[axis], w.hi[axis] = b.origin[axis], b.origin[axis]+length
	}
	v.begin(a.dist)
	for w.begin(b.dist); v.rank == w.rank && v.corner == w.corner && v.shape == w.shape; w.next() {
		if !v.next() {
			return true
		}
	}
	return false
}

// eachPiece checks a box, and calls visit with a walk at each of its pieces.
func (a *Array[T]) eachPiece(box *Box, visit func(walk)) error {
	var w walk
	var packed [MaxDims]int
	n, ok := a.aim(&w, box, &packed)
	if !ok {
		return a.misfit(box)
	}
	if err := a.usable(); err != nil || n == 0 {
		return err
	}
	w.begin(a.dist)
	for more := true; more; more = w.next() {
		visit(w)
	}
	return nil
}

// boxOf returns a walk's current piece in the array's own indices.
func (a *Array[T]) boxOf(w *walk) Box {
	dims := len(a.shape)
	both := make([]int, 2*dims)
	for axis, origin := range a.origin {
		both[axis] = w.lo[axis] + w.corner[axis] - origin
		both[dims+axis] = both[axis] + w.shape[axis]
	}
	return Box{both[:dims:dims], both[dims:]}
}
