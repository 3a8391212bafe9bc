package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func mathCases() []Case {
	return []Case{
		{"math/random programs", Ranks, func(r *jobtest.Rank) { RandomMath(r, 0, 6) }},
		{"math/ranks without data", 7, MathWithoutData},
		{"math/arrays of many tiles", 3, MathInTiles},
		{"math/between groups", Ranks, mathBetweenGroups},
		{"math/sees earlier operations", 3, mathSeesEarlierOperations},
		{"math/fails on all ranks", 3, mathFailsTogether},
	}
}

// RandomMath checks every collective operation against a serial model, for count seeds. These go
// through the six types and seven numbers of dimensions in turn. Each array has a layout of its
// own, and many are patches.
func RandomMath(r *jobtest.Rank, firstSeed, count int) {
	rt := r.Runtime()
	for seed := firstSeed; seed < firstSeed+count; seed++ {
		rng := gatest.Rand(seed)
		s := mathSetting{r, rt, rng, fmt.Sprint("seed ", seed), gatest.Shape(rng, 1+seed%ga.MaxDims, 300), gatest.Shape(rng, 2, 300), nil}
		s.run(seed)
	}
	r.NoError(rt.Close())
}

// MathWithoutData runs every operation on arrays of which most of seven ranks hold nothing.
func MathWithoutData(r *jobtest.Rank) {
	rt := r.Runtime()
	cyclic := func(shape []int) []ga.Option {
		return []ga.Option{ga.BlockCyclic(slices.Repeat([]int{2}, len(shape))...)}
	}
	for n, s := range []mathSetting{
		{name: "1x1", shape: []int{1, 1}, layout: func([]int) []ga.Option { return nil }},
		{name: "4x4 in cyclic blocks", shape: []int{4, 4}, layout: cyclic},
		{name: "ranks 1 and 5", shape: []int{5, 6}, layout: func([]int) []ga.Option { return []ga.Option{ga.Restrict(1, 5)} }},
	} {
		s.Rank, s.rt, s.rng, s.matrix = r, rt, gatest.Rand(n), s.shape
		s.run(2*n + 1)
	}
	r.NoError(rt.Close())
}

// MathInTiles uses arrays so large that operands are fetched in several batches.
func MathInTiles(r *jobtest.Rank) {
	rt := r.Runtime()
	turn := 0
	layout := func([]int) []ga.Option {
		turn++
		return [][]ga.Option{{ga.Restrict(0)}, {ga.Grid(1, 3)}, {ga.BlockCyclic(9, 7)}, {ga.Grid(3, 1)}}[turn%4]
	}
	shape := []int{230, 250}
	t := mathTrial[complex128]{mathSetting: &mathSetting{r, rt, gatest.Rand(1), "tiles", shape, shape, layout}}
	t.arithmetic()
	t.transposes()
	r.NoError(rt.Close())
}

// mathSetting is where, and on what shapes, the operations are tried.
type mathSetting struct {
	*jobtest.Rank
	rt            *armci.Runtime
	rng           *rand.Rand
	name          string
	shape, matrix []int
	layout        func(shape []int) []ga.Option // nil for random layouts and patches
}

func (s *mathSetting) run(kind int) {
	switch kind % 6 {
	case 0:
		orderedTrials(allTrials[int32](s))
	case 1:
		orderedTrials(allTrials[int64](s))
	case 2:
		inexactTrials(orderedTrials(allTrials[float32](s)))
	case 3:
		inexactTrials(orderedTrials(allTrials[float64](s)))
	case 4:
		inexactTrials(allTrials[complex64](s))
	case 5:
		inexactTrials(allTrials[complex128](s))
	}
}

// subject is a patch under test, within an array whose other elements must not change.
type subject[T ga.Number] struct {
	*ga.Array[T]
	whole *ga.Array[T]
	model *gatest.Model[T]
	box   ga.Box
}

func (s *subject[T]) values() []T { return s.model.Get(s.box) }

// newSubject makes random elements of a shape.
func newSubject[T ga.Number](s *mathSetting, shape []int) *subject[T] {
	box, outer := gatest.Whole(shape), slices.Clone(shape)
	var options []ga.Option
	if s.layout != nil {
		options = s.layout(shape)
	} else {
		for range s.rng.IntN(3) {
			axis, before := s.rng.IntN(len(shape)), s.rng.IntN(3)
			box.Lo[axis], box.Hi[axis], outer[axis] = box.Lo[axis]+before, box.Hi[axis]+before, outer[axis]+before+s.rng.IntN(2)
		}
		if options = gatest.Layout(s.rng, outer, s.rt.Size()); s.rng.IntN(6) == 0 {
			options = []ga.Option{ga.Mirrored(), gatest.Cut(s.rng, outer)}
		}
	}
	model := gatest.NewModel[T](s.rng, outer)
	whole := model.Distribute(s.Rank, s.rt, options...)
	if slices.Equal(outer, shape) {
		return &subject[T]{whole, whole, model, box}
	}
	return &subject[T]{whole.Patch(box), whole, model, box}
}

// mathTrial tries operations on one element type.
type mathTrial[T ga.Number] struct{ *mathSetting }

func (t mathTrial[T]) make(shape ...int) *subject[T] { return newSubject[T](t.mathSetting, shape) }

// makeLike makes a subject that may be laid out as another is, be another patch of it, or differ
// from it by axes of length 1.
func (t mathTrial[T]) makeLike(other *subject[T]) *subject[T] {
	shape := other.Shape()
	if t.layout != nil {
		return t.make(shape...)
	}
	switch t.rng.IntN(5) {
	case 0:
		twin, err := other.whole.Duplicate()
		t.NoError(err)
		s := &subject[T]{twin, twin, gatest.NewModel[T](t.rng, other.model.Shape), other.box}
		t.NoError(ga.Generate(twin, func(index []int) T { return *s.model.At(index...) }))
		if !slices.Equal(shape, other.model.Shape) {
			s.Array = twin.Patch(other.box)
		}
		return s
	case 1:
		return t.alias(other, shape)
	case 2:
		shape = slices.DeleteFunc(shape, func(length int) bool { return length == 1 })
		if len(shape) < ga.MaxDims {
			shape = slices.Insert(shape, t.rng.IntN(len(shape)+1), 1)
		}
	}
	return t.make(shape...)
}

// alias returns a patch of the same array as other, anywhere in it.
func (t mathTrial[T]) alias(other *subject[T], shape []int) *subject[T] {
	box := gatest.Whole(shape)
	for axis, length := range shape {
		box.Lo[axis] = t.rng.IntN(other.model.Shape[axis] - length + 1)
		box.Hi[axis] += box.Lo[axis]
	}
	return &subject[T]{other.whole.Patch(box), other.whole, other.model, box}
}

func (t mathTrial[T]) scalar() T { return gatest.Values[T](t.rng, 1)[0] }

// expect asserts that an operation succeeded and left f(i) in element i of dst, as each rank sees
// at once.
func (t mathTrial[T]) expect(name string, err error, dst *subject[T], f func(i int) T) {
	t.NoError(err, "%s: %s", t.name, name)
	want := make([]T, dst.box.Len())
	for i := range want {
		want[i] = f(i)
	}
	dst.model.Put(dst.box, want)
	got := make([]T, len(dst.model.Data))
	t.NoError(dst.whole.Get(dst.whole.Bounds(), got))
	if !slices.Equal(dst.model.Data, got) {
		t.Equal(dst.model.Data, got, "%s: %s into %v", t.name, name, dst.Array)
	}
}

func (t mathTrial[T]) destroy(subjects ...*subject[T]) {
	for _, s := range subjects {
		if s.whole.Err() == nil {
			t.NoError(s.whole.Destroy())
		}
	}
}
