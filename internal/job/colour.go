package job

import "github.com/go-pgas/pgas/slab"

// reserveColoured starts a large piece a few cache lines into its memory. Large buffers, ours and
// Go's, would otherwise all start on a page, and a column copied between two of them with
// power-of-two rows would use a single set of each cache, which takes half as long again.
func (r *Rank) reserveColoured(size int) (slab.Piece, error) {
	const least, colours, line = 256 << 10, 8, 64
	if size >= least && r.Settings.MemoryLimit == 0 { // under a limit every byte counts
		lead := (5 + 4*(r.allocator.Stats().LivePieces%colours)) * line
		if piece, err := r.allocator.Reserve(lead + size); err == nil {
			piece.Bytes, piece.Offset = piece.Bytes[lead:], piece.Offset+lead
			return piece, nil
		}
	}
	return r.allocator.Reserve(size)
}
