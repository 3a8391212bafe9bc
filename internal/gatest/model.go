package gatest

import (
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/strided"
)

// Whole returns the box of all elements of a shape.
func Whole(shape []int) ga.Box { return ga.Box{Lo: make([]int, len(shape)), Hi: slices.Clone(shape)} }

// Indices yields the indices of a box in row-major order, numbered from 0. It reuses the slice.
func Indices(box ga.Box) iter.Seq2[int, []int] {
	return func(yield func(int, []int) bool) {
		index, shape := make([]int, len(box.Lo)), box.Shape()
		for n := range box.Len() {
			for axis, rest := len(shape)-1, n; axis >= 0; axis-- {
				index[axis], rest = box.Lo[axis]+rest%shape[axis], rest/shape[axis]
			}
			if !yield(n, index) {
				return
			}
		}
	}
}

// Model is a plain row-major array.
type Model[T ga.Number] struct {
	Shape []int
	Data  []T
}

// NewModel returns a model of random [Values].
func NewModel[T ga.Number](rng *rand.Rand, shape []int) *Model[T] {
	return &Model[T]{shape, Values[T](rng, Whole(shape).Len())}
}

// At returns the element at an index, which wraps around on every axis.
func (m *Model[T]) At(index ...int) *T {
	offset := 0
	for axis, length := range m.Shape {
		offset = offset*length + (index[axis]%length+length)%length
	}
	return &m.Data[offset]
}

// Get returns a copy of a box.
func (m *Model[T]) Get(box ga.Box) []T {
	values := make([]T, box.Len())
	for n, index := range Indices(box) {
		values[n] = *m.At(index...)
	}
	return values
}

// Put copies values to a box.
func (m *Model[T]) Put(box ga.Box, values []T) {
	for n, index := range Indices(box) {
		*m.At(index...) = values[n]
	}
}

// Acc adds scale times values to a box.
func (m *Model[T]) Acc(box ga.Box, scale T, values []T) {
	for n, index := range Indices(box) {
		*m.At(index...) += scale * values[n]
	}
}

// New makes an array with a random [Layout] and random [Values], and its model. It is collective.
func New[T ga.Number](r *jobtest.Rank, rt *armci.Runtime, rng *rand.Rand, shape []int) (*ga.Array[T], *Model[T]) {
	m := NewModel[T](rng, shape)
	return m.Distribute(r, rt, Layout(rng, shape, rt.Size())...), m
}

// Distribute makes an array that holds the model's values. It is collective.
func (m *Model[T]) Distribute(r *jobtest.Rank, rt *armci.Runtime, options ...ga.Option) *ga.Array[T] {
	a, err := ga.New[T](rt, m.Shape, options...)
	r.NoError(err)
	r.NoError(a.Access(func(box ga.Box, data strided.Block[T]) error {
		return strided.Copy(data, strided.Block[T]{Data: m.Get(box), Shape: data.Shape})
	}))
	r.NoError(rt.Barrier())
	return a
}

// Contents returns all of an array, read between two barriers. It is collective.
func Contents[T ga.Number](r *jobtest.Rank, a *ga.Array[T]) []T {
	values := make([]T, a.Bounds().Len())
	r.NoError(a.Runtime().Barrier())
	r.NoError(a.Get(a.Bounds(), values))
	r.NoError(a.Runtime().Barrier())
	return values
}

// Check asserts that an array holds the model's values. It is collective.
func (m *Model[T]) Check(r *jobtest.Rank, a *ga.Array[T], context ...any) {
	if got := Contents(r, a); !slices.Equal(m.Data, got) {
		r.Equal(m.Data, got, context...)
	}
}
