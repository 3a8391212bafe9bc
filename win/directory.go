package win

import (
	"sort"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
)

// Each rank of a dynamic window lists its regions in shared memory, sorted by address, so that the
// ranks of its host find them without its help.

// The words of a directory's head. The first three are atomic; the head's stripe lock guards the
// others, and the entries.
const (
	headDetaches = iota
	headUsers    // two counts of running system calls, by the parity of headDetaches
	_
	headCount
	headPlace // of the entries
)

// The words of an entry.
const (
	entryStart = iota
	entrySize
	entryPlace
	entryWords = entryPlace + len(job.Place{})
)

func (w *window) head(rank int) []int64 {
	return kernel.Cast[int64](w.control.targets[rank].Bytes)[directoryWord:]
}

// entryAt returns the index of the last entry that starts at or before an address, or -1.
func entryAt(entries []int64, address int) int {
	return sort.Search(len(entries)/entryWords, func(i int) bool { return int(entries[i*entryWords+entryStart]) > address }) - 1
}

// withDirectory runs use on the locked directory of a rank on this host.
func (w *window) withDirectory(rank int, use func(head, entries []int64) error) (err error) {
	head, lock := w.head(rank), w.control.targets[rank].LockAt(directoryWord*wordBytes)
	if err := lock.Acquire(w.locker); err != nil {
		return err
	}
	defer lock.ReleaseFenced()
	var entries shm.Memory
	if n := int(head[headCount]) * entryWords * wordBytes; n > 0 {
		if entries, err = w.group.Owner().Reach(job.Place(head[headPlace:]), n); err != nil {
			return err
		}
	}
	return use(head, kernel.Cast[int64](entries.Bytes))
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
	place := rank.Locate(spare.Bytes)
	if err := w.withDirectory(w.group.Me(), func(head, entries []int64) error {
		copy(spare.Bytes, kernel.Bytes(entries))
		copy(head[headPlace:], place[:])
		return nil
	}); err != nil {
		return err // the job has failed
	}
	d.table, spare = spare, d.table
	return rank.Release(spare)
}

// list adds an entry, for which there is room.
func (w *window) list(start int, memory []byte) error {
	place := w.group.Owner().Locate(memory)
	return w.withDirectory(w.group.Me(), func(head, entries []int64) error {
		entry := kernel.Cast[int64](w.dynamic.table.Bytes)[len(entries):]
		entry[entryStart], entry[entrySize] = int64(start), int64(len(memory))
		copy(entry[entryPlace:], place[:])
		head[headCount]++
		return nil
	})
}

// unlist removes an entry, and waits for the requests and system calls that may have found it: the
// collector may reuse its memory afterwards.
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
	w.group.Owner().Endpoint.FinishServing()
	if err := w.group.Owner().Clerk.Finish(); err != nil {
		return err
	}
	return w.locker.Waiter.Retry(func() bool { return atomic.LoadInt64(users) == 0 })
}
