package torture

import (
	"fmt"
	"math/cmplx"
	"reflect"
	"slices"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
)

// mostElements of an operand keep its sums of products exact in single precision.
const mostElements = 1 << 15

// rounding is the error allowed, relative to the value or to 1, where a result cannot be exact.
const rounding = 1e-3

// calculation is an episode of collective mathematics. Its operands are patches of arrays with
// random layouts. No barrier separates a call from the puts before it or from the gets after it.
type calculation struct {
	*team
	scope  *ga.Scope
	checks []func() // one for each operand
}

// formula makes operands, calls the library, and does the same to their models.
type formula struct {
	name string
	run  func(*calculation)
}

// halt unwinds a formula with its first error.
type halt struct{ error }

func must(err error) {
	if err != nil {
		panic(halt{err})
	}
}

func result[V any](value V, err error) V {
	must(err)
	return value
}

// calculate is the episode that works through some formulas of one element type.
func (t *team) calculate() error {
	formulas := pick(t.common, formulasByType()...)
	for range 1 + t.common.IntN(4) {
		if err := t.apply(pick(t.common, formulas...)); err != nil {
			return err
		}
	}
	return nil
}

func (t *team) apply(f formula) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case halt:
			err = within(value.error, "%s", f.name)
		default:
			panic(value)
		}
	}()
	c := &calculation{team: t, scope: ga.NewScope(t.Runtime)}
	f.run(c)
	c.check()
	return c.scope.Close()
}

// check compares every operand, and what surrounds it, with its model.
func (c *calculation) check() {
	for _, check := range c.checks {
		check()
	}
}

// inAnyOrder takes the steps in a random order, so that each may be the first to meet unfinished
// puts, and checks the operands after each.
func (c *calculation) inAnyOrder(steps ...func()) {
	for _, i := range c.common.Perm(len(steps)) {
		steps[i]()
		c.check()
	}
}

func (c *calculation) shape() []int {
	return randomShape(c.common, pick(c.common, 1, 2, 2, 3, 4), logUniform(c.common, min(mostElements, c.mostBytes/64)))
}

// side returns a length for an axis of a matrix.
func (c *calculation) side() int { return logUniform(c.common, pick(c.common, 24, 24, 150)) }

// operand is an array or a patch, and its model.
type operand[T ga.Number] struct {
	*ga.Array[T]
	shape   []int
	model   []T
	inexact bool
}

func (o *operand[T]) at(row, column int) *T { return &o.model[row*o.shape[1]+column] }

func newOperand[T ga.Number](c *calculation, shape ...int) *operand[T] {
	return operandOf(c, shape, values[T](c.common, gatest.Whole(shape).Len()))
}

// operandOf returns an operand whose values are still on their way from all ranks.
func operandOf[T ga.Number](c *calculation, shape []int, model []T) *operand[T] {
	outer, corner := slices.Clone(shape), make([]int, len(shape))
	if oneIn(c.common, 2) {
		for axis := range outer {
			corner[axis] = c.common.IntN(2)
			outer[axis] += corner[axis] + c.common.IntN(2)
		}
	}
	whole := ga.Temp[T](c.scope, outer, gatest.Layout(c.common, outer, c.Size())...)
	must(whole.Err())
	box, all := moved(gatest.Whole(shape), corner), lattice(outer, gatest.Whole(outer), nil)
	o := &operand[T]{Array: whole.Patch(box), shape: shape, model: model}
	contents := func() []T {
		contents := slices.Repeat([]T{filler}, len(all))
		for i, offset := range lattice(outer, box, nil) {
			contents[offset] = o.model[i]
		}
		return contents
	}
	mine := slice(c.common, outer, c.Size())[c.Rank()]
	must(whole.NbPut(nil, mine, gather(contents(), lattice(outer, mine, nil))))

	number := len(c.checks)
	c.checks = append(c.checks, func() {
		got, want := make([]T, len(all)), contents()
		must(whole.Get(whole.Bounds(), got))
		for i := range got {
			if o.inexact && near(got[i], want[i]) {
				got[i] = want[i]
			}
		}
		must(within(compare(outer, all, got, want), "operand %d, which is %v of %v", number, box, whole))
	})
	return o
}

// newMask returns an operand that is zero at most places or at few.
func newMask(c *calculation, shape []int) *operand[int32] {
	return operandOf(c, shape, sparseValues[int32](c, gatest.Whole(shape).Len()))
}

func sparseValues[T ga.Number](c *calculation, n int) []T {
	model, odds := values[T](c.common, n), logUniform(c.common, 200)
	for i := range model {
		if !oneIn(c.common, odds) {
			model[i] = 0
		}
	}
	return model
}

// expect checks a result that is not an array.
func expect[V any](what string, got, want V) {
	if !reflect.DeepEqual(got, want) {
		must(fmt.Errorf("%w: %s is %v and not %v", ErrWrong, what, got, want))
	}
}

func expectNear[T ga.Number](what string, got, want T) {
	if !near(got, want) {
		expect(what, got, want)
	}
}

func near[T ga.Number](got, want T) bool {
	return magnitude(got-want) <= rounding*max(1, magnitude(want))
}

func magnitude[T ga.Number](x T) float64 { return cmplx.Abs(gatest.Widen(x)) }

func conjugate[T ga.Number](x T) T { return gatest.Narrow[T](cmplx.Conj(gatest.Widen(x))) }
