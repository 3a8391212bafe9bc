package slab

import "fmt"

// chunkSize is the unit of commitment. It is a multiple of every common page
// size, and large enough that few small pieces need a system call.
const chunkSize = 256 << 10

// A chunk records a committed chunkSize bytes of a slab.
type chunk struct {
	slab         *slab
	index        int
	dirtyEnd     int // the chunk's free bytes from this offset of the slab on are zero
	kept         bool
	older, newer *chunk // its neighbours in the queue, while it is kept
}

// chunksTouched returns the chunks that overlap a span of bytes.
func (s span) chunksTouched() span {
	return span{s.start / chunkSize, (s.end + chunkSize - 1) / chunkSize}
}

// bytesOf returns the bytes of the chunk with an index.
func bytesOf(index int) span { return span{index * chunkSize, (index + 1) * chunkSize} }

// recorded returns the table's entries for a span of chunks. Those past the end
// of the table are left out; like the nil ones, they are uncommitted.
func (s *slab) recorded(chunks span) []*chunk {
	return s.chunks[min(chunks.start, len(s.chunks)):min(chunks.end, len(s.chunks))]
}

// firstUncommitted returns the first run of uncommitted chunks in a span of
// chunks, or an empty span.
func (s *slab) firstUncommitted(within span) span {
	run := within
	for i, c := range s.recorded(within) {
		switch index := within.start + i; {
		case c == nil:
		case index == run.start:
			run.start++
		default:
			return span{run.start, index}
		}
	}
	return run
}

func (s *slab) markCommitted(run span) {
	if short := run.end - len(s.chunks); short > 0 {
		s.chunks = append(s.chunks, make([]*chunk, short)...)
	}
	for i := run.start; i < run.end; i++ {
		s.chunks[i] = &chunk{slab: s, index: i}
	}
}

// claimChunks puts the chunks under b in use. For the piece at the front of b,
// it appends to dirty the spans that need zeroing, and counts the bytes that
// need committing.
func (a *Allocator) claimChunks(b *block, piece span, dirty []span) (_ []span, uncommitted int) {
	uncommitted = piece.chunksTouched().len() * chunkSize
	for _, c := range b.slab.recorded(b.chunksTouched()) {
		if c == nil {
			continue
		}
		if c.kept {
			a.kept.remove(c)
			a.stats.KeptBytes -= chunkSize
		}
		d := span{max(piece.start, bytesOf(c.index).start), min(piece.end, c.dirtyEnd)}
		if d.start >= piece.end {
			continue // only the block's padding reaches this chunk
		}
		uncommitted -= chunkSize
		switch last := len(dirty) - 1; {
		case d.len() <= 0:
		case last >= 0 && dirty[last].end == d.start:
			dirty[last].end = d.end
		default:
			dirty = append(dirty, d)
		}
	}
	return dirty, uncommitted
}

// keepChunks marks a freed span dirty, and keeps those of its chunks that lie
// wholly in the hole around it. It queues them back to front, so that the front,
// where the next piece will start, is the last to be released.
func (a *Allocator) keepChunks(s *slab, freed, hole span) {
	chunks := s.recorded(freed.chunksTouched())
	for i := len(chunks) - 1; i >= 0; i-- {
		c := chunks[i]
		if c == nil {
			continue
		}
		bytes := bytesOf(c.index)
		c.dirtyEnd = max(c.dirtyEnd, min(freed.end, bytes.end))
		if hole.start <= bytes.start && bytes.end <= hole.end {
			a.kept.push(c)
			a.stats.KeptBytes += chunkSize
		}
	}
}

// trimTo releases the oldest kept chunks until at most limit bytes are kept.
func (a *Allocator) trimTo(limit int) error {
	for a.stats.KeptBytes > limit {
		s, run := a.kept.oldestRun(a.stats.KeptBytes - limit)
		size := run.len() * chunkSize
		if err := a.backing.Release(s.region, run.start*chunkSize, size); err != nil {
			return fmt.Errorf("slab: release %d bytes: %w", size, err)
		}
		chunks := s.recorded(run)
		for _, c := range chunks {
			a.kept.remove(c)
		}
		clear(chunks)
		a.stats.KeptBytes -= size
		a.stats.CommittedBytes -= size
	}
	return nil
}

// A chunkQueue holds the kept chunks in the order in which they were freed.
type chunkQueue struct{ oldest, newest *chunk }

func (q *chunkQueue) push(c *chunk) {
	c.kept, c.older = true, q.newest
	if q.newest != nil {
		q.newest.newer = c
	} else {
		q.oldest = c
	}
	q.newest = c
}

func (q *chunkQueue) remove(c *chunk) {
	if c.older != nil {
		c.older.newer = c.newer
	} else {
		q.oldest = c.newer
	}
	if c.newer != nil {
		c.newer.older = c.older
	} else {
		q.newest = c.older
	}
	c.kept, c.older, c.newer = false, nil, nil
}

// oldestRun returns the oldest chunks for as long as they are adjacent, so that
// one call can release them, and stops once they cover size bytes.
func (q *chunkQueue) oldestRun(size int) (*slab, span) {
	s, run := q.oldest.slab, span{q.oldest.index, q.oldest.index + 1}
	for c := q.oldest.newer; c != nil && c.slab == s && run.len()*chunkSize < size; c = c.newer {
		switch c.index {
		case run.start - 1:
			run.start--
		case run.end:
			run.end++
		default:
			return s, run
		}
	}
	return s, run
}
