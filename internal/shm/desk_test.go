package shm

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

const knownKey, regionStart = 7, 4096

// office is an open desk for one memory, with a visitor that never loses patience.
type office struct {
	Clerk
	*Visitor
	memory    Memory
	resolving func() // runs while the clerk has a request in hand
}

func newOffice(size int) *office {
	o := &office{memory: Memory{Bytes: make([]byte, size), Address: StripeBytes - 64, Locks: new(Locks)}, resolving: func() {}}
	o.Desk, o.Locker = new(Desk), newLocker(0)
	o.Resolve = func(key uint64, _, _ int) (*Memory, int, error) {
		if o.resolving(); key != knownKey {
			return nil, 0, errors.New("no such window")
		}
		return &o.memory, -regionStart, nil
	}
	o.Visitor = NewVisitor(o.Desk, o.Locker.Waiter.Bell, newLocker(1))
	o.Patience = time.Hour
	o.Serve()
	return o
}

// staff serves the desk until the test ends.
func (o *office) staff(t *testing.T) {
	var stop atomic.Bool
	var clerk sync.WaitGroup
	clerk.Go(func() {
		for ; !stop.Load(); runtime.Gosched() {
			o.Serve()
		}
	})
	t.Cleanup(func() { stop.Store(true); clerk.Wait() })
}

// increment asks for 1 to be added to the first byte.
func (o *office) increment(key uint64) (bool, error) {
	one := plan.Contiguous(kernel.Uint8, 1)
	done, err := o.Ask(&Access{Key: key, Update: kernel.Update{Op: kernel.Sum, Kind: kernel.Uint8}, Base: regionStart, Layout: &one, Operand: []byte{1}})
	return done == 1, err
}

func drawLayout(t *rapid.T) plan.Plan {
	const size = 4
	length := rapid.OneOf(rapid.IntRange(1, 4), rapid.IntRange(1, 100))
	if rapid.Bool().Draw(t, "listed") {
		return plan.Irregular(kernel.Int32, rapid.SliceOfN(rapid.Custom(func(t *rapid.T) plan.Run {
			return plan.Run{Offset: size * rapid.IntRange(0, 200).Draw(t, "offset"), Bytes: size * length.Draw(t, "length")}
		}), rapid.SampledFrom([]int{1, maxBlocks}).Draw(t, "fewest"), 3*maxBlocks).Draw(t, "runs"))
	}
	loops := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) plan.Loop {
		return plan.Loop{Count: rapid.IntRange(1, 4).Draw(t, "count"), Stride: size * rapid.IntRange(-20, 20).Draw(t, "stride")}
	}), 0, 3).Draw(t, "loops")
	return plan.Regular(kernel.Int32, 300*size, size*rapid.OneOf(length, rapid.IntRange(1, dataBytes/2)).Draw(t, "run"), loops)
}

func TestClerkDoesWhatADirectAccessDoes(t *testing.T) {
	o := newOffice(3 * dataBytes)
	o.staff(t)
	rapid.Check(t, func(t *rapid.T) {
		layout, direct := drawLayout(t), Memory{Bytes: slices.Clone(o.memory.Bytes), Locks: new(Locks)}
		op := rapid.SampledFrom([]kernel.Op{Put, Get, AtomicGet, kernel.Sum, kernel.ScaledSum, kernel.BitXor, kernel.Replace}).Draw(t, "op")
		r := Access{Key: knownKey, Update: kernel.Update{Op: op, Kind: kernel.Int32, Scale: kernel.ScalarOf(int32(-3))}, Base: regionStart, Layout: &layout}
		local := make([]byte, layout.Size())
		for i, seed := 0, rapid.Byte().Draw(t, "seed"); i < len(local); i++ {
			local[i] = seed + byte(i*i/3)
		}
		var old []byte
		if Reads(op) {
			r.Old = slices.Clone(local)
		} else if r.Operand = local; op != Put && rapid.Bool().Draw(t, "fetches") {
			r.Old, old = slices.Clone(local), slices.Clone(local)
		}
		done, err := o.visit(&r)
		require.NoError(t, err)
		require.Equal(t, layout.Size(), done)
		require.NoError(t, direct.Stream(o.Locker, r.Update, new(layout.Walk(0)), local, old))
		if Reads(op) {
			old = local
		}
		require.True(t, slices.Equal(old, r.Old), "the old values")
		require.True(t, slices.Equal(direct.Bytes, o.memory.Bytes), "the memory")
	})
}

func TestServingAllocatesNothing(t *testing.T) {
	o := newOffice(1)
	o.staff(t)
	require.Zero(t, testing.AllocsPerRun(5, func() { _, _ = o.increment(knownKey) }))
	require.Equal(t, []byte{6}, o.memory.Bytes)
}

func TestVisitThatIsCutShortHasDoneAPrefix(t *testing.T) {
	const size = 4 * dataBytes
	o, all := newOffice(size), plan.Contiguous(kernel.Uint8, size)
	resolve := o.Resolve
	o.Resolve = func(key uint64, low, high int) (*Memory, int, error) {
		if low == regionStart+2*dataBytes {
			key++
		}
		return resolve(key, low, high)
	}
	o.staff(t)
	ones := slices.Repeat([]byte{1}, size)
	for range deskSlots { // so that a slot which is not given back is missed
		clear(o.memory.Bytes)
		done, err := o.visit(&Access{Key: knownKey, Update: kernel.Update{Op: Put, Kind: kernel.Uint8}, Base: regionStart, Layout: &all, Operand: ones})
		require.NoError(t, err)
		require.Equal(t, size/2, done)
		require.Equal(t, slices.Concat(ones[:done], make([]byte, done)), o.memory.Bytes)
	}
}

func TestLongRunsStayAwayFromASlowDesk(t *testing.T) {
	e, long, short := experience{since: time.Now()}, plan.Contiguous(kernel.Uint8, 2*longRun), plan.Contiguous(kernel.Uint8, longRun)
	for range slowVisits {
		require.True(t, e.suits(&long))
		e.timed(&Access{Layout: &long}, e.now()-time.Second)
	}
	require.GreaterOrEqual(t, time.Duration(e.awayUntil.Load()), awayTime)
	e.since = e.since.Add(time.Hour)
	require.False(t, e.suits(&long))
	require.True(t, e.suits(&short))
	e.since = e.since.Add(-time.Hour - awayTime)
	require.True(t, e.suits(&long))
}

func TestWithdrawnOrRefusedRequestIsNeverApplied(t *testing.T) {
	o := newOffice(1)
	o.Patience = 0 // with a clerk that has stopped or died
	for range 2 * deskSlots {
		served, err := o.increment(knownKey)
		require.NoError(t, err)
		require.False(t, served)
		require.False(t, o.Desk.open.Load(), "the next visitor need not wait")
		require.False(t, o.Serve())
		require.True(t, o.Desk.open.Load())
	}
	o.Patience = time.Hour
	o.staff(t)
	for _, key := range []uint64{knownKey + 1, knownKey} {
		served, err := o.increment(key)
		require.NoError(t, err)
		require.Equal(t, key == knownKey, served)
	}
	require.Equal(t, []byte{1}, o.memory.Bytes)
}

// stall returns once the clerk has stopped in the middle of an increment, at a desk that then closes.
func (o *office) stall(t *testing.T) (visit *errgroup.Group, resume func()) {
	claimed, resumed := make(chan struct{}), make(chan struct{})
	o.resolving = func() { close(claimed); <-resumed }
	o.staff(t)
	visit = new(errgroup.Group)
	visit.Go(func() error {
		served, err := o.increment(knownKey)
		if err == nil && !served {
			return errors.New("a claimed request was withdrawn")
		}
		return err
	})
	<-claimed
	o.Close()
	return visit, func() { close(resumed) }
}

func TestClaimedRequestIsAwaited(t *testing.T) {
	o := newOffice(1)
	visit, resume := o.stall(t)
	time.AfterFunc(5*time.Millisecond, resume)
	require.NoError(t, o.Finish())
	require.Equal(t, []byte{1}, o.memory.Bytes)
	require.NoError(t, visit.Wait())
}

func TestFailureEndsTheWaitForAClaimedRequest(t *testing.T) {
	o, death := newOffice(1), errors.New("rank 0 died")
	visit, resume := o.stall(t)
	defer resume()
	o.by.Waiter.Fail(death)
	require.ErrorIs(t, visit.Wait(), death)
}

func TestOnlyARunOfMissesOnARoomyHostCallsTheClerk(t *testing.T) {
	o := newOffice(1)
	o.Close()
	calls := func(misses int) bool {
		for range misses {
			served, err := o.increment(knownKey)
			require.True(t, err == nil && !served)
		}
		return o.Called()
	}
	require.False(t, calls(100*missesPerCall))
	o.by.Waiter.Crowded = false
	for range 3 {
		time.Sleep(2 * missesTime)
		require.False(t, calls(missesPerCall))
	}
	require.Eventually(t, func() bool { return calls(2 * missesPerCall) }, time.Minute, time.Millisecond)
}
