package win

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/wait"
)

// Wake makes a rank's [Window.WaitUntil] calls look again, once the caller's earlier operations on
// that rank have taken effect. Without it, one that has gone to sleep looks ten times a second.
func (w *window) Wake(rank int) error {
	if uint(rank) >= uint(len(w.targets)) {
		return w.failed("Wake", w.checkRank(rank))
	}
	return w.failed("Wake", w.wake(rank))
}

func (w *window) wake(rank int) error { return w.group.Owner().Wake(w.group.Members()[rank]) }

// WaitUntil returns the caller's own element at offset as soon as ok accepts it. It spins briefly
// and then sleeps. The writer uses an atomic operation, such as [Replace], and then [Window.Wake];
// what it wrote to the caller before is then visible. It needs no epoch. The wait fails when the
// window is freed, the job fails, or all other ranks of the group have left the job.
func (w *Window[T]) WaitUntil(offset int, ok func(T) bool) (T, error) {
	if w.Freed() {
		return 0, w.failed("WaitUntil", fault.Freed)
	}
	var few [8]int
	me, members := w.group.Me(), w.group.Members()
	others := slices.Delete(append(few[:0], members...), me, me+1)
	value, err := w.await(wait.Reason{Call: "win.WaitUntil", Ranks: others}, offset, ok)
	return value, w.failed("WaitUntil", err)
}

func (w *Window[T]) await(why wait.Reason, offset int, ok func(T) bool) (value T, err error) {
	defer w.home.Guard.Leave(w.home.Guard.Enter())
	a, size := access{rank: w.group.Me(), target: w.own()}, kernel.SizeOf[T]()
	if err := w.findOwn(&a, offset, size); err != nil {
		return value, err
	}
	element, lock, read := a.target.Bytes[a.base:][:size], a.target.LockAt(a.base), false
	failure := w.locker.Waiter.Until(why, func() bool {
		if w.home.Guard.Closed() {
			err = fault.Freed
			return true
		}
		if !read || differs(element, kernel.BytesOf(&value)) {
			if err = lock.Acquire(w.locker); err != nil {
				return true
			}
			value, read = kernel.Cast[T](element)[0], true
			lock.Release()
		}
		return ok(value)
	})
	return value, cmp.Or(failure, err)
}

// findOwn points an access at the caller's own element of a size.
func (w *window) findOwn(a *access, offset, size int) error {
	if w.home.Guard.Closed() {
		return fault.Freed
	}
	if uint(offset) >= uint(a.target.size/size) {
		return fault.Range.Errorf("element %d of rank %d with %d", offset, a.rank, w.bytesOn(a.rank)/size)
	}
	if a.base = offset * size; w.dynamic == nil {
		return nil
	}
	element := plan.Contiguous(kernel.Uint8, size)
	return w.locate(a, &element)
}

// differs peeks at memory that others may be writing. It is only a hint, which keeps a spinning
// wait from taking the lock that the writer needs.
//
//go:norace
//go:noinline
func differs(shared, known []byte) bool {
	for i := range known { // the runtime's comparisons would tell the race detector
		if shared[i] != known[i] {
			return true
		}
	}
	return false
}
