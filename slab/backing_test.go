package slab

import (
	"errors"
	"fmt"
	"sync"
)

var errInjected = errors.New("injected failure")

// A testBacking keeps its own record of what is committed, panics when the
// allocator breaks the Backing contract, and fails on request.
type testBacking struct {
	mu        sync.Mutex
	regions   []Region
	committed map[int]bool // by chunk of the whole backing
	end       int
	calls     int

	maxRegion               int // larger ones are refused, if it is set
	failRegister            bool
	failCommit, failRelease bool
	beforeCommit            func()
}

func newTestBacking() *testBacking { return &testBacking{committed: make(map[int]bool)} }

func (b *testBacking) Register(size int) (Region, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls++
	if b.failRegister || b.maxRegion != 0 && size > b.maxRegion {
		return Region{}, errInjected
	}
	r := Region{Offset: b.end, Bytes: make([]byte, size)}
	b.chunksOf(r, 0, size)
	b.regions, b.end = append(b.regions, r), b.end+size
	return r, nil
}

func (b *testBacking) Commit(r Region, offset, size int) error {
	if b.beforeCommit != nil {
		b.beforeCommit()
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls++
	for i, end := b.chunksOf(r, offset, size); i < end; i++ {
		if b.committed[i] {
			panic("chunk committed twice")
		}
		b.committed[i] = true
		if b.failCommit {
			return errInjected // part way
		}
	}
	return nil
}

func (b *testBacking) Release(r Region, offset, size int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls++
	if b.failRelease {
		return errInjected
	}
	for i, end := b.chunksOf(r, offset, size); i < end; i++ {
		delete(b.committed, i)
	}
	clear(r.Bytes[offset : offset+size])
	return nil
}

func (b *testBacking) chunksOf(r Region, offset, size int) (first, end int) {
	if offset%chunkSize != 0 || size%chunkSize != 0 || size <= 0 || offset+size > len(r.Bytes) {
		panic(fmt.Sprintf("bad range: %d bytes at %d of %d", size, offset, len(r.Bytes)))
	}
	return (r.Offset + offset) / chunkSize, (r.Offset + offset + size) / chunkSize
}

// uncommitted returns the size of the chunks under p that have no memory.
func (b *testBacking) uncommitted(p Piece) (bytes int) {
	start := p.Region.Offset + p.Offset
	for i := start / chunkSize; i <= (start+len(p.Bytes)-1)/chunkSize; i++ {
		if !b.committed[i] {
			bytes += chunkSize
		}
	}
	return bytes
}
