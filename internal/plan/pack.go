package plan

import "github.com/go-pgas/pgas/internal/kernel"

// Pack fills packed with the next bytes of data. That many must remain.
func (c *Cursor) Pack(packed, data []byte) {
	for done := 0; done < len(packed); {
		for _, run := range c.wholeRuns(len(packed) - done) {
			move(packed[done:], data[c.origin+run.Offset:][:run.Bytes])
			done += run.Bytes
		}
		if done < len(packed) {
			b := c.Take(len(packed) - done)
			kernel.CopyRows(packed, data, Swap(b.Packed(done)))
			done += b.Count * b.Bytes
		}
	}
}

// Unpack spreads packed over the next bytes of data. That many must remain.
func (c *Cursor) Unpack(data, packed []byte) {
	for done := 0; done < len(packed); {
		for _, run := range c.wholeRuns(len(packed) - done) {
			move(data[c.origin+run.Offset:], packed[done:][:run.Bytes])
			done += run.Bytes
		}
		if done < len(packed) {
			b := c.Take(len(packed) - done)
			kernel.CopyRows(data, packed, b.Packed(done))
			done += b.Count * b.Bytes
		}
	}
}

// wholeRuns passes and returns as much of the current turn's list as fits in limit bytes, so
// that lists of short runs are copied in a tight loop.
func (c *Cursor) wholeRuns(limit int) []Run {
	if c.block.Count > 0 {
		return nil
	}
	runs, n, taken := c.plan.runs[c.next:], 0, 0
	for n < len(runs) && taken+runs[n].Bytes <= limit {
		taken += runs[n].Bytes
		n++
	}
	c.next += n
	c.left -= taken
	return runs[:n]
}

func move(dst, src []byte) {
	if len(src) == 8 {
		*(*[8]byte)(dst) = [8]byte(src)
	} else {
		copy(dst, src)
	}
}
