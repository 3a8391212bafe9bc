package ga

import (
	"slices"
	"sync"

	"github.com/go-pgas/pgas/internal/kernel"
)

// A sweep is the engine of the collective mathematics. Each rank visits its own blocks of one
// array, the guide, with the matching elements of some operands. Where those are in memory that it
// can address, it reads them in place. Otherwise it cuts the block into tiles and fetches what they
// lack in batches, one of which travels while the one before is worked on.
type sweep[T Number] struct {
	piece[T]
	batches [2]batch[T]
	filling int    // which batch takes new tiles
	room    int    // the most elements in a batch, or 0 until a block lacks some
	flat    [1]int // the extent of a guide that is visited as one run
}

// sweeps keeps idle sweeps, with their buffers, by element kind.
var sweeps [kernel.Complex128 + 1]sync.Pool

// sweepOver calls visit for pieces that together are the caller's part of the guide, whose storage
// is own. The pieces and their order depend only on the layouts and the engines.
func sweepOver[D, T Number](guide *Array[D], operands []operand[T], need need, visit func(own []D, p *piece[T]) error) error {
	pool := &sweeps[kernel.KindOf[T]()]
	s, ok := pool.Get().(*sweep[T])
	if !ok {
		s = new(sweep[T])
	}
	s.prepare(guide.shape, operands, need)
	s.room = 0
	err := guide.memory.Window().Borrow(func(own []D) error {
		return pinned(operands, func() (err error) {
			visit := func() error { return visit(own, &s.piece) }
			if need == anyOrder && storedAlike(guide, operands) {
				return s.visitAll(len(own), visit)
			}
			for _, block := range guide.dist.mine {
				if t, ok := ownTile(guide, block); ok {
					if err = s.feed(&t, visit); err != nil {
						break
					}
				}
			}
			return s.drain(err, visit)
		})
	})
	s.forget()
	pool.Put(s)
	return err
}

// ownTile returns the part of one of the caller's blocks that is in the array or patch.
func ownTile[T Number](a *Array[T], block int) (t tile, ok bool) {
	var w walk
	if !a.aimAtBlock(&w, block) {
		return t, false
	}
	w.begin(a.dist)
	for axis, origin := range a.origin {
		t.lo[axis] = w.lo[axis] - origin
	}
	t.shape, t.own = w.shape, place{w.offset, w.strides}
	return t, true
}

// pinned runs work while the operands cannot be freed.
func pinned[T Number](operands []operand[T], work func() error) error {
	if len(operands) == 0 {
		return work()
	}
	return holding(operands[0].array, func() error { return pinned(operands[1:], work) })
}

// holding runs work while an array, which may be nil, cannot be freed.
func holding[T Number](a *Array[T], work func() error) error {
	if a == nil {
		return work()
	}
	return a.memory.Window().Borrow(func([]T) error { return work() })
}

// storedAlike reports whether the caller's storage holds nothing but elements of the guide, and
// that of each operand the matching ones at the same places.
func storedAlike[D, T Number](guide *Array[D], operands []operand[T]) bool {
	for _, o := range operands {
		if a := o.array; a.isPatch || a.dist.halo != nil || o.follows != sameAxes() || !a.dist.storesLike(guide.dist) {
			return false
		}
	}
	return !guide.isPatch && guide.dist.halo == nil
}

func (d *distribution) storesLike(e *distribution) bool {
	return d == e || slices.Equal(d.mine, e.mine) &&
		slices.EqualFunc(d.axes, e.axes, func(a, b axis) bool { return slices.Equal(a.spans, b.spans) }) &&
		!slices.ContainsFunc(d.mine, func(block int) bool { return d.homes[block].base != e.homes[block].base })
}

// visitAll visits the n elements of arrays that are stored alike as one run, however many blocks
// they make.
func (s *sweep[T]) visitAll(n int, visit func() error) error {
	if n == 0 {
		return nil
	}
	whole := place{strides: [MaxDims]int{1}}
	s.flat[0], s.extent, s.tile = n, s.flat[:], tile{shape: [MaxDims]int{n}, own: whole}
	for i, o := range s.operands {
		s.views[i] = view[T]{o.array.memory.Window().Local(), whole}
	}
	return visit()
}

// evaluate is an operation that sets each element of dst from the matching ones of the operands.
func evaluate[D, T Number](op *operation, dst *Array[D], operands []operand[T], need need, visit func(own []D, p *piece[T]) error) error {
	return op.run(func() error {
		f := frameOf(dst)
		return separate(op, &f, operands, func() error { return sweepOver(dst, operands, need, visit) })
	})
}
