package job

import (
	"errors"
	"os"
	"sync"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/memory"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/internal/wait"
	"github.com/go-pgas/pgas/slab"
)

// place says where in a rank's slabs some memory starts.
type place struct {
	region, regionSize int // the region's range in the rank's file; no size means no slab
	offset             int // in the region
}

// neighbour is a rank on this host. Ranks in one process share the very same value.
type neighbour struct {
	shm.Outbox
	control *shm.Control
	first   []byte   // its first piece
	file    *os.File // nil if it is in this process

	mu      sync.Mutex
	regions []slab.Region // few, since they grow geometrically
}

func (n *neighbour) attach(first []byte, inProcess bool) {
	n.first, n.control = first, shm.ControlIn(first)
	n.Inbox = &n.control.Inbox
	n.Bell, n.Service = wait.NewBell(&n.control.Bell, inProcess), wait.NewBell(&n.control.Service, inProcess)
}

// publish is called by the owner before it tells anyone of memory in a region.
func (n *neighbour) publish(region slab.Region, offset int) place {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.mapped(region.Offset) == nil {
		n.regions = append(n.regions, region)
	}
	return place{region.Offset, len(region.Bytes), offset}
}

func (n *neighbour) mapped(region int) []byte {
	for _, r := range n.regions {
		if r.Offset == region {
			return r.Bytes
		}
	}
	return nil
}

// reach returns size bytes at a place, and maps their region the first time.
func (n *neighbour) reach(p place, size int) ([]byte, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	region := n.mapped(p.region)
	if region == nil {
		var err error
		if region, err = memory.Map(n.file, p.region, p.regionSize); err != nil {
			return nil, err
		}
		n.regions = append(n.regions, slab.Region{Offset: p.region, Bytes: region})
	}
	return region[p.offset:][:size:size], nil
}

// unmap drops this process's mappings of another's memory.
func (n *neighbour) unmap() (err error) {
	if n.file != nil {
		for _, r := range n.regions {
			err = errors.Join(err, memory.Unmap(r.Bytes))
		}
	}
	return err
}

// Spot is a place in a form that can be stored in shared memory. The zero Spot is in no slab.
type Spot [3]int64

// Locate returns where some of this rank's memory is, and lets its neighbours reach that.
func (r *Rank) Locate(memory []byte) Spot {
	region, _, offset, inSlab := r.allocator.Find(memory)
	if !inSlab {
		return Spot{}
	}
	p := r.self.publish(region, offset)
	return Spot{int64(p.region), int64(p.regionSize), int64(p.offset)}
}

// Reach returns size bytes at a spot of a rank on this host.
func (r *Rank) Reach(rank int, at Spot, size int) ([]byte, error) {
	bytes, err := r.neighbours[rank].reach(place{int(at[0]), int(at[1]), int(at[2])}, size)
	if err != nil {
		return nil, fault.Budget.Errorf("mapping the memory of rank %d: %w", rank, err)
	}
	return bytes, nil
}
