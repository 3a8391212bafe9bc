package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/strided"
)

func arrayCases() []Case {
	programs := 7 // one for each number of dimensions
	if jobtest.Heavy() {
		programs = 42
	}
	return []Case{
		{"array/random programs", Ranks, func(r *jobtest.Rank) { RandomArrays(r, 0, programs) }},
		{"array/random programs on three ranks", 3, func(r *jobtest.Rank) { RandomArrays(r, 100, 7) }},
		{"array/accumulates from all ranks at once", Ranks, arrayAccumulatesAtOnce},
		{"array/fence", 2, arrayFence},
		{"array/counter", Ranks, arrayCounter},
		{"array/mirrored", Ranks, MirroredArrays},
		{"array/collectives fail on all ranks", 3, arrayCollectivesFailTogether},
	}
}

// RandomArrays runs count seeded programs of one-sided calls, queries and ghost updates against a
// serial model. Seeds go through the six types and seven numbers of dimensions in turn.
func RandomArrays(r *jobtest.Rank, firstSeed, count int) {
	programs := []func(*jobtest.Rank, *armci.Runtime, int){
		randomArray[int32], randomArray[int64], randomArray[float32],
		randomArray[float64], randomArray[complex64], randomArray[complex128],
	}
	rt := r.Runtime()
	for seed := firstSeed; seed < firstSeed+count; seed++ {
		programs[seed%len(programs)](r, rt, seed)
	}
	r.NoError(rt.Close())
}

func randomArray[T ga.Number](r *jobtest.Rank, rt *armci.Runtime, seed int) {
	rng, context := gatest.Rand(seed), fmt.Sprint("seed ", seed)
	shape := gatest.Shape(rng, 1+seed%ga.MaxDims, 300)
	a, whole := gatest.New[T](r, rt, rng, shape)
	for range 3 {
		view, box := a, a.Bounds()
		for range rng.IntN(3) {
			inner := gatest.Box(rng, view.Shape())
			view = view.Patch(inner)
			for axis, lo := range box.Lo {
				box.Lo[axis], box.Hi[axis] = lo+inner.Lo[axis], lo+inner.Hi[axis]
			}
		}
		p := arrayProgram[T]{r, rng, view, &gatest.Model[T]{Shape: box.Shape(), Data: whole.Get(box)}, rng.IntN(rt.Size()) == rt.Rank(), context}
		p.checkQueries()
		r.NoError(rt.Barrier())
		for range 8 {
			p.step()
		}
		if rng.IntN(4) == 0 {
			value := gatest.Values[T](rng, 1)
			r.NoError(view.Fill(value[0]))
			p.model.Data = slices.Repeat(value, box.Len())
		}
		whole.Put(box, p.model.Data)
		whole.Check(r, a, context)
	}
	r.NoError(a.Destroy())
	randomGhosts[T](r, rt, rng, shape, context)
}

// arrayProgram applies random calls to an array on one rank, and to its model on all.
type arrayProgram[T ga.Number] struct {
	*jobtest.Rank
	rng     *rand.Rand
	array   *ga.Array[T]
	model   *gatest.Model[T]
	acting  bool
	context string
}

// arrayCalls is one family of transfers, bound to some elements.
type arrayCalls[T ga.Number] struct {
	elements []*T // in the model, in the order of the buffer
	get, put func(buf []T) error
	acc      func(scale T, buf []T) error
}

func (p *arrayProgram[T]) step() {
	families := []func() arrayCalls[T]{p.packedCalls, p.blockCalls, p.periodicCalls, p.everyCalls, p.pointCalls}
	calls := families[p.rng.IntN(len(families))]()
	buf, scale := gatest.Values[T](p.rng, len(calls.elements)), gatest.Values[T](p.rng, 1)[0]
	accumulate := p.rng.IntN(2) == 0
	for n, element := range calls.elements {
		if accumulate {
			*element += scale * buf[n]
		} else {
			*element = buf[n]
		}
	}
	index := gatest.Index(p.rng, p.model.Shape)
	if p.acting {
		if accumulate {
			p.NoError(calls.acc(scale, buf), p.context)
		} else {
			p.NoError(calls.put(buf), p.context)
		}
		want := make([]T, len(buf))
		for n, element := range calls.elements {
			want[n], buf[n] = *element, 99
		}
		p.NoError(calls.get(buf), p.context)
		p.Equal(want, buf, p.context)
		old, err := p.array.ReadInc(index, scale)
		p.NoError(err, p.context)
		p.Equal(*p.model.At(index...), old, p.context)
	}
	*p.model.At(index...) += scale
}

func (p *arrayProgram[T]) elementsOf(box ga.Box, steps []int) (elements []*T) {
	for _, index := range gatest.Indices(box) {
		picked := true
		for axis, step := range steps {
			picked = picked && (index[axis]-box.Lo[axis])%step == 0
		}
		if picked {
			elements = append(elements, p.model.At(index...))
		}
	}
	return elements
}

// waiting returns a handle or none, and a way to complete a call that was given it.
func (p *arrayProgram[T]) waiting() (*armci.Handle, func(error) error) {
	h, complete := (*armci.Handle)(nil), p.array.Fence
	if p.rng.IntN(3) > 0 {
		h = new(armci.Handle)
		complete = h.Wait
	}
	return h, func(err error) error {
		p.NoError(err, p.context)
		return complete()
	}
}

func (p *arrayProgram[T]) packedCalls() arrayCalls[T] {
	a, box := p.array, gatest.Box(p.rng, p.model.Shape)
	if h, wait := p.waiting(); p.rng.IntN(2) == 0 {
		return arrayCalls[T]{
			p.elementsOf(box, nil),
			func(buf []T) error { return wait(a.NbGet(h, box, buf)) },
			func(buf []T) error { return wait(a.NbPut(h, box, buf)) },
			func(scale T, buf []T) error { return wait(a.NbAcc(h, box, scale, buf)) },
		}
	}
	return arrayCalls[T]{
		p.elementsOf(box, nil),
		func(buf []T) error { return a.Get(box, buf) },
		func(buf []T) error { return a.Put(box, buf) },
		func(scale T, buf []T) error { return a.Acc(box, scale, buf) },
	}
}

// blockCalls takes the buffer as column-major.
func (p *arrayProgram[T]) blockCalls() arrayCalls[T] {
	a, box := p.array, gatest.Box(p.rng, p.model.Shape)
	shape, strides, elements := box.Shape(), []int{1}, make([]*T, box.Len())
	for axis, length := range shape[:len(shape)-1] {
		strides = append(strides, strides[axis]*length)
	}
	block := func(buf []T) strided.Block[T] { return strided.Block[T]{Data: buf, Shape: shape, Strides: strides} }
	inOrder := p.elementsOf(box, nil)
	for n, index := range gatest.Indices(gatest.Whole(shape)) {
		elements[block(nil).Index(index...)] = inOrder[n]
	}
	if h, wait := p.waiting(); p.rng.IntN(2) == 0 {
		return arrayCalls[T]{
			elements,
			func(buf []T) error { return wait(a.NbGetBlock(h, box, block(buf))) },
			func(buf []T) error { return wait(a.NbPutBlock(h, box, block(buf))) },
			func(scale T, buf []T) error { return wait(a.NbAccBlock(h, box, scale, block(buf))) },
		}
	}
	return arrayCalls[T]{
		elements,
		func(buf []T) error { return a.GetBlock(box, block(buf)) },
		func(buf []T) error { return a.PutBlock(box, block(buf)) },
		func(scale T, buf []T) error { return a.AccBlock(box, scale, block(buf)) },
	}
}

func (p *arrayProgram[T]) periodicCalls() arrayCalls[T] {
	a, box := p.array, gatest.Box(p.rng, p.model.Shape)
	for axis, length := range p.model.Shape {
		shift := p.rng.IntN(6*length) - 3*length
		box.Lo[axis], box.Hi[axis] = box.Lo[axis]+shift, box.Hi[axis]+shift
	}
	long := p.rng.IntN(len(box.Hi))
	box.Hi[long] += p.rng.IntN(2*p.model.Shape[long] + 1)
	return arrayCalls[T]{
		p.elementsOf(box, nil),
		func(buf []T) error { return a.GetPeriodic(box, buf) },
		func(buf []T) error { return a.PutPeriodic(box, buf) },
		func(scale T, buf []T) error { return a.AccPeriodic(box, scale, buf) },
	}
}

func (p *arrayProgram[T]) everyCalls() arrayCalls[T] {
	a, box := p.array, gatest.Box(p.rng, p.model.Shape)
	steps := make([]int, len(box.Lo))
	for axis := range steps {
		steps[axis] = []int{1, 1, 2, 2, 3, 7, 1<<63 - 1}[p.rng.IntN(7)]
	}
	return arrayCalls[T]{
		p.elementsOf(box, steps),
		func(buf []T) error { return a.GetEvery(box, steps, buf) },
		func(buf []T) error { return a.PutEvery(box, steps, buf) },
		func(scale T, buf []T) error { return a.AccEvery(box, steps, scale, buf) },
	}
}

func (p *arrayProgram[T]) pointCalls() arrayCalls[T] {
	var indices []int
	var elements []*T
	for range 1 + p.rng.IntN(40) {
		index := gatest.Index(p.rng, p.model.Shape)
		indices, elements = append(indices, index...), append(elements, p.model.At(index...))
	}
	return arrayCalls[T]{
		elements,
		func(buf []T) error { return p.array.Gather(indices, buf) },
		func(buf []T) error { return p.array.Scatter(indices, buf) },
		func(scale T, buf []T) error { return p.array.ScatterAcc(indices, scale, buf) },
	}
}

// checkQueries asserts that the queries, the local data and a duplicate all tell one story.
func (p *arrayProgram[T]) checkQueries() {
	a := p.array
	pieces, err := a.Locate(a.Bounds())
	p.NoError(err)
	covered := gatest.Model[int32]{Shape: p.model.Shape, Data: make([]int32, len(p.model.Data))}
	var mine, lent []string
	for _, piece := range pieces {
		for _, index := range gatest.Indices(piece.Box) {
			if owner, err := a.Owner(index); err == nil && owner == piece.Rank {
				*covered.At(index...)++
			}
		}
		if piece.Rank == a.Runtime().Rank() {
			mine = append(mine, piece.String())
		}
	}
	p.Equal(slices.Repeat([]int32{1}, len(covered.Data)), covered.Data, p.context)

	blocks, err := a.Blocks(a.Runtime().Rank())
	p.NoError(err)
	p.Len(blocks, len(mine), p.context)
	for box, data := range a.Local() {
		p.Equal(blocks[len(lent)], box, p.context)
		p.Equal(p.model.Get(box), slices.Concat(slices.Collect(data.Rows())...), p.context)
		lent = append(lent, box.String())
	}
	p.Equal(mine, lent, p.context)

	twin, err := a.Duplicate()
	p.NoError(err)
	p.True(ga.SameLayout(a, twin), p.context)
	p.Equal(a.Starts(), twin.Starts(), p.context)
	p.NoError(a.Access(func(box ga.Box, data strided.Block[T]) error { return twin.AccBlock(box, 1, data) }))
	p.model.Check(p.Rank, twin, p.context)
	p.NoError(twin.Destroy())
}
