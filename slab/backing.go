package slab

// A Region is one registered range of addresses.
type Region struct {
	Offset int    // where it lies in the backing; identifies the region
	Bytes  []byte // its memory, usable only where committed
}

// A Backing supplies an [Allocator] with addresses and with the memory behind
// them. The allocator passes only multiples of 256 KiB as sizes and offsets.
// Its calls may be concurrent, but never on overlapping ranges.
type Backing interface {
	// Register returns a new region of exactly size bytes, aligned to 64 bytes
	// or more. It need not have memory behind it yet.
	Register(size int) (Region, error)

	// Commit puts zeroed memory behind an uncommitted range of r, so that using
	// it cannot fail. If it fails, perhaps part way, the allocator releases the
	// whole range.
	Commit(r Region, offset, size int) error

	// Release gives a range of r back to the system; it reads as zero
	// afterwards. If it fails, it must leave the range as it was.
	Release(r Region, offset, size int) error
}
