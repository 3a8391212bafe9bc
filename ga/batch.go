package ga

import (
	"cmp"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

// This file is how a sweep cuts blocks into tiles, and fetches what they lack.

// batch is tiles that wait for elements.
type batch[T Number] struct {
	tiles   []tile
	buffer  []T // the operands' parts that were fetched, packed, in order
	request win.Request
}

const (
	batchBytes = 256 << 10 // so that both batches stay in the second-level cache
	// Each batch that crosses a network waits for its owners to stop computing and serve it.
	remoteBatchBytes = 1 << 20
	batchTiles       = 256 // also the most transfers that a copy leaves unwaited
	// A tile ends where a block of an operand does, unless that would leave fewer indices than this.
	shortestCut = 32
	// Shorter rows of an operand are copied together, by one call that fetches ahead, before they are used.
	shortestRowBytes = 1 << 10
)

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
	if s.room == 0 {
		s.room = s.capacity()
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

func (s *sweep[T]) capacity() int {
	bytes := batchBytes
	for _, o := range s.operands {
		for rank := range o.array.rt.Size() {
			if o.array.memory.Window().Remote(rank) {
				bytes = remoteBatchBytes
			}
		}
	}
	return max(bytes/kernel.SizeOf[T](), len(s.operands))
}

// tileShape returns the largest tile of a block whose operands fit in a batch.
func (s *sweep[T]) tileShape(block *tile) (most [MaxDims]int) {
	room := s.room / len(s.operands)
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
	if len(b.tiles) == batchTiles || len(b.buffer)+lacking > s.room {
		s.filling ^= 1
		b = &s.batches[s.filling]
		if err := s.finish(b, visit); err != nil {
			return err
		}
	}
	if cap(b.buffer) < s.room {
		b.buffer = make([]T, 0, s.room)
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
