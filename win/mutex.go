package win

import (
	"cmp"
	"context"
	"sync"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/plan"
)

// Mutexes is a set of mutexes, each named by the rank that hosts it and an index. Unlike the
// locks of windows they begin no epoch: they exclude goroutines as well as ranks, and protect
// whatever the program says. Like a [sync.Mutex], one is not tied to the goroutine that locked it,
// and so one that locks it twice waits for itself.
type Mutexes struct {
	locks lockTable
	alive context.Context // until the set is freed or the job ends

	mu     sync.Mutex
	claims map[mutexName]mutexClaim
}

type mutexName struct{ rank, index int }

// mutexClaim is this rank's one request for a mutex, and the goroutines in line to make the next.
type mutexClaim struct {
	held bool
	line []chan struct{}
}

// NewMutexes makes a set in which the calling rank hosts count mutexes. It is collective; count may
// differ from rank to rank, and be zero.
func NewMutexes(c *comm.Comm, count int, options ...Option) (*Mutexes, error) {
	words := newWindow[int64](c, Allocated, "win.NewMutexes", options)
	words.alwaysOpen = true
	m := &Mutexes{locks: newLockTable(words, lineWords), claims: map[mutexName]mutexClaim{}}
	size, fits := plan.Product(max(count, 0), m.locks.stride*wordBytes)
	if count < 0 {
		words.object(fault.Argument.Errorf("a count of %d is negative", count))
	} else if !fits {
		words.object(fault.NoMemory.Errorf("%d mutexes are past the limit of 2^60 bytes", count))
	}
	if err := words.expose(job.Offer{Size: lineWords*wordBytes + size}); err != nil {
		return nil, err
	}
	alive, end := context.WithCancelCause(c.Context())
	m.alive = alive
	onFree := Key[error]{OnDelete: func(cause error) error { end(cause); return nil }}
	return m, onFree.Set(words, fault.Freed)
}

func (m *Mutexes) untyped() *window {
	if m.locks.words == nil { // the zero value
		return new(window)
	}
	return &m.locks.words.window
}

// Len returns how many mutexes a rank hosts, which is 0 if there is no such rank.
func (m *Mutexes) Len(rank int) int {
	if words := m.untyped().bytesOn(rank)/wordBytes - m.locks.first; words > 0 {
		return words / m.locks.stride
	}
	return 0
}

func (m *Mutexes) check(rank, index int) error {
	if err := m.untyped().checkRank(rank); err != nil {
		return err
	}
	if uint(index) >= uint(m.Len(rank)) {
		return fault.Range.Errorf("mutex %d of rank %d with %d", index, rank, m.Len(rank))
	}
	return nil
}

// Lock returns when the caller holds a mutex. Ranks get it in the order in which they asked, and so
// do the goroutines of a rank. The wait sleeps, and ends with an error if the set is freed, the job
// fails or the holder leaves it.
func (m *Mutexes) Lock(rank, index int) error {
	_, err := m.lock(mutexName{rank, index}, true)
	return m.untyped().failed("Mutexes.Lock", err)
}

// TryLock takes a mutex if nobody holds it or waits for it. It never waits for a holder.
func (m *Mutexes) TryLock(rank, index int) (locked bool, err error) {
	locked, err = m.lock(mutexName{rank, index}, false)
	return locked, m.untyped().failed("Mutexes.TryLock", err)
}

func (m *Mutexes) lock(name mutexName, patient bool) (locked bool, err error) {
	if err := m.check(name.rank, name.index); err != nil {
		return false, err
	}
	if claimed, err := m.claim(name, patient); !claimed {
		return false, err
	}
	if patient {
		err = m.locks.acquire("the locking of a mutex", LockExclusive, name.rank, name.index)
		locked = err == nil
	} else {
		locked, err = m.locks.tryAcquire(name.rank, name.index)
	}
	if locked {
		m.swapHeld(name, true)
	} else {
		m.passClaim(name)
	}
	return locked, err
}

// claim makes the caller the goroutine that speaks for its rank about a mutex.
func (m *Mutexes) claim(name mutexName, patient bool) (bool, error) {
	var turn chan struct{}
	m.mu.Lock()
	claim, busy := m.claims[name]
	if busy && patient {
		turn = make(chan struct{})
		claim.line = append(claim.line, turn)
	}
	m.claims[name] = claim
	m.mu.Unlock()
	if turn == nil {
		return !busy, nil
	}
	select {
	case <-turn:
		return true, nil
	case <-m.alive.Done():
		return false, context.Cause(m.alive)
	}
}

func (m *Mutexes) passClaim(name mutexName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if line := m.claims[name].line; len(line) > 0 {
		close(line[0])
		m.claims[name] = mutexClaim{line: line[1:]}
	} else {
		delete(m.claims, name)
	}
}

func (m *Mutexes) swapHeld(name mutexName, held bool) (was bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	claim := m.claims[name]
	if claim.held != held {
		m.claims[name] = mutexClaim{held, claim.line}
	}
	return claim.held
}

// Unlock completes all of the calling rank's operations, on every window, and releases a mutex that
// this rank holds.
func (m *Mutexes) Unlock(rank, index int) error {
	w, name := m.untyped(), mutexName{rank, index}
	err := m.check(rank, index)
	if err == nil && !m.swapHeld(name, false) {
		err = fault.Epoch.Errorf("this rank does not hold mutex %d of rank %d", index, rank)
	}
	if err == nil {
		err = CompleteAll(w.Comm())
		if failure := m.locks.release(LockExclusive, rank, index); failure != nil {
			err = cmp.Or(err, failure)
		}
		m.passClaim(name)
	}
	return w.failed("Mutexes.Unlock", err)
}

// Idle returns an error if a goroutine of the calling rank holds or waits for one of the mutexes.
func (m *Mutexes) Idle() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name := range m.claims {
		return fault.Epoch.Errorf("mutex %d of rank %d is still held or awaited", name.index, name.rank)
	}
	return nil
}

// Free releases the set. It is collective, and fails unless all ranks are [Mutexes.Idle].
func (m *Mutexes) Free() error {
	w := m.untyped()
	if w.Freed() {
		return w.failed("Mutexes.Free", fault.Freed)
	}
	return FreeAll(w.Comm(), comm.Call{Name: "win.Mutexes.Free", Err: m.Idle()}, m)
}
