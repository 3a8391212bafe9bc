package slab

import (
	"fmt"
	"math/bits"
	"slices"
	"sort"

	"github.com/go-pgas/pgas/internal/kernel"
)

const firstSlabSize = 2 << 20

// A slab is a registered region. Only chunks changes after registration.
type slab struct {
	region  Region
	index   int
	address uintptr
	pool    *pool
	// chunks has nil for an uncommitted chunk. It ends at the last chunk ever
	// committed, so a vast reservation costs no metadata.
	chunks []*chunk
}

// grow adds to p a slab with room for a block of size bytes.
//
// A request beyond the pool's next regular size does not advance that size, so
// one that is refused later leaves no mark on the slabs to come. Rounding it to
// a power of two bounds the registrations that ever larger ones can use up, and
// matching the bytes in use keeps growth geometric when many of them are live.
func (a *Allocator) grow(p *pool, size int) error {
	if budget := a.config.Budget; budget != 0 && a.stats.Registrations >= budget {
		return fmt.Errorf("%w: none of the %d regions allowed has room", ErrBudget, budget)
	}
	regular := firstSlabSize << p.doublings
	region, err := a.register(roundToPowerOfTwo(max(regular, size, p.used)), roundUp(size, chunkSize))
	if err != nil {
		return err
	}
	if size <= regular && regular <= len(region.Bytes) {
		p.doublings++
	}
	s := &slab{region: region, index: a.stats.Registrations, address: kernel.Address(region.Bytes), pool: p}
	a.stats.Registrations++
	a.stats.RegisteredBytes += len(region.Bytes)
	p.add(s)

	slabs := *a.byAddress.Load()
	slabs = slices.Insert(slices.Clone(slabs), countUpTo(slabs, s.address), s)
	a.byAddress.Store(&slabs)
	return nil
}

// register asks for a region of want bytes, and settles for as few as need.
func (a *Allocator) register(want, need int) (Region, error) {
	for size := want; ; size = max(size/2, need) {
		region, err := a.backing.Register(size)
		if err == nil {
			return region, nil
		}
		if size == need {
			return Region{}, fmt.Errorf("%w: %w", ErrNoMemory, err)
		}
	}
}

// Find reports whether all of b lies in one of the allocator's regions, and if
// so returns the region, its index and b's offset in it. It does not say that b
// lies in a live piece. An empty b lies nowhere. Find takes no lock.
func (a *Allocator) Find(b []byte) (region Region, index, offset int, ok bool) {
	slabs, address := *a.byAddress.Load(), kernel.Address(b)
	n := countUpTo(slabs, address)
	if n == 0 || len(b) == 0 {
		return Region{}, 0, 0, false
	}
	s := slabs[n-1]
	start := address - s.address
	if start+uintptr(len(b)) > uintptr(len(s.region.Bytes)) {
		return Region{}, 0, 0, false
	}
	return s.region, s.index, int(start), true
}

// countUpTo returns how many of the sorted slabs start at or before address.
func countUpTo(slabs []*slab, address uintptr) int {
	return sort.Search(len(slabs), func(i int) bool { return slabs[i].address > address })
}

// roundUp rounds n up to a multiple of unit, which is a power of two.
func roundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }

func roundToPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }
