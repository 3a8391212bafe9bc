package win_test

import (
	"cmp"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/internal/race"
	"github.com/go-pgas/pgas/win"
)

// deskJob is a job in which rank 0 works on ordinary memory of rank 1.
type deskJob struct {
	*jobtest.Rank
	me     int
	inside *job.Rank
	served *atomic.Int64 // by rank 1
}

func runDeskJob(t *testing.T, body func(deskJob)) {
	needSystemCalls(t)
	var served atomic.Pointer[atomic.Int64]
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		rank := (*job.Group)(r.Comm).Owner()
		if r.Rank() == 1 {
			served.Store(&rank.Clerk.Served)
		}
		r.NoError(r.Barrier())
		body(deskJob{r, r.Rank(), rank, served.Load()})
	}, comm.Engine("shm,pt2pt"), comm.Set("PGAS_CROSS_MEMORY", "true"))
}

// aWhile bounds the tests that mix the ways, since on a busy machine rank 1 may never get to serve.
const aWhile = 50 * time.Millisecond

// repeat calls step until rank 1 has served n more requests, or for a while.
func (r deskJob) repeat(n int64, step func()) {
	for goal, began := r.served.Load()+n, time.Now(); ; {
		if step(); r.served.Load() >= goal || time.Since(began) > aWhile {
			return
		}
	}
}

// eachFlavour opens a slice of n elements in both ways, and passes on where rank 1's starts.
func (r deskJob) eachFlavour(n int, use func(w *win.Window[int64], own []int64, at int)) {
	own := make([]int64, n)
	created, err := win.Create(r.Comm, own, win.AlwaysOpen())
	r.NoError(err)
	use(created, own, 0)
	dynamic, err := win.CreateDynamic[int64](r.Comm, win.AlwaysOpen())
	r.NoError(cmp.Or(err, created.Free()))
	clear(own)
	use(dynamic, own, r.attach(dynamic, own))
	r.NoError(dynamic.Free())
}

func (r deskJob) attach(w *win.Window[int64], own []int64) int {
	at, err := w.Attach(own)
	address := []int{at}
	r.NoError(cmp.Or(err, comm.Broadcast(r.Comm, address, 1)))
	return address[0]
}

// Rank 1 spins as a wait does but never sleeps, and rank 0 is patient.
func TestWaitingRankServesEveryKindOfOperation(t *testing.T) {
	const rows, long = 40, 5000
	var finished atomic.Bool
	column := datatype.Vector(rows, 1, 2, datatype.Of[int64]())
	runDeskJob(t, func(r deskJob) {
		if r.inside.Waiter.Crowded { // such ranks never serve
			return
		}
		r.inside.Visitor(1).Patience = time.Hour
		r.eachFlavour(long, func(w *win.Window[int64], _ []int64, at int) {
			if r.me == 1 {
				for ; !finished.CompareAndSwap(true, false); r.NoError(r.Context().Err()) {
					spin := r.inside.Waiter.Spin()
					for !finished.Load() && spin.More() { //nolint:revive // More does the work
					}
					spin.Stop()
				}
				return
			}
			var value int64 // of the first element
			ones, got := slices.Repeat([]int64{1}, long), make([]int64, 1)
			was := func(before, old int64, err error) {
				r.True(old == before && err == nil, "%d for %d: %v", old, before, err)
			}
			for _, step := range []func(){
				func() { value++; r.NoError(w.Put([]int64{value}, 1, at)) },
				func() { value += 6; r.NoError(w.AddScaled(3, []int64{2, 0}, 1, at)) },
				func() { value++; r.NoError(w.Accumulate(win.Sum, ones, 1, at)) },
				func() { old, err := w.FetchAdd(1, 1, at); was(value, old, err); value++ },
				func() { old, err := w.FetchAndOp(win.NoOp, 0, 1, at); was(value, old, err) },
				func() { old, err := w.CompareAndSwap(value, value+1, 1, at); was(value, old, err); value++ },
				func() { old, err := w.CompareAndSwap(-1, 0, 1, at); was(value, old, err) },
				func() { err := w.Get(got, 1, at); was(value, got[0], err) },
				func() {
					value++
					r.NoError(cmp.Or(w.Transfer(win.Sum, win.Origin[int64]{Data: ones[:rows]}, win.Target{Rank: 1, Offset: at, Type: &column}), w.Flush(1)))
				},
			} {
				// The count of the last step's request may come late, hence two.
				for goal := r.served.Load() + 2; r.served.Load() < goal; {
					step()
				}
				err := w.Get(got, 1, at)
				was(value, got[0], err)
			}
			finished.Store(true)
		})
	})
}

// A long access is several requests, after any of which system calls may take over.
func TestLongAccessesAreAppliedOnce(t *testing.T) {
	const n = 5000
	runDeskJob(t, func(r deskJob) {
		r.eachFlavour(n, func(w *win.Window[int64], _ []int64, at int) {
			data, got := make([]int64, n), make([]int64, n)
			if r.me == 0 {
				r.repeat(1000, func() {
					for i := range data {
						data[i] += int64(i)
					}
					r.NoError(cmp.Or(w.Put(data, 1, at), w.AddScaled(2, data, 1, at), w.Get(got, 1, at)))
					r.True(slices.EqualFunc(data, got, func(put, found int64) bool { return found == 3*put }))
				})
			}
		})
	})
}

func TestOperationsOnOrdinaryMemoryAllocateNothing(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector allocates")
	}
	runDeskJob(t, func(r deskJob) {
		r.eachFlavour(2, func(w *win.Window[int64], _ []int64, at int) {
			if r.me == 0 {
				var err error
				r.Zero(testing.AllocsPerRun(1000, func() {
					var data [2]int64
					_, swapped := w.CompareAndSwap(0, 1, 1, at)
					err = cmp.Or(err, swapped, w.Put(data[:], 1, at), w.Get(data[:], 1, at), w.AddScaled(2, data[:], 1, at))
				}))
				r.NoError(err)
			}
		})
	})
}

// Rank 1 waits and adds by turns, so the desk, the system calls and its own stores all meet.
func TestServedUpdatesAreAtomicAgainstAllOthers(t *testing.T) {
	const adders, adds = 3, 300
	runDeskJob(t, func(r deskJob) {
		r.eachFlavour(1, func(w *win.Window[int64], own []int64, at int) {
			total := int64(0)
			for range 10 {
				var all errgroup.Group
				for adder := range adders - 2*r.me {
					total += adds
					all.Go(func() (err error) {
						for i := 0; i < adds && err == nil; i++ {
							if adder == 1 {
								err = addBySwap(w, at)
							} else {
								_, err = w.FetchAdd(1, 1, at)
							}
						}
						return err
					})
				}
				r.NoError(cmp.Or(r.Barrier(), all.Wait()))
			}
			total, err := comm.Reduce(r.Comm, comm.Sum, total)
			r.NoError(err)
			r.Equal(total*int64(r.me), own[0])
		})
	})
}

func addBySwap(w *win.Window[int64], at int) error {
	for guess := int64(0); ; {
		old, err := w.CompareAndSwap(guess, guess+1, 1, at)
		if old == guess || err != nil {
			return err
		}
		guess = old
	}
}

// addUntilRefused returns how many additions succeeded, and why the next did not.
func addUntilRefused(w *win.Window[int64], at int) (count int64, err error) {
	for ; ; count++ {
		if _, err = w.FetchAdd(1, 1, at); err != nil {
			return count, err
		}
	}
}

func (r deskJob) awaitService() {
	r.repeat(10, func() { time.Sleep(100 * time.Microsecond) })
}

// same checks that both ranks have the same number.
func (r deskJob) same(n int64) {
	first := []int64{n}
	r.NoError(comm.Broadcast(r.Comm, first, 0))
	r.Equal(first[0], n)
}

func TestDetachWhileServingLosesNothingAndWritesNothingLater(t *testing.T) {
	runDeskJob(t, func(r deskJob) {
		w, err := win.CreateDynamic[int64](r.Comm, win.AlwaysOpen())
		r.NoError(err)
		for range 3 {
			own, count := make([]int64, 1), int64(0)
			at := r.attach(w, own)
			var detaching errgroup.Group
			if r.me == 0 {
				count, err = addUntilRefused(w, at)
				r.ErrorIs(err, comm.ErrRange)
			} else {
				detaching.Go(func() error {
					r.awaitService()
					err := w.Detach(at)
					count, own[0] = own[0], 0
					return err
				})
			}
			r.NoError(cmp.Or(r.Barrier(), detaching.Wait()))
			r.Zero(own[0])
			r.same(count)
		}
	})
}

func TestFreeWhileServingLosesNothingAndWritesNothingLater(t *testing.T) {
	runDeskJob(t, func(r deskJob) {
		for range 3 {
			own, count := make([]int64, 1), int64(0)
			w, err := win.Create(r.Comm, own, win.AlwaysOpen())
			r.NoError(err)
			if r.me == 0 {
				var adding errgroup.Group
				adding.Go(func() (err error) { count, err = addUntilRefused(w, 0); return err })
				r.awaitService()
				r.NoError(w.Free())
				r.ErrorIs(adding.Wait(), comm.ErrFreed)
			} else {
				r.NoError(w.Free())
				count, own[0] = own[0], 0
			}
			r.same(count)
			r.Zero(own[0])
		}
	})
}
