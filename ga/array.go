package ga

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

// Number is any of the element types: int32, int64, float32, float64, complex64 and complex128.
type Number = kernel.Number

// Array is a distributed array, or a patch of one.
type Array[T Number] struct {
	shape   []int
	origin  []int // of a patch, in the distribution's indices
	dist    *distribution
	memory  *armci.Allocation[T]
	rt      *armci.Runtime
	name    string
	label   string // tells the array from the group's others, alike on all ranks
	broken  error  // why a temporary or patch could not be made
	isPatch bool

	exchange *ghostExchange[T] // made by the first update of the ghosts
}

// New makes a zeroed array, spread over the ranks of the runtime's group (NGA_Create). Without
// options each rank gets one block, on the grid that leaves the least surface between blocks. It is
// collective.
func New[T Number](rt *armci.Runtime, shape []int, options ...Option) (*Array[T], error) {
	if rt.Comm() == nil {
		return nil, fault.In("ga.New", errNoRuntime())
	}
	var cfg config
	for _, option := range options {
		cfg = option(cfg)
	}
	made := new(struct { // in one allocation
		array   Array[T]
		dist    distribution
		indices [4]int // the shape and origin of a vector or a matrix
	})
	a, dims := &made.array, min(len(shape), MaxDims)
	indices := slices.Grow(made.indices[:0], 2*dims)[:2*dims]
	a.rt, a.name, a.dist, a.shape, a.origin = rt, cfg.name, &made.dist, indices[:dims:dims], indices[dims:2*dims:2*dims]
	copy(a.shape, shape)
	call := comm.Call{Name: "ga.New", Detail: cfg.spell(kernel.KindOf[T](), shape), Err: cfg.check(shape)}
	if call.Err == nil {
		call.Err = a.dist.lay(shape, &cfg, rt.Comm())
	}
	return a.allocate(call)
}

func errNoRuntime() error { return fault.Argument.Errorf("the runtime is nil") }

// Duplicate makes a zeroed array with the same name and layout, ghosts included (GA_Duplicate). That
// of a patch has the patch's shape and owners. It is collective.
func (a *Array[T]) Duplicate() (*Array[T], error) {
	call := comm.Call{Name: "ga.Duplicate", Detail: a.label, Err: a.usable()}
	if a.rt == nil {
		return nil, fault.In(call.Name, call.Err)
	}
	twin := &Array[T]{shape: a.shape, origin: a.origin, dist: a.dist, rt: a.rt, name: a.name}
	if call.Err != nil {
		twin.dist = new(distribution)
	} else if a.isPatch {
		twin.origin, twin.dist = make([]int, len(a.shape)), a.dist.clip(a.origin, a.shape, a.rt.Comm())
	}
	return twin.allocate(call)
}

// allocate gives an array its memory and its label, as the collective part of call.
func (a *Array[T]) allocate(call comm.Call) (_ *Array[T], err error) {
	if a.memory, err = armci.Malloc[T](a.rt, a.dist.local, win.For(call)); err != nil {
		return nil, err
	}
	label := strconv.AppendInt(append(make([]byte, 0, 64), "array "...), int64(a.memory.Window().Serial()), 10)
	a.label = string(spellName(label, a.name))
	return a, nil
}

// Destroy completes all operations on the array and frees it (GA_Destroy). It is collective. Later
// calls return [comm.ErrFreed].
func (a *Array[T]) Destroy() error {
	call := comm.Call{Name: "ga.Destroy", Detail: a.label, Err: a.usable()}
	if call.Err == nil && a.isPatch {
		call.Err = fault.Argument.Errorf("a patch is only a view")
	}
	if call.Err = a.named(call.Err); call.Err != nil {
		return a.open(call) // so that the other ranks hear of it
	}
	return a.rt.FreeAll(call, a.memory)
}

// Err returns why the array cannot be used, or nil if it can (GA_Check_handle).
func (a *Array[T]) Err() error {
	if a == nil {
		return fault.Freed.Errorf("the array is nil")
	}
	return a.named(a.usable())
}

// Shape returns the array's length on each axis (NGA_Inquire).
func (a *Array[T]) Shape() []int { return slices.Clone(a.shape) }

// Bounds returns the box of all of the array's elements.
func (a *Array[T]) Bounds() Box { return Box{make([]int, len(a.shape)), a.Shape()} }

// Name returns the name that the array was given (GA_Inquire_name).
func (a *Array[T]) Name() string { return a.name }

// String identifies the array or patch as errors do, alike on all ranks.
func (a *Array[T]) String() string { return a.label }

// Runtime returns the runtime on whose group the array lives (GA_Get_pgroup).
func (a *Array[T]) Runtime() *armci.Runtime { return a.rt }

// usable returns an error if the array was never made, or has been destroyed.
func (a *Array[T]) usable() error {
	switch {
	case a.memory == nil && a.broken != nil:
		return a.broken
	case a.memory == nil || a.memory.Window().Freed():
		return fault.Freed
	}
	return nil
}

// named names the array in err, unless that is nil.
func (a *Array[T]) named(err error) error {
	if a.label == "" {
		return err
	}
	return fault.In(a.label, err)
}

// failed names the call and the array in err, unless that is nil.
func (a *Array[T]) failed(call string, err error) error {
	switch {
	case err == nil:
		return nil
	case a.label == "":
		return fmt.Errorf("ga.%s: %w", call, err)
	}
	return fmt.Errorf("ga.%s on %s: %w", call, a.label, err)
}

// open is the synchronisation after which a collective call sees all earlier operations. An array
// that has no group fails by itself.
func (a *Array[T]) open(call comm.Call) error {
	if a.rt == nil {
		return fault.In(call.Name, call.Err)
	}
	return a.rt.Agree(call)
}

// collective runs each rank's share of a call after open, and then synchronises again, so that all
// see its result, or its error.
func (a *Array[T]) collective(call comm.Call, work func() error) error {
	if err := a.open(call); err != nil {
		return err
	}
	call.Err = work()
	return a.rt.Agree(call)
}
