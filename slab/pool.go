package slab

// maxSpares bounds the block records that a pool holds for reuse. They keep
// steady traffic off the Go heap; past the bound they go to the collector.
const maxSpares = 1024

// A span is a half-open range, of a slab's bytes or of its chunks.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// A block is a span of a slab's bytes, either free or under one piece.
type block struct {
	span
	slab          *slab
	before, after *block // its neighbours in the slab
	prev, next    *block // its neighbours in a bin, while it is free
	serial        uint64 // of its piece, or 0 while it is free
}

func (b *block) free() bool { return b != nil && b.serial == 0 }

// A pool splits and merges the blocks of its slabs.
type pool struct {
	bins      bins
	used      int // bytes in blocks that are not free
	doublings int // of the size of a regular slab
	spares    []*block
}

// add makes the whole of a new slab free.
func (p *pool) add(s *slab) {
	p.bins.insert(&block{span: span{0, len(s.region.Bytes)}, slab: s})
}

// take returns a block of exactly size bytes, or nil if there is no room. The
// size is one that roundToBin gave.
func (p *pool) take(size int) *block {
	hole := p.bins.find(size)
	if hole == nil {
		return nil
	}
	p.used += size
	if hole.len() == size {
		p.bins.remove(hole)
		return hole
	}
	b := p.newBlock()
	b.span, b.slab = span{hole.start, hole.start + size}, hole.slab
	link(hole.before, b)
	link(b, hole)
	p.bins.resize(hole, span{b.end, hole.end})
	return b
}

// put frees b and returns the free span that it has become part of.
func (p *pool) put(b *block) span {
	p.used -= b.len()
	b.serial = 0
	hole := b.span
	if before := b.before; before.free() {
		hole.start = before.start
		p.bins.remove(before)
		p.drop(before)
	}
	if after := b.after; after.free() {
		hole.end = after.end
		p.drop(b)
		p.bins.resize(after, hole)
		return hole
	}
	b.span = hole
	p.bins.insert(b)
	return hole
}

func (p *pool) newBlock() *block {
	last := len(p.spares) - 1
	if last < 0 {
		return new(block)
	}
	b := p.spares[last]
	p.spares = p.spares[:last]
	return b
}

// drop takes out of its slab a block that a neighbour has absorbed.
func (p *pool) drop(b *block) {
	link(b.before, b.after)
	b.before, b.after = nil, nil
	if len(p.spares) < maxSpares {
		p.spares = append(p.spares, b)
	}
}

// link makes two blocks neighbours; nil stands for an end of the slab.
func link(before, after *block) {
	if before != nil {
		before.after = after
	}
	if after != nil {
		after.before = before
	}
}
