package job

import (
	"errors"
	"os"
	"sync"

	"github.com/go-pgas/pgas/internal/memory"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/internal/wait"
	"github.com/go-pgas/pgas/slab"
)

// Spot says where in a rank's slabs some memory starts, in a form that can be stored in shared
// memory. The zero Spot is in no slab.
type Spot [3]int64

// The words of a spot.
const (
	spotRegion = iota // with the next, the region's range in the rank's file
	spotRegionSize
	spotOffset // in the region
)

// neighbour is a rank on this host. Ranks in one process share the very same value.
type neighbour struct {
	shm.Outbox
	control *shm.Control
	first   []byte   // its first piece
	file    *os.File // nil if it is in this process
	probe   probe

	mu      sync.Mutex
	regions []slab.Region // few, since they grow geometrically
}

func (n *neighbour) attach(first []byte, inProcess bool) {
	n.first, n.control = first, shm.ControlIn(first)
	n.Inbox = &n.control.Inbox
	n.Bell, n.Service = wait.NewBell(&n.control.Bell, inProcess), wait.NewBell(&n.control.Service, inProcess)
}

// publish is called by the owner before it tells anyone of memory in a region.
func (n *neighbour) publish(region slab.Region, offset int) Spot {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.mapped(region.Offset) == nil {
		n.regions = append(n.regions, region)
	}
	return Spot{int64(region.Offset), int64(len(region.Bytes)), int64(offset)}
}

func (n *neighbour) mapped(region int) []byte {
	for _, r := range n.regions {
		if r.Offset == region {
			return r.Bytes
		}
	}
	return nil
}

// reach returns size bytes at a spot, and maps their region the first time.
func (n *neighbour) reach(at Spot, size int) ([]byte, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	start := int(at[spotRegion])
	region := n.mapped(start)
	if region == nil {
		var err error
		if region, err = memory.Map(n.file, start, int(at[spotRegionSize])); err != nil {
			return nil, err
		}
		n.regions = append(n.regions, slab.Region{Offset: start, Bytes: region})
	}
	return region[at[spotOffset]:][:size:size], nil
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
