package torture

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// store is memory of one of the layers, seen as a row-major array. Methods that take a generator
// use it to choose among calls that have the same effect.
type store[T ga.Number] interface {
	fmt.Stringer
	// writes lists the operations, other than reads, that transfer takes.
	writes() []win.Op
	// transfer notes in t.call which call it made.
	transfer(rng *rand.Rand, t *transfer[T]) error
	fetchAdd(offset int, value T) (old T, err error)
	// exchange does what fetchAdd does, to an element that nobody else uses and that holds known.
	exchange(rng *rand.Rand, offset int, known, value T) (old T, err error)
	// fence completes the caller's operations.
	fence(rng *rand.Rand) error
	// open collectively begins an epoch in which all ranks can be reached.
	open(common *rand.Rand) (epoch[T], error)
	// load returns the caller's own elements, read without the library, and where they belong.
	load() (offsets []int, values []T, err error)
	free() error
}

// epoch is how to end one.
type epoch[T ga.Number] struct {
	name string
	// end completes at least the operations that other ranks made on the caller.
	end func() error
	// follow, if set, does to the model what end did to the store, and checks end's results.
	follow func(model []T) error
}

// transfer is one operation on a box, on a lattice within a box, or on a list of points.
type transfer[T ga.Number] struct {
	op      win.Op
	scale   T
	offsets []int   // of the elements, in order
	box     *ga.Box // nil for points
	steps   []int   // nil unless it is a lattice

	// local is the buffer. That of a box may have gaps between its rows; others are packed.
	local  strided.Block[T]
	packed bool

	nonblocking bool
	handle      *win.Request // nil if only a fence will complete it

	want []T // from a read or, if the store sets old, from a write
	old  []T
	call string
}

// filler is in every element of a buffer that holds no value.
const filler = -77

func (t *transfer[T]) dense() bool { return t.box != nil && t.steps == nil }

func (t *transfer[T]) String() string {
	return fmt.Sprintf("%s (%v, non-blocking %t) of %d elements in %v by %v", t.call, t.op, t.nonblocking, len(t.offsets), t.box, t.steps)
}

// makeBuffer gives the transfer a buffer, which holds operands unless they are nil.
func (t *transfer[T]) makeBuffer(rng *rand.Rand, operands []T) {
	shape, gap := []int{len(t.offsets)}, 0
	if t.dense() {
		shape, gap = t.box.Shape(), pick(rng, 0, 0, 1, 5)
	}
	strides, span := make([]int, len(shape)), 1
	for axis, length := range slices.Backward(shape) {
		if strides[axis] = span; axis == len(shape)-1 {
			length += gap
		}
		span *= length
	}
	t.local, t.packed = strided.Block[T]{Data: slices.Repeat([]T{filler}, span), Shape: shape, Strides: strides}, gap == 0
	for row := range slices.Chunk(t.local.Data, t.width()+gap) {
		operands = operands[copy(row[:t.width()], operands):]
	}
}

func (t *transfer[T]) width() int { return t.local.Shape[len(t.local.Shape)-1] }

// finish checks a transfer that has finished with its buffer, and then spoils the buffer, which a
// write that still needed it would pass on.
func (t *transfer[T]) finish(shape []int) error {
	got, rows := t.old, len(t.offsets)/t.width()
	if t.op.Reads() {
		for row := range slices.Chunk(t.local.Data, len(t.local.Data)/rows) {
			got = append(got, row[:t.width()]...)
			if slices.ContainsFunc(row[t.width():], func(value T) bool { return value != filler }) {
				return fmt.Errorf("%v: %w: a gap in the buffer was written", t, ErrWrong)
			}
		}
	}
	for i := range t.local.Data {
		t.local.Data[i] = filler
	}
	if got == nil || t.want == nil {
		return nil
	}
	return within(compare(shape, t.offsets, got, t.want), "%v", t)
}
