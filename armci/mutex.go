package armci

import (
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/win"
)

// Mutexes is a set of mutexes on a runtime's group, each named by the rank that hosts it and an
// index. They exclude goroutines as well as ranks. They are not recursive: a goroutine that locks
// one twice waits for itself.
type Mutexes struct {
	set  *win.Mutexes
	rt   *Runtime
	held holding
}

// NewMutexes makes a set in which the calling rank hosts count mutexes (ARMCI_Create_mutexes,
// ARMCIX_Create_mutexes_hdl). It is collective; count may differ from rank to rank, and be zero.
func NewMutexes(rt *Runtime, count int) (*Mutexes, error) {
	call := comm.Call{Name: "armci.NewMutexes", Err: rt.checkOpen()}
	if rt.Comm() == nil {
		return nil, fault.In(call.Name, call.Err)
	}
	set, err := win.NewMutexes(rt.comm, count, win.For(call))
	if err != nil {
		return nil, err
	}
	m := &Mutexes{set: set, rt: rt}
	rt.hold(&m.held, set)
	return m, nil
}

// mutexes makes the zero value act as a set that has been destroyed.
func (m *Mutexes) mutexes() *win.Mutexes {
	if m.set == nil {
		return new(win.Mutexes)
	}
	return m.set
}

// Len returns how many mutexes a rank hosts.
func (m *Mutexes) Len(rank int) int { return m.mutexes().Len(rank) }

// Lock returns when the caller holds a mutex (ARMCI_Lock, ARMCIX_Lock_hdl). Ranks get it in the
// order in which they asked, and so do the goroutines of a rank. The wait sleeps, and ends with an
// error if the job fails or the holder leaves it.
func (m *Mutexes) Lock(rank, index int) error {
	return fault.In("armci.Lock", m.mutexes().Lock(rank, index))
}

// TryLock takes a mutex if nobody holds it or waits for it (ARMCIX_Trylock_hdl). It never waits
// for a holder.
func (m *Mutexes) TryLock(rank, index int) (locked bool, err error) {
	locked, err = m.mutexes().TryLock(rank, index)
	return locked, fault.In("armci.TryLock", err)
}

// Unlock completes all of the calling rank's operations, so that the next holder sees them, and
// releases a mutex that this rank holds (ARMCI_Unlock, ARMCIX_Unlock_hdl).
func (m *Mutexes) Unlock(rank, index int) error {
	return fault.In("armci.Unlock", m.mutexes().Unlock(rank, index))
}

// Destroy frees the set (ARMCI_Destroy_mutexes, ARMCIX_Destroy_mutexes_hdl). It is collective, and
// fails while a mutex is held or awaited. [Runtime.Close] frees a set in any state.
func (m *Mutexes) Destroy() error {
	if m.held.window == nil {
		return fault.In("armci.Mutexes.Destroy", fault.Freed)
	}
	return m.rt.FreeAll(comm.Call{Name: "armci.Mutexes.Destroy", Err: m.mutexes().Idle()}, &m.held)
}
