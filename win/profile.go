package win

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/profile"
)

// The fast paths are shut in a job that is profiled, so only the general ones record.

func (w *window) profiled() bool { return w.group.Owner().Profile != nil }

// manner is how an operation is issued, which its name in a profile says.
type manner uint8

const (
	blocking manner = iota
	started
	bySegments
	startedSegments
	byPoints
)

func (m manner) describe(op kernel.Op) (name string, flow profile.Flow) {
	switch {
	case Op(op).Reads():
		return [...]string{"Get", "Get (start)", "Get segments", "Get segments (start)", "Get points"}[m], profile.FromPeer
	case Op(op) == Put:
		return [...]string{"Put", "Put (start)", "Put segments", "Put segments (start)", "Put points"}[m], profile.ToPeer
	}
	return [...]string{"Accumulate", "Accumulate (start)", "Accumulate segments", "Accumulate segments (start)", "Accumulate points"}[m], profile.ToPeer
}

func (w *window) begin(name string, flow profile.Flow, t *target, bytes int) profile.Span {
	return w.group.Owner().Profile.Begin(profile.Operation{Name: name, Object: w.name, Peer: t.peer.Rank(), Bytes: bytes, Flow: flow})
}

// beginAccess starts the clock on an access that has been checked.
func (w *window) beginAccess(m manner, a *access, bytes int) profile.Span {
	name, flow := m.describe(a.update.Op)
	return w.begin(name, flow, a.target, bytes)
}

func (w *window) beginAtomic(name string, a *access, bytes int) profile.Span {
	if a.update.Op == kernel.NoOp {
		return w.begin(name, profile.FromPeer, a.target, bytes)
	}
	return w.begin(name, profile.ToPeer, a.target, bytes)
}

func (w *Window[T]) beginSegments(m manner, a *access, segments []Segment[T]) profile.Span {
	elements := 0
	for i := range segments {
		elements += len(segments[i].Local)
	}
	return w.beginAccess(m, a, elements*kernel.SizeOf[T]())
}

func (w *Window[T]) beginPoints(op kernel.Op, points []Point) profile.Span {
	recorder, size := w.group.Owner().Profile, kernel.SizeOf[T]()
	name, flow := byPoints.describe(op)
	for _, p := range points {
		recorder.Count(flow, w.targets[p.Rank].peer.Rank(), size)
	}
	return recorder.Begin(profile.Operation{Name: name, Object: w.name, Peer: profile.NoPeer, Bytes: len(points) * size})
}
