package memory

import (
	"sync"

	"github.com/go-pgas/pgas/internal/host"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/slab"
)

const heapAlignment = 64

// A Heap is a [slab.Backing] on the Go heap. Its regions go back to the system
// only when the collector finds them unreachable. It is safe for concurrent use.
type Heap struct {
	mu     sync.Mutex // guards the fields below
	end    int        // the Offset of the next region
	closed bool
}

// NewHeap returns an empty Heap.
func NewHeap() *Heap { return new(Heap) }

// Register allocates a region aligned to 64 bytes; the first has Offset 0. It
// refuses more than the host has available, because the Go runtime answers a
// failed allocation by ending the process.
func (h *Heap) Register(size int) (slab.Region, error) {
	available, err := host.AvailableMemory()
	if err != nil {
		return slab.Region{}, err
	}
	if err := checkRegionSize(size, available); err != nil {
		return slab.Region{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return slab.Region{}, ErrClosed
	}
	padded := make([]byte, size+heapAlignment-1)
	start := int(-kernel.Address(padded) % heapAlignment)
	region := slab.Region{Offset: h.end, Bytes: padded[start : start+size : start+size]}
	h.end += size
	return region, nil
}

// Commit only checks its arguments: a region has its memory from the start.
func (h *Heap) Commit(r slab.Region, offset, size int) error {
	return h.check(r, offset, size)
}

// Release zeroes a range of r.
func (h *Heap) Release(r slab.Region, offset, size int) error {
	if err := h.check(r, offset, size); err != nil {
		return err
	}
	clear(r.Bytes[offset : offset+size])
	return nil
}

func (h *Heap) check(r slab.Region, offset, size int) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return ErrClosed
	}
	return checkRange(offset, size, len(r.Bytes))
}

// Close makes every later call fail. Closing twice is harmless.
func (h *Heap) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	return nil
}
