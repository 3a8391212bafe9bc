package conformance

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

func synchronisationCases() []Case {
	return []Case{
		{"EpochsOfFences", Ranks, epochsOfFences},
		{"EpochsOfPostAndBegin", Ranks, epochsOfPostAndBegin},
		{"EpochMisuseIsRefused", 2, epochMisuseIsRefused},
		{"LocksExcludeWriters", Ranks, locksExcludeWriters},
		{"LocksAreSharedByReaders", Ranks, locksAreSharedByReaders},
		{"LocksStarveNoWriter", Ranks, locksStarveNoWriter},
		{"WindowAlwaysOpenHasNoEpochs", 2, windowAlwaysOpenHasNoEpochs},
		{"WindowFlushLocalFinishesWithBuffers", 2, windowFlushLocalFinishesWithBuffers},
		{"WindowFreeEndsWaits", 2, windowFreeEndsWaits},
		{"WindowFreeThatFailsRefusesNobody", 2, windowFreeThatFailsRefusesNobody},
		{"MutexesExcludeRanksAndGoroutines", Ranks, mutexesExcludeRanksAndGoroutines},
		{"MutexTryLockDoesNotWait", 2, mutexTryLockDoesNotWait},
		{"MutexMisuseIsRefused", 2, mutexMisuseIsRefused},
	}
}

// queueTime lets another rank or goroutine get into a wait. No result depends on it.
const queueTime = 10 * time.Millisecond

func allocateInts(r *jobtest.Rank, n int, options ...win.Option) *win.Window[int] {
	w, err := win.Allocate[int](r.Comm, n, options...)
	r.NoError(err)
	return w
}

func epochsOfFences(r *jobtest.Rank) {
	w, right := allocateInts(r, 2), (r.Rank()+1)%Ranks
	r.NoError(w.Fence())
	for round := range 20 {
		r.NoError(w.Start(nil, win.Put, win.Origin[int]{Data: []int{100*round + right}}, win.Target{Rank: right, Offset: round % 2}))
		r.NoError(w.Fence())
		r.Equal(100*round+r.Rank(), w.Local()[round%2])
	}
	r.NoError(w.LastFence())
	r.ErrorIs(w.Put([]int{1}, right, 0), comm.ErrEpoch)
	r.NoError(w.Free())
}

func epochsOfPostAndBegin(r *jobtest.Rank) {
	w, me := allocateInts(r, 2), r.Rank()
	sides := []int{(me + Ranks - 1) % Ranks, (me + 1) % Ranks}
	for round := range 30 {
		clear(w.Local()) // nobody writes before the post
		r.NoError(w.Post(sides...))
		done, err := w.Test()
		r.NoError(w.Begin(sides...))
		r.ErrorIs(w.Put([]int{1}, me, 0), comm.ErrEpoch)
		for side, rank := range sides {
			r.NoError(w.Accumulate(win.Sum, []int{round + me}, rank, 1-side))
		}
		r.NoError(w.Complete())
		for ; err == nil && !done && round%10 == 0; time.Sleep(time.Millisecond) {
			done, err = w.Test()
		}
		r.NoError(err)
		if !done {
			r.NoError(w.Wait())
		}
		r.Equal([]int{round + sides[0], round + sides[1]}, w.Local())
	}
	r.NoError(w.Post(me))
	done, err := w.Test()
	r.NoError(err)
	r.False(done)
	r.NoError(cmp.Or(w.Begin(me), w.Complete(), w.Wait(), w.Free()))
}

// Writers keep two elements equal by separate plain puts, which a reader would catch halfway.
func locksExcludeWriters(r *jobtest.Rank) {
	const rounds, host = 40, 1
	w, got := allocateInts(r, 2), make([]int, 2)
	read := func() {
		r.NoError(w.Get(got, host, 0))
		r.Equal(got[0], got[1])
	}
	for range rounds {
		r.NoError(w.Lock(win.LockExclusive, host))
		read()
		for offset := range got {
			r.NoError(w.Put([]int{got[0] + 1}, host, offset))
			r.NoError(w.Flush(host))
		}
		r.NoError(w.Unlock(host))
		r.NoError(w.Lock(win.LockShared, host))
		read()
		r.NoError(w.Unlock(host))
		r.NoError(w.LockAll())
		read()
		r.NoError(w.UnlockAll())
	}
	r.NoError(r.Barrier())
	r.NoError(w.LockAll())
	closeHolding(r, w, win.Target{Rank: host}, Ranks*rounds, Ranks*rounds)
}

func locksAreSharedByReaders(r *jobtest.Rank) {
	w := allocateInts(r, 1)
	if r.Rank() == 0 {
		r.NoError(w.Lock(win.LockExclusive, 2))
	}
	r.NoError(r.Barrier())
	if r.Rank() == 0 { // the others queue up, and one release lets them all in
		time.Sleep(queueTime)
		r.NoError(w.Put([]int{5}, 2, 0))
		r.NoError(w.Unlock(2))
	}
	got := []int{0}
	r.NoError(cmp.Or(w.LockAll(), w.Get(got, 2, 0), r.Barrier(), w.UnlockAll(), w.Free()))
	r.Equal([]int{5}, got)
}

// The readers' epochs overlap, and go on until the writer has been in.
func locksStarveNoWriter(r *jobtest.Rank) {
	w := allocateInts(r, 1)
	for got := []int{0}; r.Rank() != 0 && got[0] == 0; {
		r.NoError(w.Lock(win.LockShared, 0))
		time.Sleep(time.Millisecond)
		r.NoError(w.Get(got, 0, 0))
		r.NoError(w.Unlock(0))
	}
	if r.Rank() == 0 {
		time.Sleep(queueTime)
		r.NoError(w.Lock(win.LockExclusive, 0))
		w.Local()[0] = 1
		r.NoError(w.Unlock(0))
	}
	r.NoError(w.Free())
}

func epochMisuseIsRefused(r *jobtest.Rank) {
	w, me, peer := allocateInts(r, 1), r.Rank(), 1-r.Rank()
	refused := func(errs ...error) {
		for i, err := range errs {
			r.ErrorIs(err, comm.ErrEpoch, "call %d", i)
		}
	}
	put := func(rank int) error { return w.Put([]int{1}, rank, 0) }
	_, untested := w.Test()
	refused(put(me), put(peer), w.Flush(peer), w.FlushAll(), w.FlushLocal(peer), w.FlushLocalAll())
	refused(w.Unlock(peer), w.UnlockAll(), w.Complete(), w.Wait(), untested)
	for _, err := range []error{w.Lock(win.LockShared, 2), w.Unlock(-1), w.Post(0, 2), w.Begin(-1), w.Wake(2)} {
		r.ErrorIs(err, comm.ErrRank)
	}
	for _, err := range []error{w.Lock(0, peer), w.Post(0, 0), w.Begin(1, 1)} {
		r.ErrorIs(err, comm.ErrArgument)
	}

	r.NoError(w.Lock(win.LockShared, peer))
	refused(put(me), w.Lock(win.LockShared, peer), w.LockAll(), w.UnlockAll(), w.Begin(), w.Fence())
	r.NoError(cmp.Or(w.FlushAll(), w.FlushLocalAll(), w.Unlock(peer), w.LockAll()))
	refused(w.Lock(win.LockShared, peer), w.Unlock(peer), w.LockAll(), w.Begin(), w.Complete(), w.Fence())
	r.NoError(cmp.Or(w.Flush(peer), w.UnlockAll(), w.Begin()))
	refused(w.Begin(), w.LockAll(), w.Lock(win.LockShared, peer), put(peer))
	r.NoError(w.Complete())

	if me == 0 {
		r.NoError(w.Post())
		refused(w.Post())
	}
	refused(w.Fence(), put(peer)) // on both ranks
	if me == 0 {
		r.NoError(w.Wait())
	}
	r.NoError(cmp.Or(w.Fence(), w.Lock(win.LockShared, me)))
	refused(put(peer))
	r.NoError(w.Unlock(me))

	other := allocateInts(r, 1)
	r.ErrorIs([]*win.Window[int]{w, other}[me].Fence(), comm.ErrMismatch)
	r.Equal([]int{0}, w.Local())
	r.NoError(cmp.Or(w.Free(), other.Free()))
	for _, err := range []error{w.Fence(), w.Lock(win.LockShared, 0), w.LockAll(), w.Post(), w.Begin(), w.FlushAll()} {
		r.ErrorIs(err, comm.ErrFreed)
	}
}

func windowAlwaysOpenHasNoEpochs(r *jobtest.Rank) {
	w, peer := allocateInts(r, 1, win.AlwaysOpen()), 1-r.Rank()
	for _, err := range []error{w.Fence(), w.Lock(win.LockShared, peer), w.Unlock(peer), w.LockAll(), w.UnlockAll(), w.Post(), w.Begin(), w.Complete(), w.Wait()} {
		r.ErrorIs(err, comm.ErrEpoch)
	}
	r.NoError(cmp.Or(w.Put([]int{7}, peer, 0), w.FlushAll(), r.Barrier()))
	w.Sync()
	r.Equal([]int{7}, w.Local())
	r.NoError(w.Free())
	_, err := win.Allocate[int](r.Comm, 1, []win.Option{win.AlwaysOpen()}[:r.Rank()]...)
	r.ErrorIs(err, comm.ErrMismatch)
}

func windowFlushLocalFinishesWithBuffers(r *jobtest.Rank) {
	const length = 50_000
	w, to := allocateInts(r, length, win.AlwaysOpen()), win.Target{Rank: 1 - r.Rank()}
	data := slices.Repeat([]int{3}, length)
	r.NoError(cmp.Or(w.Start(nil, win.Put, win.Origin[int]{Data: data}, to), w.FlushLocal(to.Rank)))
	clear(data)
	r.NoError(cmp.Or(w.Start(nil, win.Get, win.Origin[int]{Data: data[:1]}, to), w.FlushLocal(to.Rank)))
	r.Equal(3, data[0])
	r.NoError(cmp.Or(w.Start(nil, win.Get, win.Origin[int]{Data: data}, to), w.FlushLocalAll()))
	r.Equal(3, slices.Min(data))
	r.NoError(w.Free())
}

func windowFreeEndsWaits(r *jobtest.Rank) {
	w := allocateInts(r, 1)
	_, err := w.WaitUntil(1, func(int) bool { return true })
	r.ErrorIs(err, comm.ErrRange)
	r.NoError(cmp.Or(w.Lock(win.LockExclusive, r.Rank()), r.Barrier()))
	ended := make(chan error, 2)
	go func() { _, err := w.WaitUntil(0, func(n int) bool { return n != 0 }); ended <- err }()
	go func() { ended <- w.Lock(win.LockExclusive, 1-r.Rank()) }()
	time.Sleep(queueTime)
	r.NoError(w.Free())
	r.ErrorIs(<-ended, comm.ErrFreed)
	r.ErrorIs(<-ended, comm.ErrFreed)
}

func windowFreeThatFailsRefusesNobody(r *jobtest.Rank) {
	w := allocateInts(r, 1, win.AlwaysOpen())
	if r.Rank() == 0 {
		results := make(chan error, 2)
		go func() {
			results <- w.Put([]int{1}, 1, 0)
			time.Sleep(queueTime)
			results <- cmp.Or(w.Put([]int{2}, 1, 0), w.Flush(1), comm.Send(r.Comm, []int{}, 1, 0))
		}()
		r.NoError(<-results)
		r.ErrorIs(w.Free(), comm.ErrMismatch)
		r.NoError(<-results)
	} else {
		_, err := comm.Recv(r.Comm, []int{}, 0, 0)
		r.NoError(err)
		r.ErrorIs(r.Barrier(), comm.ErrMismatch)
		r.Equal([]int{2}, w.Local())
	}
	r.NoError(w.Free())
}

// The counter is on another rank than its mutex, so only Unlock makes the puts arrive in time.
func mutexesExcludeRanksAndGoroutines(r *jobtest.Rank) {
	const goroutines, rounds = 3, 20
	rt := r.Runtime()
	m, err := armci.NewMutexes(rt, r.Rank())
	r.NoError(err)
	w, results := allocateInts(r, 2, win.AlwaysOpen()), make(chan error, goroutines)
	increment := func(index int) error {
		locked, err := m.TryLock(3, 1+index)
		if !locked && err == nil {
			err = m.Lock(3, 1+index)
		}
		n := []int{0}
		err = cmp.Or(err, w.Get(n, 1, index))
		return cmp.Or(err, w.Put([]int{n[0] + 1}, 1, index), m.Unlock(3, 1+index))
	}
	for range goroutines {
		go func() {
			var err error
			for i := 0; i < rounds && err == nil; i++ {
				err = increment(i % 2)
			}
			results <- err
		}()
	}
	for range goroutines {
		r.NoError(<-results)
	}
	r.NoError(m.Destroy())
	if want := Ranks * goroutines * rounds / 2; r.Rank() == 1 {
		r.Equal([]int{want, want}, w.Local())
	}
	r.NoError(cmp.Or(w.Free(), rt.Close()))
}

func mutexTryLockDoesNotWait(r *jobtest.Rank) {
	rt := r.Runtime()
	m, err := armci.NewMutexes(rt, 2)
	r.NoError(err)
	try := func(rank, index int) bool {
		locked, err := m.TryLock(rank, index)
		r.NoError(err)
		return locked
	}
	me, peer := r.Rank(), 1-r.Rank()
	r.True(try(peer, 0))
	r.NoError(r.Barrier())
	r.False(try(me, 0), "the other rank holds it")
	r.False(try(peer, 0), "this rank holds it")
	r.True(try(me, 1))
	r.NoError(cmp.Or(r.Barrier(), m.Unlock(peer, 0), r.Barrier()))
	r.True(try(me, 0))

	waiting := make(chan error, 1)
	go func() { waiting <- m.Lock(me, 0) }()
	time.Sleep(queueTime)
	r.NoError(rt.Close())
	r.ErrorIs(<-waiting, comm.ErrFreed)
	r.ErrorIs(m.Unlock(me, 0), comm.ErrFreed)
	r.ErrorIs(m.Destroy(), comm.ErrFreed)
}

func mutexMisuseIsRefused(r *jobtest.Rank) {
	rt := r.Runtime()
	_, err := armci.NewMutexes(rt, -r.Rank())
	r.ErrorIs(err, comm.ErrArgument)
	m, err := armci.NewMutexes(rt, r.Rank())
	r.NoError(err)
	r.Equal([]int{0, 1, 0}, []int{m.Len(0), m.Len(1), m.Len(2)})
	r.ErrorIs(m.Lock(0, 0), comm.ErrRange)
	r.ErrorIs(m.Lock(1, -1), comm.ErrRange)
	r.ErrorIs(m.Lock(2, 0), comm.ErrRank)
	if r.Rank() == 0 {
		r.NoError(m.Lock(1, 0))
	}
	r.ErrorIs(m.Destroy(), comm.ErrEpoch)
	if r.Rank() == 0 {
		r.NoError(m.Unlock(1, 0))
	}
	r.ErrorIs(m.Unlock(1, 0), comm.ErrEpoch)
	r.NoError(cmp.Or(m.Destroy(), rt.Close()))
	_, err = armci.NewMutexes(rt, 1)
	r.ErrorIs(err, comm.ErrFreed)
}
