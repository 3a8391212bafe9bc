package torture

import (
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/win"
)

const (
	mostPoints = 400
	mostMoves  = 24
)

// actor is one goroutine in a scramble.
type actor[T ga.Number] struct {
	*trial[T]
	rng     *rand.Rand
	own     ga.Box // which nobody else touches
	commons ga.Box // to which all add
	frozen  ga.Box // which all read
	budget  int    // elements left to transfer

	unfinished []*transfer[T] // left for the end of the epoch to complete
}

// scramble is the phase in which all goroutines make random moves at once.
func (r *trial[T]) scramble() error {
	e, err := r.store.open(r.common)
	if err != nil {
		return err
	}
	goroutines := 1 + r.common.IntN(3)
	regions := slice(r.common, r.shape, 2+goroutines*r.Size())
	slices.SortStableFunc(regions, func(a, b ga.Box) int { return b.Len() - a.Len() })
	if oneIn(r.common, 2) {
		r.common.Shuffle(len(regions), func(i, j int) { regions[i], regions[j] = regions[j], regions[i] })
	} else if oneIn(r.common, 2) { // nothing but contention
		regions = slices.Repeat([]ga.Box{{Lo: []int{0}, Hi: []int{0}}}, len(regions))
		regions[0] = gatest.Whole(r.shape)
	}
	actors := make([]actor[T], goroutines)
	for i := range actors {
		actors[i] = actor[T]{
			trial: r, rng: generator(r.private.Uint64()), budget: 4096 + 3*len(r.model)/(goroutines*r.Size()),
			commons: regions[0], frozen: regions[1], own: regions[2+goroutines*r.Rank()+i],
		}
	}
	end := e.end
	e.end = func() error {
		return inTurn(end, func() error { return forAll(actors, func(a actor[T]) error { return a.finishAll(a.unfinished) }) })
	}
	return r.phase("scramble", e, func() error {
		return together(r.Comm(), goroutines, func(i int) error { return actors[i].act() })
	})
}

func (a *actor[T]) act() error {
	for range a.rng.IntN(mostMoves) {
		if a.budget < 0 {
			break
		}
		if err := pick(a.rng, a.blocking, a.blocking, a.burst, a.hammer, a.fetchAdd)(); err != nil {
			return err
		}
	}
	var err error
	a.unfinished, err = a.startBurst(nil)
	return err
}

// choose returns a transfer within a region that is not empty.
func (a *actor[T]) choose(region ga.Box, op win.Op) *transfer[T] {
	t, box := new(transfer[T]), a.boxIn(a.rng, region)
	switch a.rng.IntN(6) {
	case 0:
		for range logUniform(a.rng, mostPoints) {
			offset := 0
			for axis, i := range gatest.Index(a.rng, region.Shape()) {
				offset = offset*a.shape[axis] + region.Lo[axis] + i
			}
			t.offsets = append(t.offsets, offset)
		}
	case 1:
		t.box, t.steps = &box, box.Shape()
		for axis, length := range box.Shape() {
			t.steps[axis] = 1 + length/8 + a.rng.IntN(3)
		}
		t.offsets = lattice(a.shape, box, t.steps)
	default:
		if t = a.ofBox(box); a.byRank && oneIn(a.rng, 4) { // upside down, which takes a negative stride
			rows := slices.Collect(slices.Chunk(t.offsets, box.Shape()[2]))
			slices.Reverse(rows)
			t.offsets = slices.Concat(rows...)
		}
	}
	t.op, t.scale = op, values[T](a.rng, 1)[0]
	a.budget -= len(t.offsets)
	return t
}

// record applies a write to the model so many times, and returns its operands.
func (a *actor[T]) record(t *transfer[T], times int) []T {
	operands := values[T](a.rng, len(t.offsets))
	a.modelMu.Lock()
	defer a.modelMu.Unlock()
	scale := sum(slices.Repeat([]T{t.scale}, times))
	for i, offset := range t.offsets {
		a.model[offset] = combine(t.op, scale, a.model[offset], operands[i])
	}
	return operands
}

// plan picks a transfer and enters it in the model. It is nil if the region is empty. What the
// transfer finds is known only if nobody else writes there meanwhile.
func (a *actor[T]) plan(region ga.Box, op win.Op, known bool) (t *transfer[T], operands []T) {
	if region.Len() == 0 {
		return nil, nil
	}
	if t = a.choose(region, op); known {
		t.want = gather(a.model, t.offsets)
	}
	if !op.Reads() {
		operands = a.record(t, 1)
	}
	return t, operands
}

// blocking relies on the order of blocking operations: it never fences.
func (a *actor[T]) blocking() error {
	region, op := a.own, pick(a.rng, win.Get, pick(a.rng, a.store.writes()...))
	if op == win.Get && oneIn(a.rng, 4) {
		region = a.frozen
	}
	t, operands := a.plan(region, op, true)
	if t == nil {
		return nil
	}
	return a.do(a.rng, t, operands)
}

// hammer adds to the commons again and again, with no work in between.
func (a *actor[T]) hammer() error {
	if a.commons.Len() == 0 {
		return nil
	}
	t := a.choose(a.commons, win.ScaledSum)
	times := 1 + a.rng.IntN(min(16, 1+a.mostBytes/8/len(t.offsets)))
	t.makeBuffer(a.rng, a.record(t, times))
	for range times {
		if err := a.store.transfer(a.rng, t); err != nil {
			return within(err, "%v", t)
		}
	}
	return t.finish(a.shape)
}

func (a *actor[T]) fetchAdd() error {
	region, known := a.commons, oneIn(a.rng, 2)
	if known {
		region = a.own
	}
	if region.Len() == 0 {
		return nil
	}
	t := a.ofBox(boxWithin(a.rng, region))
	t.op, t.call, t.offsets = win.Sum, "FetchAdd", []int{pick(a.rng, t.offsets...)}
	if !known {
		_, err := a.store.fetchAdd(t.offsets[0], a.record(t, 1)[0])
		return within(err, "%v", t)
	}
	t.call, t.want = "an exchange", gather(a.model, t.offsets)
	old, err := a.store.exchange(a.rng, t.offsets[0], t.want[0], a.record(t, 1)[0])
	if err == nil {
		err = compare(a.shape, t.offsets, []T{old}, t.want)
	}
	return within(err, "%v", t)
}

// burst makes non-blocking transfers, and completes them in any of the ways there are.
func (a *actor[T]) burst() error {
	handle := pick(a.rng, nil, new(win.Request), new(win.Request))
	transfers, err := a.startBurst(handle)
	if err != nil {
		return err
	}
	fence, finish := func() error { return a.store.fence(a.rng) }, func() error { return a.finishAll(transfers) }
	if handle == nil {
		return inTurn(fence, finish)
	}
	return inTurn(pick(a.rng, handle.Wait, func() error { return poll(handle.Test) }), finish, fence)
}

// startBurst begins transfers whose results do not depend on their order, among themselves or with
// the caller's earlier ones.
func (a *actor[T]) startBurst(handle *win.Request) (transfers []*transfer[T], err error) {
	ownOp := pick(a.rng, win.Get, win.Put, win.ScaledSum)
	if oneIn(a.rng, 2) {
		ownOp = win.NoOp
	} else if err := a.store.fence(a.rng); err != nil {
		return nil, err
	}
	for range 1 + a.rng.IntN(12) {
		region, op := a.commons, win.ScaledSum
		if oneIn(a.rng, 3) {
			region, op = a.frozen, win.Get
		} else if ownOp != win.NoOp && oneIn(a.rng, 2) {
			if region, op = a.own, ownOp; op == win.Put {
				ownOp = win.NoOp
			}
		}
		t, operands := a.plan(region, op, op == win.Get)
		if t == nil {
			continue
		}
		t.nonblocking, t.handle = true, handle
		if err := a.start(a.rng, t, operands); err != nil {
			return nil, err
		}
		if transfers = append(transfers, t); a.budget < 0 {
			break
		}
	}
	return transfers, nil
}

func (a *actor[T]) finishAll(transfers []*transfer[T]) error {
	return forAll(transfers, func(t *transfer[T]) error { return t.finish(a.shape) })
}
