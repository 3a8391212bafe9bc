package plan

import "github.com/go-pgas/pgas/internal/kernel"

// Block is Count runs of Bytes bytes, Stride apart, from Offset on.
type Block struct{ Offset, Bytes, Count, Stride int }

// Cursor is a position in a plan. It can stop at any byte and go on later.
type Cursor struct {
	plan   *Plan
	base   int
	left   int
	block  Block // what remains of the current block
	used   int   // bytes already taken from its first run
	origin int   // where the current turn of the outer loops starts
	turn   int   // how many turns of the outer loops have begun
	step   int   // turns left before the innermost of them wraps
	next   int   // the next entry of an irregular plan's list
}

// Walk returns a cursor at the start of p, with base added to every position.
func (p *Plan) Walk(base int) Cursor {
	return Cursor{plan: p, base: base + p.offset, left: p.size, next: len(p.runs)}
}

// Left returns how many bytes remain.
func (c *Cursor) Left() int { return c.left }

// load makes the next block current. A block is the innermost loop of a regular plan, or one
// entry of an irregular plan's list.
func (c *Cursor) load() {
	p := c.plan
	switch last := len(p.loops) - 1; {
	case p.runs != nil:
		c.wrapList()
		run := p.runs[c.next]
		c.next++
		c.block = Block{c.origin + run.Offset, run.Bytes, 1, 0}
	case last < 0:
		c.block = Block{c.base, p.run, 1, 0}
	default:
		c.nextTurn(p.loops[:last])
		c.block = Block{c.origin, p.run, p.loops[last].Count, p.loops[last].Stride}
	}
}

// wrapList begins the next turn of an irregular plan if its list is used up.
func (c *Cursor) wrapList() {
	if c.next == len(c.plan.runs) {
		c.nextTurn(c.plan.loops)
		c.next = 0
	}
}

// nextTurn advances the outer loops. It divides only when the innermost of them wraps, which
// spares the cursor an index for each loop, and so a limit on their number.
func (c *Cursor) nextTurn(outer []Loop) {
	switch {
	case len(outer) == 0:
		c.origin = c.base
	case c.step > 0:
		c.origin += outer[len(outer)-1].Stride
		c.step--
	default:
		c.origin, c.step = c.base, outer[len(outer)-1].Count-1
		for i, turn := len(outer)-1, c.turn; turn > 0; i-- {
			c.origin += turn % outer[i].Count * outer[i].Stride
			turn /= outer[i].Count
		}
	}
	c.turn++
}

// peek returns the block ahead: the rest of a run that was begun, or else whole runs.
func (c *Cursor) peek() Block {
	if c.block.Count == 0 {
		c.load()
	}
	if c.used > 0 {
		return Block{c.block.Offset + c.used, c.block.Bytes - c.used, 1, 0}
	}
	return c.block
}

// advance passes count pieces of n bytes: whole runs, or parts of one run.
func (c *Cursor) advance(count, n int) {
	c.left -= count * n
	if n != c.block.Bytes {
		if c.used += count * n; c.used < c.block.Bytes {
			return
		}
		c.used, count = 0, 1
	}
	c.block.Offset += count * c.block.Stride
	c.block.Count -= count
}

// Take returns the next block of at most limit bytes. Bytes must remain, and limit be positive.
func (c *Cursor) Take(limit int) Block {
	b := c.peek()
	if b.Bytes >= limit {
		b.Bytes, b.Count = limit, 1
	} else if b.Count*b.Bytes > limit {
		b.Count = limit / b.Bytes
	}
	c.advance(b.Count, b.Bytes)
	return b
}

// TakePacked takes the next block of at most limit bytes, and as many more like it as follow at a
// fixed distance and fit. It returns the first one's rows against packed bytes, the number of
// blocks, and that distance. Small blocks of many dimensions so share the cost of finding them.
func (c *Cursor) TakePacked(limit int) (rows kernel.Rows, blocks, distance int) {
	b, p := c.Take(limit), c.plan
	size, outer := b.Count*b.Bytes, len(p.loops)-2
	if c.step == 0 || p.runs != nil || size != p.run*p.loops[outer+1].Count {
		return b.Packed(0), 1, 0
	}
	more := c.step
	if (more+1)*size > limit {
		more = limit/size - 1
	}
	distance = p.loops[outer].Stride
	c.origin, c.turn, c.step, c.left = c.origin+more*distance, c.turn+more, c.step-more, c.left-more*size
	return b.Packed(0), more + 1, distance
}

// Span returns the contiguous bytes ahead without passing them. Bytes must remain.
func (c *Cursor) Span() (offset, n int) {
	b := c.peek()
	return b.Offset, b.Bytes
}

// Skip passes n bytes.
func (c *Cursor) Skip(n int) {
	for n > 0 {
		b := c.Take(n)
		n -= b.Count * b.Bytes
	}
}

// AppendRuns appends the runs ahead, merging neighbours, until the list has maxRuns entries or
// maxBytes have been passed.
func (c *Cursor) AppendRuns(runs []Run, maxRuns, maxBytes int) []Run {
	for c.left > 0 && maxBytes > 0 && len(runs) < maxRuns {
		offset, n := c.Span()
		n = min(n, maxBytes)
		c.advance(1, n)
		maxBytes -= n
		if last := len(runs) - 1; last >= 0 && runs[last].Offset+runs[last].Bytes == offset {
			runs[last].Bytes += n
		} else {
			runs = append(runs, Run{offset, n})
		}
	}
	return runs
}

// Pair returns the most rows that two blocks have in common from their starts.
func Pair(dst, src Block) kernel.Rows {
	n := min(dst.Bytes, src.Bytes)
	dst, src = dst.cut(n), src.cut(n)
	return kernel.Rows{
		Dst: dst.Offset, DstStride: dst.Stride,
		Src: src.Offset, SrcStride: src.Stride,
		Bytes: n, Count: min(dst.Count, src.Count),
	}
}

// cut views the start of b as runs of n bytes, which is at most their present length.
func (b Block) cut(n int) Block {
	if b.Bytes == n {
		return b
	}
	return Block{b.Offset, n, b.Bytes / n, n}
}

// Match passes and returns the next rows that two cursors have in common.
func Match(dst, src *Cursor) kernel.Rows {
	rows := Pair(dst.peek(), src.peek())
	dst.advance(rows.Count, rows.Bytes)
	src.advance(rows.Count, rows.Bytes)
	return rows
}

// Packed returns the rows that pair b, as the destination, with packed bytes from offset on.
func (b Block) Packed(offset int) kernel.Rows {
	return kernel.Rows{Dst: b.Offset, DstStride: b.Stride, Src: offset, SrcStride: b.Bytes, Bytes: b.Bytes, Count: b.Count}
}

// Swap exchanges the two sides of rows.
func Swap(r kernel.Rows) kernel.Rows {
	r.Dst, r.DstStride, r.Src, r.SrcStride = r.Src, r.SrcStride, r.Dst, r.DstStride
	return r
}

// Finish passes all that remains.
func (c *Cursor) Finish() { c.left = 0 }
