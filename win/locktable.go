package win

import (
	"cmp"
	"time"

	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/profile"
	"github.com/go-pgas/pgas/internal/wait"
)

// lockTable is fair reader-writer locks in a window of words. They are mutexes, the locks of a
// window that spans hosts, and the queues for the latches of one that does not.
//
// A lock is a tally and one seat for each rank. A request adds itself to the tally in one atomic
// step, which tells it how many requests precede it. An exclusive one may go on when all of those
// are done, and a shared one when the exclusive ones among them are. So requests are served in
// order, and a free lock costs one step to take and one to release, whoever hosts it.
//
// A rank that must wait for more than a moment writes its turn in its seat, and sleeps on a doorbell
// in its own memory. A release that finds such ranks reads the seats, and rings just those whose
// turn has come. A rank makes at most one request for a lock at a time.
type lockTable struct {
	words         *Window[int64]
	first, stride int
}

// tally counts a lock's requests. It fits a cache line, and so is under one stripe lock.
type tally [5]int64

// The counts of a tally.
const (
	asked = iota
	askedShared
	done
	doneShared
	seated // the requests that need their doorbell rung
)

// A seat is vacant, taken, or else holds a turn.
const (
	vacant = iota
	taken
)

// turn names the moment at which count requests are done: all, or only exclusive ones.
func turn(mode LockMode, count int64) int64 { return (count+1)<<2 | int64(mode) }

// next returns the turn of a request that found t.
func (t *tally) next(mode LockMode) int64 {
	if mode == LockShared {
		return turn(mode, t[asked]-t[askedShared])
	}
	return turn(mode, t[asked])
}

// serving returns the turn that t lets go on.
func (t *tally) serving(mode LockMode) int64 {
	if mode == LockShared {
		return turn(mode, t[done]-t[doneShared])
	}
	return turn(mode, t[done])
}

func newLockTable(words *Window[int64], first int) lockTable {
	return lockTable{words, first, wholeLines(len(tally{}) + len(words.targets))}
}

// at returns the first word of a lock.
func (l *lockTable) at(index int) int { return l.first + index*l.stride }

func (l *lockTable) seat(at int) int { return at + len(tally{}) + l.words.group.Me() }

// step writes the caller's seat, then adds to the tally and replaces add by what it found there.
func (l *lockTable) step(host, at int, seat int64, add *tally) error {
	w := &l.words.window
	defer w.home.Guard.Leave(w.home.Guard.EnterAs(guard.Caller()))
	if t := w.ready(host); t != nil && !t.remote && t.StripeRoom(at*wordBytes) >= l.stride*wordBytes {
		lock, words := t.LockAt(at*wordBytes), kernel.Cast[int64](t.Bytes)[at:]
		if err := lock.Acquire(w.locker); err != nil {
			return err
		}
		words[l.seat(0)] = seat
		for i := range add {
			words[i], add[i] = words[i]+add[i], words[i]
		}
		lock.Release()
		return nil
	}
	if err := l.words.Accumulate(Replace, []int64{seat}, host, l.seat(at)); err != nil {
		return err
	}
	return l.words.GetAccumulate(Sum, Origin[int64]{Data: add[:]}, Origin[int64]{Data: add[:]}, Target{Rank: host, Offset: at})
}

// shared is 1 for a shared lock, and otherwise 0.
func (m LockMode) shared() int64 { return int64(LockExclusive - m) }

func (l *lockTable) acquire(call string, mode LockMode, host, index int) error {
	at, t := l.at(index), tally{asked: 1, askedShared: mode.shared()}
	err := l.step(host, at, taken, &t)
	if mine := t.next(mode); err == nil && t.serving(mode) != mine && !l.comesSoon(mode, host, at, mine) {
		return l.await(call, mode, host, at, mine)
	}
	return err
}

// comesSoon watches a mapped lock for a few microseconds, and reports whether a turn came.
func (l *lockTable) comesSoon(mode LockMode, host, at int, mine int64) (came bool) {
	const looks = 2000
	w := l.words
	pin := w.home.Guard.Enter()
	for i := 0; i < looks && !came && !w.targets[host].remote && !w.Freed() && !w.locker.Waiter.Crowded; i++ {
		came = peekServing(kernel.Cast[int64](w.targets[host].Bytes)[at:], mode) == mine
	}
	w.home.Guard.Leave(pin)
	var t tally
	return came && l.step(host, at, taken, &t) == nil && t.serving(mode) == mine
}

// peekServing is only a hint, like differs.
//
//go:norace
//go:noinline
func peekServing(words []int64, mode LockMode) int64 {
	return turn(mode, words[done]-mode.shared()*words[doneShared])
}

// tryAcquire takes a lock exclusively if nobody holds it or waits for it.
func (l *lockTable) tryAcquire(host, index int) (bool, error) {
	at, t := l.at(index), tally{}
	if err := l.step(host, at, vacant, &t); err != nil || t[asked] != t[done] {
		return false, err
	}
	if old, err := l.words.CompareAndSwap(t[asked], t[asked]+1, host, at+asked); err != nil || old != t[asked] {
		return false, err
	}
	err := l.words.Accumulate(Replace, []int64{taken}, host, l.seat(at))
	return err == nil, err
}

// heldByIt follows the name of a call in the error about a rank that has left the job.
const heldByIt = ", for a lock that it held"

func (l *lockTable) beginWait(host int) profile.Span {
	g := l.words.group
	return g.Owner().Profile.Begin(profile.Operation{Name: "Lock", Object: l.words.name, Peer: g.Members()[host]})
}

func (l *lockTable) await(call string, mode LockMode, host, at int, mine int64) error {
	w := l.words
	if w.profiled() {
		defer l.beginWait(host).End()
	}
	why := wait.Reason{Call: call, Passive: true}
	rings, err := w.FetchAndOp(NoOp, 0, w.group.Me(), doorbellWord)
	for checked, absent, t := time.Now(), -1, (tally{seated: 1}); err == nil; t = (tally{}) {
		if err := l.step(host, at, mine, &t); err != nil {
			return err
		}
		if t.serving(mode) == mine {
			return w.Accumulate(Sum, []int64{-1}, host, at+seated)
		}
		if absent >= 0 {
			w.locker.Waiter.Abandoned(wait.Reason{Call: call + heldByIt, Ranks: []int{absent}})
			return w.locker.Waiter.Err()
		}
		heard := rings
		rings, err = w.await(why, doorbellWord, func(n int64) bool { return n != heard || time.Since(checked) >= wait.Tick })
		if err == nil && time.Since(checked) >= wait.Tick {
			checked = time.Now()
			if absent, err = l.absentHolder(host, at); err == nil {
				why.Ranks, err = l.holder(host, at, &t)
			}
		}
	}
	return err
}

// holder returns the job rank of one that holds a lock with the tally t, if it finds any.
func (l *lockTable) holder(host, at int, t *tally) ([]int, error) {
	space := getScratch()
	defer space.release()
	seats, err := l.seats(space, host, at)
	for member := 0; member < len(seats) && err == nil; member++ {
		if seat := seats[member]; seat == taken || seat == t.serving(LockExclusive) || seat == t.serving(LockShared) {
			return l.words.group.Members()[member : member+1], nil
		}
	}
	return nil, err
}

// absentHolder returns the job rank of one that has left the job with the lock, or -1.
func (l *lockTable) absentHolder(host, at int) (int, error) {
	w, space := l.words, getScratch()
	defer space.release()
	defer w.home.Guard.Leave(w.home.Guard.Enter()) // HasLeft reads shared memory
	seats, err := l.seats(space, host, at)
	for member := 0; member < len(seats) && err == nil; member++ {
		if rank := w.group.Members()[member]; seats[member] != vacant && w.locker.Waiter.HasLeft(rank) {
			// It may have released the lock just before it left.
			if seats, err = l.seats(space, host, at); err == nil && seats[member] != vacant {
				return rank, nil
			}
		}
	}
	return -1, err
}

func (l *lockTable) seats(space *scratch, host, at int) ([]int64, error) {
	seats := kernel.Cast[int64](space.bytes(len(l.words.targets) * wordBytes))
	return seats, l.words.Do(AtomicGet, 0, seats, host, at+len(tally{}))
}

func (l *lockTable) release(mode LockMode, host, index int) error {
	at, t := l.at(index), tally{done: 1, doneShared: mode.shared()}
	if err := l.step(host, at, vacant, &t); err != nil || t[seated] == 0 {
		return err
	}
	t[done], t[doneShared] = t[done]+1, t[doneShared]+mode.shared()
	return l.ringNext(mode, host, at, &t)
}

// ringNext wakes the ranks whose turn has come by a release in a mode.
func (l *lockTable) ringNext(mode LockMode, host, at int, t *tally) error {
	space := getScratch()
	defer space.release()
	seats, err := l.seats(space, host, at)
	for rank := 0; rank < len(seats) && err == nil; rank++ {
		if seats[rank] == t.serving(LockExclusive) || mode == LockExclusive && seats[rank] == t.serving(LockShared) {
			err = cmp.Or(l.words.Accumulate(Sum, []int64{1}, rank, doorbellWord), l.words.wake(rank))
		}
	}
	return err
}
