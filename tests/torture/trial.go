package torture

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
)

// trial is a store and its model. Between phases all ranks have the same model. During one, each
// changes it by its own operations, and the changes are summed at the end.
type trial[T ga.Number] struct {
	*team
	store  store[T]
	shape  []int
	byRank bool // the first axis is the rank

	model   []T
	modelMu sync.Mutex // for elements that several goroutines update
}

// exercise is the episode that makes a store and puts it through some phases.
func exercise[T ga.Number](t *team) error {
	r, err := newTrial[T](t)
	if err != nil {
		return err
	}
	name := r.store.String()
	explained := func(step func() error) func() error {
		return func() error { return within(step(), "%s as %T of %v", name, r.model, r.shape) }
	}
	t.kept = append(t.kept, explained(func() error { return inTurn(r.verify, r.store.free) }))
	steps := []func() error{r.verify}
	for range 1 + t.common.IntN(4) {
		steps = append(steps, pick(t.common, r.scramble, r.scramble, r.scramble, r.relay, r.relay, r.queue))
	}
	return explained(func() error { return inTurn(steps...) })()
}

func newTrial[T ga.Number](t *team) (r *trial[T], err error) {
	most := t.mostBytes / datatype.Of[T]().Size()
	n := most/2 + t.common.IntN(most/2)
	if !oneIn(t.common, 6) {
		n = logUniform(t.common, most/8)
	}
	r = &trial[T]{team: t, byRank: !oneIn(t.common, 3)}
	if r.byRank {
		matrix := randomShape(t.common, 2, max(n/t.Size(), 1))
		r.shape = append([]int{t.Size()}, matrix...)
		geometry := ranked[T]{rows: matrix[0], columns: matrix[1], rank: t.Rank(), bases: make([]int, t.Size())}
		r.store, err = pick(t.common, newWindow[T], newWindow[T], newAllocation[T])(t, geometry)
	} else {
		r.shape = randomShape(t.common, pick(t.common, 1, 2, 2, 3, 4), n)
		r.store, err = newArray[T](t, r.shape)
	}
	r.model = make([]T, gatest.Whole(r.shape).Len())
	return r, err
}

// logUniform returns a number from 1 to most, of any order of magnitude.
func logUniform(rng *rand.Rand, most int) int { return int(math.Pow(float64(most), rng.Float64())) }

// randomShape returns a shape of about n elements. It has few rows, since some methods make a round
// trip for each.
func randomShape(rng *rand.Rand, dims, n int) []int {
	const mostRows = 600
	shape, rows := make([]int, dims), 1
	for axis := range dims - 1 {
		shape[axis] = logUniform(rng, min(n, mostRows)/rows)
		rows *= shape[axis]
	}
	shape[dims-1] = n / rows
	return shape
}

// verify checks the caller's part of an idle store. It is collective.
func (r *trial[T]) verify() error {
	offsets, got, err := r.store.load()
	if err != nil {
		return err
	}
	return r.verifyLoaded(offsets, got)
}

func (r *trial[T]) verifyLoaded(offsets []int, got []T) error {
	if err := compare(r.shape, offsets, got, gather(r.model, offsets)); err != nil {
		return within(err, "in the owner's memory")
	}
	return r.Comm().Barrier()
}

// inEpoch runs a phase in an epoch of the store's choice.
func (r *trial[T]) inEpoch(name string, work func() error) error {
	e, err := r.store.open(r.common)
	if err != nil {
		return err
	}
	return r.phase(name, e, work)
}

// phase does some work, ends its epoch, and checks the store against all ranks' changes.
func (r *trial[T]) phase(name string, e epoch[T], work func() error) error {
	var offsets []int
	var got []T
	before := slices.Clone(r.model)
	// The store is loaded before the models are merged, whose traffic could hide a missing fence.
	load := func() (err error) {
		offsets, got, err = r.store.load()
		return err
	}
	err := inTurn(work, e.end, load, func() error { return r.merge(before) })
	if err == nil && e.follow != nil {
		err = e.follow(r.model)
	}
	if err == nil {
		err = r.verifyLoaded(offsets, got)
	}
	return within(err, "%s under %s", name, e.name)
}

func (r *trial[T]) merge(before []T) error {
	if r.Rank() > 0 {
		for i, value := range before {
			r.model[i] -= value
		}
	}
	return comm.Allreduce(r.Comm(), comm.Sum, r.model)
}

// boxIn returns a box within a region that one transfer can address.
func (r *trial[T]) boxIn(rng *rand.Rand, region ga.Box) ga.Box {
	box := boxWithin(rng, region)
	if r.byRank {
		box.Lo[0] += rng.IntN(box.Hi[0] - box.Lo[0])
		box.Hi[0] = box.Lo[0] + 1
	}
	return box
}

func (r *trial[T]) ofBox(box ga.Box) *transfer[T] {
	return &transfer[T]{box: &box, offsets: lattice(r.shape, box, nil)}
}

// do makes a blocking transfer, with operands if it is a write.
func (r *trial[T]) do(rng *rand.Rand, t *transfer[T], operands []T) error {
	if err := r.start(rng, t, operands); err != nil {
		return err
	}
	return t.finish(r.shape)
}

func (r *trial[T]) start(rng *rand.Rand, t *transfer[T], operands []T) error {
	t.makeBuffer(rng, operands)
	return within(r.store.transfer(rng, t), "%v", t)
}
