package conformance

import (
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

const windowModelLength = 200

// windowOps are the operations of a random program, with what each stores.
var windowOps = []struct {
	op    win.Op
	store func(old, operand int32) int32
}{
	{win.Put, func(_, v int32) int32 { return v }},
	{win.Get, func(old, _ int32) int32 { return old }},
	{win.AtomicGet, func(old, _ int32) int32 { return old }},
	{win.NoOp, func(old, _ int32) int32 { return old }},
	{win.Replace, func(_, v int32) int32 { return v }},
	{win.Sum, func(old, v int32) int32 { return old + v }},
	{win.ScaledSum, func(old, v int32) int32 { return old + 3*v }},
	{win.Prod, func(old, v int32) int32 { return old * v }},
	{win.Min, func(old, v int32) int32 { return min(old, v) }},
	{win.Max, func(old, v int32) int32 { return max(old, v) }},
	{win.BitAnd, func(old, v int32) int32 { return old & v }},
	{win.BitOr, func(old, v int32) int32 { return old | v }},
	{win.BitXor, func(old, v int32) int32 { return old ^ v }},
	{win.LogicalAnd, func(old, v int32) int32 { return oneIf(old != 0 && v != 0) }},
	{win.LogicalOr, func(old, v int32) int32 { return oneIf(old != 0 || v != 0) }},
	{win.LogicalXor, func(old, v int32) int32 { return oneIf((old != 0) != (v != 0)) }},
}

func oneIf(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// randomWindowProgram has all ranks draw one program and run it on a serial model. In each epoch,
// of a random kind, each rank does its own part on a different target.
func randomWindowProgram(r *jobtest.Rank, create windowMaker) {
	m := create(r, 4*windowModelLength)
	w, n, random := win.As[int32](m.Window), r.Size(), rand.New(rand.NewPCG(4, 2))
	model := make([][windowModelLength]int32, n)
	for range quickOrHeavy(15, 500) {
		shift := random.IntN(n)
		target := (r.Rank() + shift) % n
		end := beginAnyEpoch(r, w, random.IntN(5), (r.Rank()+n-shift)%n, target)
		for origin := range n {
			for range 6 {
				step := drawWindowStep(random, &model[(origin+shift)%n])
				if origin == r.Rank() {
					step.run(r, w, win.Target{Rank: target, Offset: m.offset(target) / 4})
				}
			}
		}
		r.NoError(end())
		r.NoError(r.Barrier())
	}
	r.NoError(w.LockAll())
	closeHolding(r, w, win.Target{Rank: r.Rank(), Offset: m.offset(r.Rank()) / 4}, model[r.Rank()][:]...)
}

func beginAnyEpoch(r *jobtest.Rank, w *win.Window[int32], kind, origin, target int) (end func() error) {
	switch kind {
	case 0:
		r.NoError(w.Fence())
		return w.Fence
	case 1:
		r.NoError(w.LockAll())
		return w.UnlockAll
	case 2:
		r.NoError(w.Post(origin))
		r.NoError(w.Begin(target))
		return func() error { r.NoError(w.Complete()); return w.Wait() }
	}
	r.NoError(w.Lock([]win.LockMode{win.LockShared, win.LockExclusive}[kind-3], target))
	return func() error { return w.Unlock(target) }
}

// windowStep is one operation on places that may repeat, and what it should find there.
type windowStep struct {
	op            win.Op
	form          int
	places        []int
	operand, want []int32
}

func drawWindowStep(random *rand.Rand, target *[windowModelLength]int32) windowStep {
	op := windowOps[random.IntN(len(windowOps))]
	s := windowStep{op: op.op, form: random.IntN(7)}
	for range 1 + random.IntN(1<<random.IntN(7)) {
		start := random.IntN(windowModelLength)
		for place, end := start, min(windowModelLength, start+1+random.IntN(4)); place < end; place++ {
			value := random.Int32N(9) - 3
			s.places, s.operand, s.want = append(s.places, place), append(s.operand, value), append(s.want, target[place])
			target[place] = op.store(target[place], value)
		}
	}
	return s
}

func (s windowStep) run(r *jobtest.Rank, w *win.Window[int32], to win.Target) {
	var request win.Request
	layout, found := datatype.Indexed([]int{1}, s.places, datatype.Of[int32]()), slices.Clone(s.operand)
	origin, result := win.Origin[int32]{Data: found, Scale: 3}, win.Origin[int32]{Data: found}
	segments, points := make([]win.Segment[int32], len(found)), make([]win.Point, len(found))
	for i, place := range s.places {
		segments[i] = win.Segment[int32]{Offset: to.Offset + place, Local: found[i : i+1]}
		points[i] = win.Point{Rank: to.Rank, Offset: to.Offset + place}
	}
	to.Type = &layout
	fetches := s.op != win.Put && !s.op.Reads() && s.form > 4
	switch {
	case fetches && s.form == 5:
		r.NoError(w.GetAccumulate(s.op, origin, result, to))
	case fetches:
		r.NoError(w.StartGetAccumulate(&request, s.op, origin, result, to))
	case s.form == 0:
		r.NoError(w.Start(&request, s.op, origin, to))
	case s.form == 1:
		r.NoError(w.DoSegments(s.op, 3, segments, to.Rank))
	case s.form == 2:
		r.NoError(w.StartSegments(nil, s.op, 3, segments, to.Rank))
		r.NoError(w.FlushLocal(to.Rank))
	case s.form == 3:
		r.NoError(w.DoPoints(s.op, 3, found, points))
	default:
		r.NoError(w.Transfer(s.op, origin, to))
	}
	r.NoError(request.Wait())
	if fetches || s.op.Reads() {
		r.Equal(s.want, found, "%v in form %d", s.op, s.form)
	}
}
