package plan

import "github.com/go-pgas/pgas/internal/kernel"

// Pack fills packed with the next bytes of data. That many must remain.
func (c *Cursor) Pack(packed, data []byte) {
	for len(packed) > 0 {
		origin, runs := c.WholeRuns(len(packed))
		if packed = packRuns(packed, data, origin, runs); len(packed) > 0 {
			rows, blocks, distance := c.TakePacked(len(packed))
			size := rows.Count * rows.Bytes
			kernel.CopyNest(packed, data, new(Swap(rows)), []kernel.Turns{{Count: blocks, DstStride: size, SrcStride: distance}})
			packed = packed[blocks*size:]
		}
	}
}

// Unpack spreads packed over the next bytes of data. That many must remain.
func (c *Cursor) Unpack(data, packed []byte) {
	for len(packed) > 0 {
		origin, runs := c.WholeRuns(len(packed))
		if packed = unpackRuns(data, packed, origin, runs); len(packed) > 0 {
			rows, blocks, distance := c.TakePacked(len(packed))
			size := rows.Count * rows.Bytes
			kernel.CopyNest(data, packed, &rows, []kernel.Turns{{Count: blocks, DstStride: distance, SrcStride: size}})
			packed = packed[blocks*size:]
		}
	}
}

// Runs of one word have a loop of their own, since a loop that also makes calls keeps nothing in
// registers.
const word = 8

func packRuns(packed, data []byte, origin int, runs []Run) (rest []byte) {
	at := 0
	for i := 0; i < len(runs); i++ {
		for ; i < len(runs) && runs[i].Bytes == word; i, at = i+1, at+word {
			from := origin + runs[i].Offset
			*(*[word]byte)(packed[at : at+word]) = [word]byte(data[from : from+word])
		}
		if i < len(runs) {
			kernel.Copy(packed[at:], data[origin+runs[i].Offset:][:runs[i].Bytes])
			at += runs[i].Bytes
		}
	}
	return packed[at:]
}

func unpackRuns(data, packed []byte, origin int, runs []Run) (rest []byte) {
	at := 0
	for i := 0; i < len(runs); i++ {
		for ; i < len(runs) && runs[i].Bytes == word; i, at = i+1, at+word {
			to := origin + runs[i].Offset
			*(*[word]byte)(data[to : to+word]) = [word]byte(packed[at : at+word])
		}
		if i < len(runs) {
			kernel.Copy(data[origin+runs[i].Offset:], packed[at:][:runs[i].Bytes])
			at += runs[i].Bytes
		}
	}
	return packed[at:]
}

// WholeRuns passes and returns as much of an irregular plan's list as fits in limit bytes, with
// what to add to its offsets. It returns nothing from the middle of a run.
func (c *Cursor) WholeRuns(limit int) (origin int, runs []Run) {
	p := c.plan
	if c.block.Count > 0 || p.runs == nil || c.left == 0 {
		return 0, nil
	}
	c.wrapList()
	runs = p.runs[c.next:]
	n, taken := len(runs), c.left
	if len(p.loops) > 0 || limit < c.left {
		for n, taken = 0, 0; n < len(runs) && taken+runs[n].Bytes <= limit; n++ {
			taken += runs[n].Bytes
		}
	}
	c.next += n
	c.left -= taken
	return c.origin, runs[:n]
}
