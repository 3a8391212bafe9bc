package win

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/slab"
)

// regionGap bytes of addresses, at least, are left unused before each region.
const regionGap = 4096

// dynamic is the state of a dynamic window.
type dynamic struct {
	unit  int
	known []atomic.Pointer[knownRegions] // by rank

	changing sync.Mutex // held by Attach and Detach; guards the next two
	end      int        // of the addresses given out, in bytes
	table    slab.Piece // the entries of the caller's directory

	mu       sync.Mutex
	attached map[int][]byte // by start
}

// CreateDynamic makes a window that has no memory until ranks attach some
// (MPI_Win_create_dynamic). It is collective.
func CreateDynamic[T Element](c *comm.Comm, options ...Option) (*Window[T], error) {
	w := newWindow[T](c, Dynamic, "win.CreateDynamic", options)
	w.dynamic = &dynamic{unit: kernel.SizeOf[T](), known: make([]atomic.Pointer[knownRegions], c.Size()), attached: map[int][]byte{}}
	w.home.Resolve = w.resolve
	err := w.expose(job.Offer{Fallible: w.engines&settings.Pt2pt == 0})
	for rank := range w.targets { // so that every access is looked up
		t := &w.targets[rank]
		t.Bytes, t.remote, t.size = nil, true, plan.Limit
	}
	return w.unless(err)
}

// Attach opens data to the other ranks of a dynamic window (MPI_Win_attach). It is not collective.
// It returns the address of data[0]: an offset on the calling rank, to be sent to those who need it.
// An address is never given out twice, so a stale one is an error. The target of one operation lies
// within one attached region. Memory from [Alloc] is the fastest.
func (w *Window[T]) Attach(data []T) (address int, err error) {
	err = w.change(func(d *dynamic) error {
		memory, start := kernel.Bytes(data), (d.end+2*regionGap-1)/regionGap*regionGap
		if start+len(memory) > maxOffset {
			return fault.Range.Errorf("the window has given out all of its 2^56 bytes of addresses")
		}
		if err := w.makeRoom(len(d.attached) + 1); err != nil {
			return err
		}
		d.mu.Lock()
		d.attached[start] = memory
		d.mu.Unlock()
		w.group.Owner().Borrow(memory)
		d.end, address = start+len(memory), start/kernel.SizeOf[T]()
		return w.list(start, memory)
	})
	return address, w.failed("Attach", err)
}

// Detach closes the region for which Attach returned an address (MPI_Win_detach). Operations on it
// should have been completed; later ones fail.
func (w *Window[T]) Detach(address int) error {
	return w.failed("Detach", w.change(func(d *dynamic) error {
		start := address * kernel.SizeOf[T]()
		memory, ok := d.attached[start]
		if !ok || uint(address) > maxOffset {
			return fault.Argument.Errorf("no region is attached at address %d", address)
		}
		if err := w.unlist(start); err != nil {
			return err
		}
		d.mu.Lock()
		delete(d.attached, start)
		d.mu.Unlock()
		d.known[w.group.Me()].Store(nil) // which would keep the memory from the collector
		w.group.Owner().GiveBack(memory)
		return nil
	}))
}

func (w *window) change(do func(*dynamic) error) error {
	defer w.home.Guard.Leave(w.home.Guard.Enter())
	switch {
	case w.Freed():
		return fault.Freed
	case w.dynamic == nil:
		return fault.Argument.Errorf("the window is %v, not dynamic", w.flavour)
	}
	w.dynamic.changing.Lock()
	defer w.dynamic.changing.Unlock()
	return do(w.dynamic)
}

// detachAll follows the freeing of a window.
func (w *window) detachAll() error {
	d := w.dynamic
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for memory := range maps.Values(d.attached) {
		w.group.Owner().GiveBack(memory)
	}
	clear(d.attached)
	for rank := range d.known {
		d.known[rank].Store(nil)
	}
	return w.group.Owner().Release(d.table)
}

// notAttached describes an access to bytes [low, high) of a rank that lie in none of its entries.
func (d *dynamic) notAttached(rank, low, high int, entries []int64) error {
	const most = 8
	count, regions := len(entries)/entryWords, []string{}
	first := max(0, min(entryAt(entries, low)-most/2, count-most))
	for e := range slices.Chunk(entries[first*entryWords:min(count, first+most)*entryWords], entryWords) {
		regions = append(regions, fmt.Sprintf("[%d,%d)", int(e[entryStart])/d.unit, int(e[entryStart]+e[entrySize])/d.unit))
	}
	if count > most {
		regions = append(regions, fmt.Sprintf("and %d others", count-most))
	}
	return fault.Range.Errorf("elements [%d,%d) of rank %d, which has attached %s",
		low/d.unit, (high+d.unit-1)/d.unit, rank, cmp.Or(strings.Join(regions, " "), "nothing"))
}
