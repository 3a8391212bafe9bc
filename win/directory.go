package win

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/internal/shm"
)

// Each rank of a dynamic window lists its regions in shared memory, sorted by address, so that the
// ranks of its host find them without its help. They remember what they found until the owner next
// detaches anything. Ranks on other hosts send the address, and the owner looks it up.

// The words of a directory's head. The first three are atomic; the head's stripe lock guards the
// others, and the entries.
const (
	headDetaches = iota
	headUsers    // two counts of running system calls, by the parity of headDetaches
	_
	headCount
	headSpot // of the entries
)

// The words of an entry.
const (
	entryStart = iota
	entrySize
	entryAddress
	entrySpot
	entryWords = entrySpot + len(job.Spot{})
)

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

func (d *dynamic) head(rank int) []int64 {
	return kernel.Cast[int64](d.words.targets[rank].Bytes)[directoryWord:]
}

// entryAt returns the index of the last entry that starts at or before an address, or -1.
func entryAt(entries []int64, address int) int {
	return sort.Search(len(entries)/entryWords, func(i int) bool { return int(entries[i*entryWords+entryStart]) > address }) - 1
}

// withDirectory runs use on the locked directory of a rank on this host.
func (w *window) withDirectory(rank int, use func(head, entries []int64) error) (err error) {
	head, lock := w.dynamic.head(rank), w.dynamic.words.targets[rank].LockAt(directoryWord*wordBytes)
	if err := lock.Acquire(w.locker); err != nil {
		return err
	}
	defer lock.ReleaseFenced()
	var entries []byte
	if n := int(head[headCount]) * entryWords * wordBytes; n > 0 {
		if entries, err = w.group.Owner().Reach(w.group.Members()[rank], job.Spot(head[headSpot:]), n); err != nil {
			return err
		}
	}
	return use(head, kernel.Cast[int64](entries))
}

// makeRoom moves the caller's entries to a larger piece if count of them do not fit.
func (w *window) makeRoom(count int) error {
	d, rank := w.dynamic, w.group.Owner()
	if count*entryWords*wordBytes <= len(d.table.Bytes) {
		return nil
	}
	spare, err := rank.Alloc(2 * count * entryWords * wordBytes)
	if err != nil {
		return err
	}
	spot := rank.Locate(spare.Bytes)
	if err := w.withDirectory(w.group.Me(), func(head, entries []int64) error {
		copy(spare.Bytes, kernel.Bytes(entries))
		copy(head[headSpot:], spot[:])
		return nil
	}); err != nil {
		return err // the job has failed
	}
	d.table, spare = spare, d.table
	return rank.Release(spare)
}

// list adds an entry, for which there is room.
func (w *window) list(start int, memory []byte) error {
	spot := w.group.Owner().Locate(memory)
	return w.withDirectory(w.group.Me(), func(head, entries []int64) error {
		entry := kernel.Cast[int64](w.dynamic.table.Bytes)[len(entries):]
		entry[entryStart], entry[entrySize], entry[entryAddress] = int64(start), int64(len(memory)), int64(kernel.Address(memory))
		copy(entry[entrySpot:], spot[:])
		head[headCount]++
		return nil
	})
}

// unlist removes an entry, and waits for the system calls that may have found it: the collector
// may reuse its memory afterwards.
func (w *window) unlist(start int) error {
	var users *int64
	if err := w.withDirectory(w.group.Me(), func(head, entries []int64) error {
		at := entryAt(entries, start) * entryWords
		copy(entries[at:], entries[at+entryWords:])
		head[headCount]--
		users = &head[headUsers+(atomic.AddInt64(&head[headDetaches], 1)-1)%2]
		return nil
	}); err != nil {
		return err
	}
	return w.locker.Waiter.Retry(func() bool { return atomic.LoadInt64(users) == 0 })
}

// pinRegion keeps the region of an access attached, until the caller decrements the count returned.
func (w *window) pinRegion(a *access) (*int64, error) {
	for head := w.dynamic.head(a.rank); ; {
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

// locate points an access at the region that it falls in, if its rank is on this host.
func (w *window) locate(a *access, there *plan.Plan) error {
	words := w.dynamic.words
	if words.targets[a.rank].remote {
		return nil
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
	known, at := d.known[rank].Load(), 0
	if detaches := atomic.LoadInt64(&d.head(rank)[headDetaches]); known == nil || known.detaches != detaches {
		known = &knownRegions{detaches: detaches}
	}
	for end := len(known.list); at < end; {
		if middle := (at + end) / 2; known.list[middle].start <= low {
			at = middle + 1
		} else {
			end = middle
		}
	}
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
	r.peer, r.key, r.Locks = whole.peer, whole.key, whole.Locks
	return r, w.withDirectory(rank, func(_, entries []int64) (err error) {
		i := entryAt(entries, low) * entryWords
		if i < 0 || int64(high) > entries[i+entryStart]+entries[i+entrySize] {
			return d.notAttached(rank, low, high, entries)
		}
		r.start, r.size, r.Address = int(entries[i+entryStart]), int(entries[i+entrySize]), uintptr(entries[i+entryAddress])
		switch spot := job.Spot(entries[i+entrySpot:]); {
		case rank == w.group.Me():
			d.mu.Lock()
			r.Bytes = d.attached[r.start]
			d.mu.Unlock()
		case spot != job.Spot{}:
			r.Bytes, err = w.group.Owner().Reach(w.group.Members()[rank], spot, r.size)
		case whole.process == nil && w.engines&settings.Pt2pt == 0:
			err = w.unreachable(rank)
		default:
			r.remote, r.process = true, whole.process
		}
		return err
	})
}
