package armci

import (
	"cmp"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

// Number is any of ARMCI's six element types: int32, int64, float32, float64, complex64 and
// complex128.
type Number = kernel.Number

// Allocation is a slice of memory on each rank of a runtime's group. The zero value is like one
// that has been freed.
type Allocation[T Number] struct {
	window *win.Window[T]
	rt     *Runtime
	held   *holding // own, unless this is a view
	own    holding

	// Escape analysis tells a Vector's pointers apart only by depth, and its window is as deep as
	// its local slices. Reaching the window through self lets it escape while they stay on the stack.
	self *Allocation[T]
}

// Malloc allocates n zeroed elements on the calling rank (ARMCI_Malloc, ARMCI_Malloc_group). It is
// collective; n may differ from rank to rank, and be zero.
func Malloc[T Number](rt *Runtime, n int, options ...win.Option) (*Allocation[T], error) {
	a := &Allocation[T]{rt: rt}
	a.self, a.held = a, &a.own
	call := comm.Call{Name: "armci.Malloc", Detail: kernel.KindOf[T]().String(), Err: rt.checkOpen()}
	if rt.Comm() == nil {
		return nil, fault.In(call.Name, call.Err)
	}
	if call.Err == nil {
		a.own.charged, call.Err = rt.charge(n, kernel.KindOf[T]())
	}
	all := append(append(append(make([]win.Option, 0, 8), win.For(call)), rt.options...), options...)
	var err error
	if rt.settings.UseWinAllocate {
		a.window, err = win.Allocate[T](rt.comm, n, all...)
	} else {
		err = a.create(call, n, all)
	}
	if err != nil {
		rt.refund(a.own.charged)
		return nil, err
	}
	rt.hold(a.held, a.window)
	return a, nil
}

// create makes the memory first, and then a window over it, for ARMCI_USE_WIN_ALLOCATE=0.
func (a *Allocation[T]) create(call comm.Call, n int, options []win.Option) error {
	if call.Err != nil {
		n = 0
	}
	buffer, err := win.Alloc[T](a.rt.comm, n)
	if call.Err = cmp.Or(call.Err, err); err != nil {
		// The other ranks are in Create, and learn of the failure there.
		_, err = win.Create[T](a.rt.comm, nil, append(options, win.For(call))...)
		return err
	}
	if a.window, err = win.Create(a.rt.comm, buffer.Data(), options...); err != nil {
		_ = buffer.Free() // the first error says more
		return err
	}
	a.own.buffer = buffer
	return nil
}

// As views an allocation as elements of another type, as C programs do with a cast. Bytes that are
// left over at the end of a rank's memory are out of the view. Freeing either frees both.
func As[U, T Number](a *Allocation[T]) *Allocation[U] {
	if a.empty() {
		return new(Allocation[U])
	}
	view := &Allocation[U]{window: win.As[U](a.window), rt: a.rt, held: a.held}
	view.self = view
	return view
}

func (a *Allocation[T]) empty() bool { return a == nil || a.self == nil }

// At returns the address of the first element on a rank.
func (a *Allocation[T]) At(rank int) Ptr[T] {
	if a == nil {
		return Ptr[T]{rank: rank}
	}
	return Ptr[T]{allocation: a.self, rank: rank}
}

// Len returns how many elements a rank has.
func (a *Allocation[T]) Len(rank int) int { return a.Window().Len(rank) }

// Local returns the caller's own elements. The slice must not be used after the allocation is freed.
func (a *Allocation[T]) Local() []T { return a.Window().Local() }

// Window returns the window behind the allocation, which is always open.
func (a *Allocation[T]) Window() *win.Window[T] {
	if a.empty() {
		return new(win.Window[T])
	}
	return a.window
}

// Free completes all ranks' operations on the allocation and releases it (ARMCI_Free). It is
// collective. Later operations return [comm.ErrFreed].
func (a *Allocation[T]) Free() error {
	if a.holding().window == nil {
		return fault.In("armci.Free", fault.Freed)
	}
	return a.rt.FreeAll(comm.Call{Name: "armci.Free"}, a)
}

// Allocated is an allocation of any element type.
type Allocated interface{ holding() *holding }

func (a *Allocation[T]) holding() *holding {
	if a.empty() {
		return new(holding)
	}
	return a.held
}

// FreeAll frees allocations in one collective, as a part of call. Those that are freed already are
// passed over.
func (rt *Runtime) FreeAll(call comm.Call, allocations ...Allocated) error {
	call.Err = cmp.Or(call.Err, rt.checkOpen())
	windows := make([]win.Any, 0, 8)
	for _, a := range allocations {
		if h := a.holding(); rt.holds(h) {
			windows = append(windows, h.window)
		} else if h.window != nil {
			call.Err = cmp.Or(call.Err, fault.Argument.Errorf("an allocation belongs to another runtime"))
		}
	}
	if err := win.FreeAll(rt.comm, call, windows...); err != nil {
		return err
	}
	var err error
	for _, a := range allocations {
		err = cmp.Or(err, rt.release(a.holding()))
	}
	return fault.In(call.Name, err)
}
