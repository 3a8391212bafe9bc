package job

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/slab"
)

// Place says where some memory starts, in words that mean the same to all ranks of a host. A byte
// has one place whichever rank exposes it, and so is always under the same lock.
type Place [4]int64

// The words of a place.
const (
	placeOwner  = iota // a job rank
	placeRegion        // with the next, the region's range in the owner's file
	placeRegionSize
	placeAddress // in that file, or else in the owner's process
)

// InSlab reports whether the ranks of the host can map the memory.
func (p Place) InSlab() bool { return p[placeRegionSize] > 0 }

// region returns the place of p's region, less its address.
func (p Place) region() Place {
	p[placeAddress] = 0
	return p
}

func placeIn(owner int, region slab.Region, offset int) Place {
	return Place{int64(owner), int64(region.Offset), int64(len(region.Bytes)), int64(region.Offset + offset)}
}

// Locate returns the place of some memory: in this rank's slabs, which the neighbours may then
// reach, in a neighbour's, or in neither.
func (r *Rank) Locate(memory []byte) Place {
	if region, _, offset, inSlab := r.allocator.Find(memory); inSlab {
		r.self.publish(region, offset)
		return placeIn(r.id, region, offset)
	}
	if len(memory) > 0 {
		for rank, n := range r.neighbours {
			if region, offset, found := n.find(memory); found {
				return placeIn(rank, region, offset)
			}
		}
	}
	return Place{placeOwner: int64(r.id), placeAddress: int64(kernel.Address(memory))}
}

// find returns the region of n that holds all of memory, and the offset there.
func (n *neighbour) find(memory []byte) (region slab.Region, offset int, found bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, region := range n.regions {
		size := uintptr(len(region.Bytes))
		if offset := kernel.Address(memory) - kernel.Address(region.Bytes); offset < size && uintptr(len(memory)) <= size-offset {
			return region, int(offset), true
		}
	}
	return region, 0, false
}

// memoryAt returns bytes with the locks of their place, which is on this host.
func (r *Rank) memoryAt(p Place, bytes []byte) shm.Memory {
	return shm.Memory{Bytes: bytes, Address: uintptr(p[placeAddress]), Locks: &r.neighbours[int(p[placeOwner])].control.Locks}
}

// Reach returns size bytes at a place on this host. Its Bytes are nil unless that is in a slab.
func (r *Rank) Reach(p Place, size int) (m shm.Memory, err error) {
	var bytes []byte
	if owner := int(p[placeOwner]); p.InSlab() {
		at := Spot{p[placeRegion], p[placeRegionSize], p[placeAddress] - p[placeRegion]}
		if bytes, err = r.neighbours[owner].reach(at, size); err != nil {
			return m, fault.Budget.Errorf("mapping the memory of rank %d: %w", owner, err)
		}
	}
	return r.memoryAt(p, bytes), nil
}
