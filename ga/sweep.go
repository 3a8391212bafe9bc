package ga

import (
	"cmp"
	"slices"
	"sync"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

// A sweep is the engine of the collective mathematics. Each rank visits its own blocks of one
// array, the guide, with the matching elements of some operands. Where those are in memory that it
// can address, it reads them in place. Otherwise it cuts the block into tiles and fetches what they
// lack in batches, one of which travels while the one before is worked on.
type sweep[T Number] struct {
	piece[T]
	batches [2]batch[T]
	filling int    // which batch takes new tiles
	flat    [1]int // the extent of a guide that is visited as one run
}

// batch is tiles that wait for elements.
type batch[T Number] struct {
	tiles   []tile
	buffer  []T // the operands' parts that were fetched, packed, in order
	request win.Request
}

const (
	batchBytes = 256 << 10 // so that both batches stay in the second-level cache
	batchTiles = 256       // also the most transfers that a copy leaves unwaited
	// A tile ends where a block of an operand does, unless that would leave fewer indices than this.
	shortestCut = 32
	// Shorter rows of an operand are copied together, by one call that fetches ahead, before they are used.
	shortestRowBytes = 1 << 10
)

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

// mapped returns the storage in which the caller can read all of a walk's box, of n elements, or
// nil if there is none.
func mapped[T Number](a *Array[T], w *walk, n int) []T {
	window := a.memory.Window()
	if window.Remote(w.rank) || elementsIn(w.shape[:len(a.shape)]) != n {
		return nil
	}
	storage, _ := window.Shared(w.rank) // if this fails, so does the get that takes its place
	return storage
}

// atHand is mapped, unless the box is many short rows apart from each other.
func (s *sweep[T]) atHand(o *operand[T], w *walk, n int) []T {
	const manyRows = 16
	if last := len(o.array.shape) - 1; s.need != boxed && last > 0 && w.strides[last-1] != w.shape[last] &&
		w.shape[last] < shortestRowBytes/kernel.SizeOf[T]() && n >= manyRows*w.shape[last] {
		return nil
	}
	return mapped(o.array, w, n)
}

// point makes a tile the current piece. Operands that are not mapped are taken from the
// start of fetched, whose rest it returns; it fails if they are not there.
func (s *sweep[T]) point(t *tile, fetched []T) (rest []T, ok bool) {
	var w walk
	for i := range s.operands {
		o := &s.operands[i]
		n := o.begin(&w, t)
		switch storage := s.atHand(o, &w, n); {
		case storage != nil:
			s.views[i] = view[T]{storage, place{w.offset, o.inGuideOrder(&w.strides)}}
		case n <= len(fetched):
			strides := packedStrides(&w, len(o.array.shape))
			s.views[i], fetched = view[T]{fetched[:n], place{0, o.inGuideOrder(&strides)}}, fetched[n:]
		default:
			return nil, false
		}
	}
	s.tile = *t
	return fetched, true
}

// feed visits a block, now or once its operands have come.
func (s *sweep[T]) feed(block *tile, visit func() error) error {
	if _, ok := s.point(block, nil); ok {
		return visit()
	}
	dims, most, t := len(s.extent), s.tileShape(block), *block
	for axis := 0; axis >= 0; {
		for ; axis < dims; axis++ {
			t.shape[axis] = s.cut(axis, t.lo[axis], min(most[axis], block.lo[axis]+block.shape[axis]-t.lo[axis]))
		}
		t.own.offset = block.own.offset
		for i := range dims {
			t.own.offset += (t.lo[i] - block.lo[i]) * block.own.strides[i]
		}
		if err := s.fetch(&t, visit); err != nil {
			return err
		}
		for axis = dims - 1; axis >= 0; axis-- {
			if t.lo[axis] += t.shape[axis]; t.lo[axis] < block.lo[axis]+block.shape[axis] {
				break
			}
			t.lo[axis] = block.lo[axis]
		}
	}
	return nil
}

func (s *sweep[T]) capacity() int { return max(batchBytes/kernel.SizeOf[T](), len(s.operands)) }

// tileShape returns the largest tile of a block whose operands fit in a batch.
func (s *sweep[T]) tileShape(block *tile) (most [MaxDims]int) {
	room := s.capacity() / len(s.operands)
	if s.operands[0].transposed() {
		const shortestRow = 64 // of the result; the rows that travel are then as long as can be
		most[0] = min(block.shape[0], room/shortestRow)
		most[1] = room / most[0]
		return most
	}
	for axis := len(s.extent) - 1; axis >= 0; axis-- {
		most[axis] = min(block.shape[axis], room)
		room /= most[axis]
	}
	return most
}

// cut shortens a tile that starts at lo so that it stays in one block of each operand, which may
// then be at hand, or come in one message.
func (s *sweep[T]) cut(guideAxis, lo, length int) int {
	for _, o := range s.operands {
		for axis, origin := range o.array.origin {
			if int(o.follows[axis]) != guideAxis {
				continue
			}
			along, least := &o.array.dist.axes[axis], shortestCut
			if s.need != boxed && guideAxis == len(s.extent)-1 {
				least = shortestRowBytes / kernel.SizeOf[T]()
			}
			if left := along.spans[along.find(origin+lo)].hi - origin - lo; left >= least {
				length = min(length, left)
			}
		}
	}
	return length
}

// fetch visits a tile that lacks nothing, and adds any other to a batch.
func (s *sweep[T]) fetch(t *tile, visit func() error) error {
	if _, ok := s.point(t, nil); ok {
		return visit()
	}
	var w walk
	lacking, remote := 0, false
	for i := range s.operands {
		o := &s.operands[i]
		if n := o.begin(&w, t); s.atHand(o, &w, n) == nil {
			lacking, remote = lacking+n, remote || o.array.memory.Window().Remote(w.rank)
		}
	}
	b := &s.batches[s.filling]
	if len(b.tiles) == batchTiles || len(b.buffer)+lacking > s.capacity() {
		s.filling ^= 1
		b = &s.batches[s.filling]
		if err := s.finish(b, visit); err != nil {
			return err
		}
	}
	if cap(b.buffer) < s.capacity() {
		b.buffer = make([]T, 0, s.capacity())
	}
	for i := range s.operands {
		o := &s.operands[i]
		if n := o.begin(&w, t); s.atHand(o, &w, n) == nil {
			used, strides := len(b.buffer), packedStrides(&w, len(o.array.shape))
			b.buffer = b.buffer[:used+n]
			if err := startWalk(o.array, &b.request, win.Get, &w, b.buffer[used:], &strides); err != nil {
				return err
			}
		}
	}
	if b.tiles = append(b.tiles, *t); len(b.tiles) == 1 && !remote {
		return s.finish(b, visit) // it came through shared memory, and is still in the cache
	}
	return nil
}

// finish waits for a batch, visits its tiles, and leaves it empty.
func (s *sweep[T]) finish(b *batch[T], visit func() error) error {
	err, fetched := b.request.Wait(), b.buffer
	for i := 0; i < len(b.tiles) && err == nil; i++ {
		fetched, _ = s.point(&b.tiles[i], fetched)
		err = visit()
	}
	b.tiles, b.buffer = b.tiles[:0], b.buffer[:0]
	return err
}

// drain finishes both batches. After an error it only waits, so that nothing writes to them later.
func (s *sweep[T]) drain(err error, visit func() error) error {
	for _, i := range [...]int{s.filling ^ 1, s.filling} {
		b := &s.batches[i]
		if err != nil {
			b.tiles = b.tiles[:0]
		}
		if len(b.buffer) > 0 {
			err = cmp.Or(err, s.finish(b, visit))
		}
	}
	return err
}

// evaluate is an operation that sets each element of dst from the matching ones of the operands.
func evaluate[D, T Number](op *operation, dst *Array[D], operands []operand[T], need need, visit func(own []D, p *piece[T]) error) error {
	return op.run(func() error {
		f := frameOf(dst)
		return separate(op, &f, operands, func() error { return sweepOver(dst, operands, need, visit) })
	})
}
