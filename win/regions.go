package win

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/pt2pt"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/internal/shm"
)

// This file finds the region that an address of a dynamic window is in. On the owner's host a rank
// reads the directory, and remembers what it found until the owner next detaches anything. From
// other hosts it sends the address, and the owner looks it up.

// region is attached memory, as a target.
type region struct {
	target
	start int
}

// knownRegions is an immutable selection of a rank's regions, in order.
type knownRegions struct {
	detaches int64
	list     []*region
}

// maxKnown bounds the cost of adding to a selection.
const maxKnown = 256

// pinRegion keeps the region of an access attached, until the caller decrements the count returned.
func (w *window) pinRegion(a *access) (*int64, error) {
	for head := w.head(a.rank); ; {
		detaches := atomic.LoadInt64(&head[headDetaches])
		users := &head[headUsers+detaches%2]
		atomic.AddInt64(users, 1)
		_, err := w.find(a.rank, a.start, a.start+a.target.size)
		if err == nil && atomic.LoadInt64(&head[headDetaches]) == detaches {
			return users, nil
		}
		if atomic.AddInt64(users, -1); err != nil {
			return nil, err
		}
	}
}

// regionHolds is [target.holds] for a dynamic window, among the regions that are known. It also
// returns the region's target.
func (w *window) regionHolds(kind kernel.Kind, rank, offset, n int) (t *target, base int, ok bool) {
	known := w.dynamic.known[rank].Load()
	if known == nil || uint(offset) > maxOffset || known.detaches != atomic.LoadInt64(&w.head(rank)[headDetaches]) {
		return nil, 0, false
	}
	address := offset * kind.Size()
	at := known.upTo(address)
	if at == 0 {
		return nil, 0, false
	}
	r := known.list[at-1]
	return &r.target, address - r.start, n > 0 && address-r.start+n <= len(r.Bytes)
}

// upTo returns how many of the regions start at or before an address.
func (k *knownRegions) upTo(address int) (at int) {
	for end := len(k.list); at < end; {
		if middle := (at + end) / 2; k.list[middle].start <= address {
			at = middle + 1
		} else {
			end = middle
		}
	}
	return at
}

// ask has the owner check a layout as a part of r, if the caller cannot.
func (w *window) ask(r *pt2pt.Request, a *access, there *plan.Plan) error {
	if !w.control.Remote(a.rank) {
		return nil
	}
	low, high := there.Bounds()
	return a.target.peer.Stream().Probe(r, a.target.key, a.base+low, a.base+high)
}

// vet checks each access of a list, all of them in one round trip to each owner that must be asked.
// Each has n bytes, and may lie in another region.
func (w *window) vet(count int, each func(i int) (a access, n int)) (err error) {
	space := getScratch()
	defer space.release()
	for i := 0; i < count && err == nil; i++ {
		if a, n := each(i); n > 0 {
			all := plan.Contiguous(a.update.Kind, n)
			if err = w.check(&a, &all, &all, n); err == nil {
				err = w.ask(&space.request, &a, &all)
			}
		}
	}
	return cmp.Or(space.request.Finish(), err)
}

// locate points an access at the region that it falls in, if its rank is on this host. Otherwise
// the owner will accept or refuse it whole; but if it goes in parts, it asks first.
func (w *window) locate(a *access, there *plan.Plan) error {
	words := w.control
	if words.targets[a.rank].remote {
		fetches := a.fetches || a.update.Op == shm.AtomicGet || a.update.Op == shm.Get && w.atomic
		if !a.inParts && !pt2pt.Splits(there, fetches) {
			return nil
		}
		space := getScratch()
		defer space.release()
		return cmp.Or(w.ask(&space.request, a, there), space.request.Finish())
	}
	defer words.home.Guard.Leave(words.home.Guard.Enter()) // a mere check has no pin
	if words.Freed() {
		return fault.Freed
	}
	low, high := there.Bounds()
	r, err := w.find(a.rank, a.base+low, a.base+high)
	if err == nil {
		a.target, a.start, a.base = &r.target, r.start, a.base-r.start
	}
	return err
}

// resolve serves requests that come by pt2pt.
func (w *window) resolve(low, high int) (*shm.Memory, int, error) {
	d := w.dynamic
	d.mu.Lock()
	empty := len(d.attached) == 0
	d.mu.Unlock()
	if empty { // there may not be a directory yet
		return nil, 0, d.notAttached(w.group.Me(), low, high, nil)
	}
	r, err := w.find(w.group.Me(), low, high)
	if err != nil {
		return nil, 0, err
	}
	return &r.Memory, -r.start, nil
}

// find returns the region of a rank on this host that holds bytes [low, high).
func (w *window) find(rank, low, high int) (*region, error) {
	d := w.dynamic
	known := d.known[rank].Load()
	if detaches := atomic.LoadInt64(&w.head(rank)[headDetaches]); known == nil || known.detaches != detaches {
		known = &knownRegions{detaches: detaches}
	}
	at := known.upTo(low)
	if at > 0 && high <= known.list[at-1].start+known.list[at-1].size {
		return known.list[at-1], nil
	}
	r, err := w.lookUp(rank, low, high)
	if err != nil {
		return nil, err
	}
	list := []*region{r}
	if len(known.list) < maxKnown {
		list = slices.Concat(known.list[:at], list, known.list[at:])
	}
	d.known[rank].Store(&knownRegions{known.detaches, list})
	return r, nil
}

// lookUp is find in the directory itself.
func (w *window) lookUp(rank, low, high int) (*region, error) {
	d, whole, r := w.dynamic, &w.targets[rank], new(region)
	r.peer, r.key = whole.peer, whole.key
	return r, w.withDirectory(rank, func(_, entries []int64) (err error) {
		i := entryAt(entries, low) * entryWords
		if i < 0 || int64(high) > entries[i+entryStart]+entries[i+entrySize] {
			return d.notAttached(rank, low, high, entries)
		}
		place := job.Place(entries[i+entryPlace:])
		r.start, r.size = int(entries[i+entryStart]), int(entries[i+entrySize])
		switch r.Memory, err = w.group.Owner().Reach(place, r.size); {
		case place.InSlab():
		case rank == w.group.Me():
			d.mu.Lock()
			r.Bytes = d.attached[r.start]
			d.mu.Unlock()
		case whole.process == nil && w.engines&settings.Pt2pt == 0:
			err = w.unreachable(rank)
		default:
			r.remote, r.process = true, whole.process
		}
		return err
	})
}
