package torture

import (
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/strided"
)

// array is a store that uses package ga. Its ghosts, if it has any, are periodic.
type array[T ga.Number] struct {
	putsAndAdds
	a     *ga.Array[T]
	shape []int
}

func newArray[T ga.Number](t *team, shape []int) (store[T], error) {
	options := gatest.BareLayout(t.common, shape, t.Size())
	if oneIn(t.common, 3) {
		widths := make([]int, len(shape))
		widths[t.common.IntN(len(shape))], widths[t.common.IntN(len(shape))] = 2, 1
		options = append(options, ga.Ghosts(widths...), ga.Periodic(slices.Repeat([]bool{true}, len(shape))...))
	}
	a, err := ga.New[T](t.Runtime, shape, options...)
	return &array[T]{a: a, shape: shape}, err
}

func (s *array[T]) String() string { return s.a.String() }

func (s *array[T]) transfer(rng *rand.Rand, t *transfer[T]) error {
	a, data := s.a, t.local.Data
	if t.box == nil {
		var indices []int
		for _, offset := range t.offsets {
			indices = append(indices, indexOf(s.shape, offset)...)
		}
		return t.make("scatter", calls{
			func() error { return a.Gather(indices, data) },
			func() error { return a.Scatter(indices, data) },
			func() error { return a.ScatterAcc(indices, t.scale, data) },
		}, calls{})
	}
	box := *t.box
	if oneIn(rng, 3) {
		a, box = s.patchAround(rng, box)
	}
	switch form := rng.IntN(4); {
	case t.steps != nil:
		return t.make("every", calls{
			func() error { return a.GetEvery(box, t.steps, data) },
			func() error { return a.PutEvery(box, t.steps, data) },
			func() error { return a.AccEvery(box, t.steps, t.scale, data) },
		}, calls{})
	case !t.packed || form == 0:
		return t.make("block", calls{
			func() error { return a.GetBlock(box, t.local) },
			func() error { return a.PutBlock(box, t.local) },
			func() error { return a.AccBlock(box, t.scale, t.local) },
		}, calls{
			func() error { return a.NbGetBlock(t.handle, box, t.local) },
			func() error { return a.NbPutBlock(t.handle, box, t.local) },
			func() error { return a.NbAccBlock(t.handle, box, t.scale, t.local) },
		})
	case form == 1:
		turns := a.Shape()
		for axis, length := range a.Shape() {
			turns[axis] = length * (rng.IntN(5) - 2)
		}
		box = moved(box, turns)
		return t.make("periodic", calls{
			func() error { return a.GetPeriodic(box, data) },
			func() error { return a.PutPeriodic(box, data) },
			func() error { return a.AccPeriodic(box, t.scale, data) },
		}, calls{})
	}
	return t.make("packed", calls{
		func() error { return a.Get(box, data) },
		func() error { return a.Put(box, data) },
		func() error { return a.Acc(box, t.scale, data) },
	}, calls{
		func() error { return a.NbGet(t.handle, box, data) },
		func() error { return a.NbPut(t.handle, box, data) },
		func() error { return a.NbAcc(t.handle, box, t.scale, data) },
	})
}

// patchAround returns a patch that holds a box, and the box in the patch's indices.
func (s *array[T]) patchAround(rng *rand.Rand, box ga.Box) (*ga.Array[T], ga.Box) {
	outer, back := gatest.Whole(s.shape), make([]int, len(s.shape))
	for axis, length := range s.shape {
		outer.Lo[axis], outer.Hi[axis] = rng.IntN(box.Lo[axis]+1), length-rng.IntN(length-box.Hi[axis]+1)
		back[axis] = -outer.Lo[axis]
	}
	return s.a.Patch(outer), moved(box, back)
}

func moved(box ga.Box, by []int) ga.Box {
	box = ga.Box{Lo: slices.Clone(box.Lo), Hi: slices.Clone(box.Hi)}
	for axis, n := range by {
		box.Lo[axis] += n
		box.Hi[axis] += n
	}
	return box
}

func (s *array[T]) fetchAdd(offset int, value T) (T, error) {
	return s.a.ReadInc(indexOf(s.shape, offset), value)
}

func (s *array[T]) exchange(_ *rand.Rand, offset int, _, value T) (T, error) {
	return s.fetchAdd(offset, value)
}

func (s *array[T]) fence(*rand.Rand) error { return s.a.Fence() }

func (s *array[T]) load() (offsets []int, values []T, err error) {
	err = s.a.Access(func(box ga.Box, data strided.Block[T]) error {
		for row := range data.Rows() {
			values = append(values, row...)
		}
		offsets = append(offsets, lattice(s.shape, box, nil)...)
		return nil
	})
	return offsets, values, err
}

func (s *array[T]) free() error { return s.a.Destroy() }
