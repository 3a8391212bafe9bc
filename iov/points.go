package iov

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/win"
)

// Points applies op between values[i] and points[i], which may be on any ranks. [Auto] does that in
// one operation; the other methods make a vector transfer for each rank.
func Points[T win.Element](c *Config, w *win.Window[T], op win.Op, scale T, values []T, points []win.Point) error {
	if w == nil {
		return errNoWindow()
	}
	if c.orDefault().Method == Auto {
		return w.DoPoints(op, scale, values, points)
	}
	if err := w.CheckPoints(op, values, points); err != nil {
		return err
	}
	order := make([]int, len(points))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(points[a].Rank, points[b].Rank) })
	// A list that pointed into values would move it to the heap, under Auto too.
	staged, segments := make([]T, len(points)), make([]Segment[T], len(points))
	for at, i := range order {
		staged[at] = values[i]
		segments[at] = Segment[T]{Offset: points[i].Offset, Local: staged[at : at+1]}
	}
	for from, to := 0, 0; from < len(order); from = to {
		t := Transfer[T]{Config: c, Window: w, Op: op, Scale: scale, Rank: points[order[from]].Rank}
		for to < len(order) && points[order[to]].Rank == t.Rank {
			to++
		}
		if err := t.Do(segments[from:to]); err != nil {
			return err
		}
	}
	if op.Reads() {
		for at, i := range order {
			values[i] = staged[at]
		}
	}
	return nil
}
