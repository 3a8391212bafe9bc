package armci

import (
	"cmp"
	"container/list"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

// Number is any of ARMCI's six element types: int32, int64, float32, float64, complex64 and
// complex128.
type Number = kernel.Number

// Allocation is a slice of memory on each rank of a runtime's group.
type Allocation[T Number] struct {
	window *win.Window[T]
	rt     *Runtime
	entry  *list.Element // among the runtime's live allocations
}

// Malloc allocates n zeroed elements on the calling rank (ARMCI_Malloc, ARMCI_Malloc_group). It is
// collective; n may differ from rank to rank, and be zero.
func Malloc[T Number](rt *Runtime, n int, options ...win.Option) (*Allocation[T], error) {
	all := append(make([]win.Option, 0, 8), win.For(comm.Call{Name: "armci.Malloc", Detail: kernel.KindOf[T]().String(), Err: rt.checkOpen()}))
	if rt.settings.RMAAtomicity {
		all = append(all, win.Atomic())
	}
	if rt.settings.NoFlushLocal {
		all = append(all, win.Synchronous())
	}
	window, err := win.Allocate[T](rt.comm, n, append(all, options...)...)
	if err != nil {
		return nil, err
	}
	a := &Allocation[T]{window: window, rt: rt}
	a.entry = rt.live.PushBack(a)
	return a, window.LockAll()
}

// At returns the address of the first element on a rank.
func (a *Allocation[T]) At(rank int) Ptr[T] { return Ptr[T]{allocation: a, rank: rank} }

// Len returns how many elements a rank has.
func (a *Allocation[T]) Len(rank int) int { return a.window.Len(rank) }

// Local returns the caller's own elements. The slice must not be used after the allocation is freed.
func (a *Allocation[T]) Local() []T { return a.window.Local() }

// Window returns the window behind the allocation, in which all ranks are locked.
func (a *Allocation[T]) Window() *win.Window[T] { return a.window }

// Free completes all ranks' operations on the allocation and releases it (ARMCI_Free). It is
// collective. Later operations return [comm.ErrFreed].
func (a *Allocation[T]) Free() error {
	if a.entry == nil {
		return fault.In("armci.Free", fault.Freed)
	}
	return a.rt.FreeAll(comm.Call{Name: "armci.Free"}, a)
}

// Allocated is an allocation of any element type.
type Allocated interface {
	untyped() win.Any
	forget()
}

func (a *Allocation[T]) untyped() win.Any { return a.window }

func (a *Allocation[T]) forget() {
	if a.entry != nil {
		a.rt.live.Remove(a.entry)
		a.entry = nil
	}
}

// FreeAll frees allocations in one collective, as a part of call. Those that are freed already are
// passed over.
func (rt *Runtime) FreeAll(call comm.Call, allocations ...Allocated) error {
	windows := make([]win.Any, 0, 8)
	for _, a := range allocations {
		windows = append(windows, a.untyped())
	}
	call.Err = cmp.Or(call.Err, rt.checkOpen())
	if err := win.FreeAll(rt.comm, call, windows...); err != nil {
		return err
	}
	for _, a := range allocations {
		a.forget()
	}
	return nil
}
