package win

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/wait"
)

// Wake makes a rank's [Window.WaitUntil] calls look again, once the caller's earlier operations on
// that rank have taken effect. Without it, one that has gone to sleep looks ten times a second.
func (w *window) Wake(rank int) error { return w.failed("Wake", w.wake(rank)) }

func (w *window) wake(rank int) error {
	if err := w.group.Check(rank); err != nil {
		return err
	}
	return w.group.Owner().Wake(w.group.Members()[rank])
}

// WaitUntil returns the caller's own element at offset as soon as ok accepts it. It spins briefly
// and then sleeps. The writer uses an atomic operation, such as [Replace], and then [Window.Wake];
// what it wrote to the caller before is then visible. It needs no epoch. The wait fails when the
// window is freed, the job fails, or all other ranks of the group have left the job.
func (w *Window[T]) WaitUntil(offset int, ok func(T) bool) (T, error) {
	var few [8]int
	me, members := w.group.Me(), w.group.Members()
	others := slices.Delete(append(few[:0], members...), me, me+1)
	value, err := w.await(wait.Reason{Call: "win.WaitUntil", Ranks: others}, offset, ok)
	return value, w.failed("WaitUntil", err)
}

func (w *Window[T]) await(why wait.Reason, offset int, ok func(T) bool) (value T, err error) {
	defer w.home.Guard.Leave(w.home.Guard.Enter())
	own, size := &w.targets[w.group.Me()], kernel.SizeOf[T]()
	switch {
	case w.home.Guard.Closed():
		return value, fault.Freed
	case uint(offset) >= uint(len(own.Bytes)/size):
		return value, fault.Range.Errorf("element %d of rank %d with %d", offset, w.group.Me(), len(own.Bytes)/size)
	}
	element, lock, read := own.Bytes[offset*size:][:size], own.LockAt(offset*size), false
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

// differs peeks at memory that others may be writing. It is only a hint, which keeps a spinning
// wait from taking the lock that the writer needs.
//
//go:norace
//go:noinline
func differs(shared, known []byte) bool { return string(shared) != string(known) }
