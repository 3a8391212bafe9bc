package job

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
)

// exposures is the table by which requests find their memory. A key is a slot's index in its low
// half and a count in its high half, so an old key does not find a slot's next tenant.
type exposures struct {
	mu     sync.Mutex
	count  uint32
	slots  []*Exposure
	vacant []uint32
	recent atomic.Pointer[Exposure] // spares a run of requests the mutex
	// Where the memory starts that windows use but do not own, by its address's bucket.
	borrowed    map[uintptr][]uintptr
	anyBorrowed atomic.Bool // spares the lock to a free, which asks about every member's memory
}

const bucketBytes = 64 << 10

func (t *exposures) add(x *Exposure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	slot := uint32(len(t.slots))
	if last := len(t.vacant) - 1; last >= 0 {
		slot, t.vacant = t.vacant[last], t.vacant[:last]
	} else {
		t.slots = append(t.slots, nil)
	}
	t.count++
	x.key, t.slots[slot] = uint64(t.count)<<32|uint64(slot), x
}

func (t *exposures) remove(x *Exposure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.find(x.key) == x {
		t.slots[uint32(x.key)], t.vacant = nil, append(t.vacant, uint32(x.key))
		t.recent.Store(nil)
	}
}

// find is called with mu held.
func (t *exposures) find(key uint64) *Exposure {
	if slot := int(uint32(key)); slot < len(t.slots) && t.slots[slot] != nil && t.slots[slot].key == key {
		return t.slots[slot]
	}
	return nil
}

func (t *exposures) guards() (guards []*guard.Guard) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, x := range t.slots {
		if x != nil {
			guards = append(guards, &x.Guard)
		}
	}
	return guards
}

// borrow notes that a window uses memory from an address on, until giveBack.
func (t *exposures) borrow(address uintptr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.borrowed == nil {
		t.borrowed = map[uintptr][]uintptr{}
	}
	t.borrowed[address/bucketBytes] = append(t.borrowed[address/bucketBytes], address)
	t.anyBorrowed.Store(true)
}

func (t *exposures) giveBack(address uintptr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	bucket := t.borrowed[address/bucketBytes]
	if i := slices.Index(bucket, address); len(bucket) > 1 {
		t.borrowed[address/bucketBytes] = slices.Delete(bucket, i, i+1)
	} else {
		delete(t.borrowed, address/bucketBytes)
		t.anyBorrowed.Store(len(t.borrowed) > 0)
	}
}

// inUse reports whether a window has borrowed any part of a piece.
func (t *exposures) inUse(piece []byte) bool {
	if !t.anyBorrowed.Load() {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	start, size := kernel.Address(piece), uintptr(len(piece))
	for bucket := start / bucketBytes; bucket <= (start+size)/bucketBytes; bucket++ {
		if slices.ContainsFunc(t.borrowed[bucket], func(address uintptr) bool { return address-start < size }) {
			return true
		}
	}
	return false
}

func (r engineView) Resolve(key uint64, low, high int) (*shm.Memory, int, error) {
	t := &r.exposures
	x := t.recent.Load()
	if x == nil || x.key != key {
		t.mu.Lock()
		x = t.find(key)
		t.recent.Store(x)
		t.mu.Unlock()
	}
	switch {
	case x == nil:
		return nil, 0, fault.Freed.Errorf("rank %d has no such window", r.id)
	case x.Resolve != nil:
		return x.Resolve(low, high)
	}
	return &x.Memory, 0, nil
}
