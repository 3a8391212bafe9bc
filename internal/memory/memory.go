// Package memory supplies the backings that a rank's slab allocator draws on.
//
// A [File] is one growing anonymous file. A rank hands its descriptor to each
// local peer once, and the peer reaches any of its regions with [Map]. The file
// has no name, so nothing outlives a crash, and on Linux the size of /dev/shm
// does not matter.
//
// A [Heap] takes its regions from the Go heap, which the race detector watches
// and mapped memory is not. It serves ranks that share one process.
package memory

import (
	"errors"
	"fmt"

	"github.com/go-pgas/pgas/slab"
)

// Errors of this package, for use with [errors.Is].
var (
	// ErrClosed means that the backing has been closed.
	ErrClosed = errors.New("memory is closed")
	// ErrRange means that a size is not positive, or that a range lies outside
	// its region or file.
	ErrRange = errors.New("bad memory range")
	// ErrTooLarge means that a region is more than the host could ever fill.
	ErrTooLarge = errors.New("region is too large for this host")
)

// checkRange checks that size bytes from offset lie within the first limit.
func checkRange(offset, size, limit int) error {
	if offset < 0 || size <= 0 || offset > limit || size > limit-offset {
		return fmt.Errorf("%w: %d bytes at offset %d of %d", ErrRange, size, offset, limit)
	}
	return nil
}

// checkRegionSize checks the size of a region that is yet to be registered.
func checkRegionSize(size, limit int) error {
	switch {
	case size <= 0:
		return fmt.Errorf("%w: a region of %d bytes", ErrRange, size)
	case size > limit:
		return fmt.Errorf("%w: %d bytes wanted, at most %d available", ErrTooLarge, size, limit)
	}
	return nil
}

var (
	_ slab.Backing = (*File)(nil)
	_ slab.Backing = (*Heap)(nil)
)
