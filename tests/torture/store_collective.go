package torture

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/strided"
)

// open picks a collective call to end the epoch. No barrier precedes it, since each must complete
// the group's operations by itself.
func (s *array[T]) open(common *rand.Rand) (epoch[T], error) {
	box := gatest.Box(common, s.shape)
	patch, value := s.a.Patch(box), values[T](common, 1)[0]
	mapping := func(name string, end func() error, f func(T) T) epoch[T] {
		return epoch[T]{name, end, func(model []T) error {
			for _, offset := range lattice(s.shape, box, nil) {
				model[offset] = f(model[offset])
			}
			return nil
		}}
	}
	choices := []epoch[T]{
		{name: "Barrier", end: s.a.Runtime().Barrier},
		mapping("Fill", func() error { return patch.Fill(value) }, func(T) T { return value }),
		mapping("Scale", func() error { return ga.Scale(patch, -1) }, func(x T) T { return -x }),
		mapping("AddConstant", func() error { return ga.AddConstant(patch, value) }, func(x T) T { return x + value }),
		mapping("Copy and Add", func() error { return doubleByCopy(common, patch) }, func(x T) T { return 2 * x }),
		s.shift(common, box),
	}
	if sumsExactly[T]() {
		choices = append(choices, s.total(box))
	}
	if len(s.shape) == 2 {
		choices = append(choices, mapping("Transpose", func() error { return negateTransposed(common, patch) }, func(x T) T { return -x }))
	}
	if slices.Max(s.a.GhostWidths()) > 0 && oneIn(common, 2) {
		inTwoSteps := func() error { return inTurn(s.a.StartGhosts, s.a.FinishGhosts) }
		choices = []epoch[T]{{"UpdateGhosts", s.a.UpdateGhosts, s.checkGhosts}, {"StartGhosts", inTwoSteps, s.checkGhosts}}
	}
	return pick(common, choices...), nil
}

// withTemporary lends an array with a random layout.
func withTemporary[T ga.Number](common *rand.Rand, beside *ga.Array[T], shape []int, use func(*ga.Array[T]) error) error {
	scope := ga.NewScope(beside.Runtime())
	scope.Keep(use(ga.Temp[T](scope, shape, gatest.Layout(common, shape, beside.Runtime().Size())...)))
	return scope.Close()
}

func doubleByCopy[T ga.Number](common *rand.Rand, a *ga.Array[T]) error {
	return withTemporary(common, a, a.Shape(), func(b *ga.Array[T]) error {
		return inTurn(func() error { return ga.Copy(b, a) }, func() error { return ga.Add(a, 3, b, -1, a) })
	})
}

func negateTransposed[T ga.Number](common *rand.Rand, a *ga.Array[T]) error {
	return withTemporary(common, a, []int{a.Shape()[1], a.Shape()[0]}, func(b *ga.Array[T]) error {
		return inTurn(
			func() error { return ga.Transpose(b, a) },
			func() error { return ga.Scale(b, -1) },
			func() error { return ga.Transpose(a, b) })
	})
}

// shift copies a box to another place, which may overlap it, through a vector.
func (s *array[T]) shift(common *rand.Rand, from ga.Box) epoch[T] {
	by := make([]int, len(s.shape))
	for axis, length := range from.Shape() {
		by[axis] = common.IntN(s.shape[axis]-length+1) - from.Lo[axis]
	}
	to := moved(from, by)
	end := func() error {
		return withTemporary(common, s.a, []int{from.Len()}, func(b *ga.Array[T]) error {
			return inTurn(func() error { return ga.Reshape(b, s.a.Patch(from)) }, func() error { return ga.Reshape(s.a.Patch(to), b) })
		})
	}
	return epoch[T]{"Reshape", end, func(model []T) error {
		values := gather(model, lattice(s.shape, from, nil))
		for i, offset := range lattice(s.shape, to, nil) {
			model[offset] = values[i]
		}
		return nil
	}}
}

func (s *array[T]) total(box ga.Box) epoch[T] {
	var got T
	end := func() (err error) {
		got, err = ga.Sum(s.a.Patch(box))
		return err
	}
	return epoch[T]{"Sum", end, func(model []T) error {
		if want := sum(gather(model, lattice(s.shape, box, nil))); got != want {
			return fmt.Errorf("%w: the sum of %v is %v and not %v", ErrWrong, box, got, want)
		}
		return nil
	}}
}

func (s *array[T]) checkGhosts(model []T) error {
	wrapped := gatest.Model[T]{Shape: s.shape, Data: model}
	return s.a.AccessGhosts(func(box ga.Box, data strided.Block[T]) error {
		padded := ga.Box{Lo: slices.Clone(box.Lo), Hi: slices.Clone(box.Hi)}
		for axis, width := range s.a.GhostWidths() {
			padded.Lo[axis] -= width
			padded.Hi[axis] += width
		}
		got := slices.Concat(slices.Collect(data.Rows())...)
		for n, index := range gatest.Indices(padded) {
			if want := *wrapped.At(index...); got[n] != want {
				return fmt.Errorf("%w: cell %v around block %v is %v and not %v", ErrWrong, index, box, got[n], want)
			}
		}
		return nil
	})
}
