package ga

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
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
}

// New makes a zeroed array, spread over the ranks of the runtime's group (NGA_Create). It is
// collective.
func New[T Number](rt *armci.Runtime, shape []int, options ...Option) (*Array[T], error) {
	var cfg config
	for _, option := range options {
		option(&cfg)
	}
	call := comm.Call{Name: "ga.New", Detail: describe(kernel.KindOf[T](), shape, &cfg), Err: cfg.check(shape)}
	a := &Array[T]{rt: rt, name: cfg.name, dist: &distribution{}}
	if call.Err == nil {
		grid := chooseGrid(shape, cfg.chunk, rt.Size())
		a.dist = regular(shape, grid[:], rt.Rank())
		both := append(make([]int, len(shape), 2*len(shape)), shape...)
		a.origin, a.shape = slices.Clip(both[:len(shape)]), both[len(shape):]
	}
	var err error
	if a.memory, err = armci.Malloc[T](rt, a.dist.local, win.For(call)); err != nil {
		return nil, err
	}
	a.label = "array " + strconv.Itoa(a.memory.Window().Serial())
	if a.name != "" {
		a.label += " " + strconv.Quote(a.name)
	}
	return a, nil
}

// describe spells the arguments of New on which the ranks must agree.
func describe(kind kernel.Kind, shape []int, cfg *config) string {
	text := append(make([]byte, 0, 64), kind.String()...)
	for axis, length := range shape {
		text = strconv.AppendInt(append(text, " x"[min(axis, 1)]), int64(length), 10)
	}
	if cfg.name != "" {
		text = strconv.AppendQuote(append(text, ' '), cfg.name)
	}
	if cfg.chunk != nil {
		text = append(append(text, ", chunk "...), fault.Ints(cfg.chunk)...)
	}
	return string(text)
}

func (cfg *config) check(shape []int) error {
	if len(shape) < 1 || len(shape) > MaxDims {
		return fault.Argument.Errorf("%d dimensions: an array has 1 to %d", len(shape), MaxDims)
	}
	if cfg.chunk != nil && len(cfg.chunk) != len(shape) {
		return fault.Argument.Errorf("chunk %s for shape %s: each axis needs a length", fault.Ints(cfg.chunk), fault.Ints(shape))
	}
	for n, axis, ok := 1, 0, true; axis < len(shape); axis++ {
		if shape[axis] < 0 {
			return fault.Argument.Errorf("shape %s has a negative length", fault.Ints(shape))
		}
		if n, ok = plan.Product(max(shape[axis], 1), n); !ok {
			return fault.NoMemory.Errorf("shape %s is past the limit of 2^60 elements", fault.Ints(shape))
		}
	}
	return nil
}

// Destroy completes all operations on the array and frees it (GA_Destroy). It is collective. Later
// calls return [comm.ErrFreed].
func (a *Array[T]) Destroy() error {
	if err := a.usable(); err != nil {
		return a.failed("Destroy", err)
	}
	if a.isPatch {
		return a.failed("Destroy", fault.Argument.Errorf("a patch is only a view"))
	}
	return a.rt.FreeAll(comm.Call{Name: "ga.Destroy", Detail: a.label}, a.memory)
}

// Shape returns the array's length on each axis (NGA_Inquire).
func (a *Array[T]) Shape() []int { return slices.Clone(a.shape) }

// Bounds returns the box of all of the array's elements.
func (a *Array[T]) Bounds() Box { return Box{make([]int, len(a.shape)), a.Shape()} }

// Name returns the name that the array was given (GA_Inquire_name).
func (a *Array[T]) Name() string { return a.name }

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

// collective runs each rank's share of a call between two synchronisations: the first so that it
// sees all earlier operations, the second so that all see its result, or its error.
func (a *Array[T]) collective(call comm.Call, work func() error) error {
	if a.rt == nil {
		return fault.In(call.Name, a.usable())
	}
	if call.Detail = a.label + call.Detail; call.Err == nil {
		call.Err = a.usable()
	}
	if err := a.rt.Agree(call); err != nil {
		return err
	}
	call.Err = work()
	return a.rt.Agree(call)
}
