package win

import (
	"cmp"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
)

// pointsByRank sorts checked points into one transfer for each rank. It does those in mapped memory
// while the others travel.
func (w *Window[T]) pointsByRank(u kernel.Update, values []T, points []Point) error {
	space, size, reads := getScratch(), kernel.SizeOf[T](), shm.Reads(u.Op)
	ints := resize(&space.ints, len(w.targets)+1+len(points))
	ends, places, runs := ints[:len(w.targets)+1], ints[len(w.targets)+1:], resize(&space.runs, len(points))
	sortPoints(points, size, ends, places, runs)
	staged := kernel.Cast[T](space.bytes(len(points) * size))
	if !reads {
		for i, at := range places {
			staged[at] = values[i]
		}
	}
	var err error
	for _, remote := range [...]bool{true, false} {
		for rank, from := 0, 0; from < len(points) && err == nil; rank, from = rank+1, ends[rank] {
			t := &w.targets[rank]
			if ends[rank] == from || t.remote != remote {
				continue
			}
			a, there := access{update: u, rank: rank, target: t}, plan.Uniform(u.Kind, runs[from:ends[rank]], 0, t.size)
			here, local := plan.Contiguous(u.Kind, there.Size()), kernel.Bytes(staged[from:ends[rank]])
			if reads {
				err = w.launch(&space.request, &a, &there, local, &here, nil)
			} else {
				err = w.perform(&a, &there, local, &here)
			}
		}
	}
	if err = cmp.Or(space.request.Finish(), err); err != nil {
		return err // a failed read may still write to the scratch space, which so is not reused
	}
	if reads {
		for i, at := range places {
			values[i] = staged[at]
		}
	}
	space.release()
	return nil
}

// sortPoints lists the points as runs of size bytes, rank after rank and otherwise in order. It
// notes each point's place in that list, and where each rank's runs end.
func sortPoints(points []Point, size int, ends, places []int, runs []plan.Run) {
	clear(ends)
	for _, p := range points {
		ends[p.Rank+1]++
	}
	for rank := 1; rank < len(ends); rank++ {
		ends[rank] += ends[rank-1] // for now, where the rank starts
	}
	places = places[:len(points)]
	for i, p := range points {
		at := ends[p.Rank]
		ends[p.Rank]++
		places[i], runs[at] = at, plan.Run{Offset: p.Offset * size, Bytes: size}
	}
}

// eachPoint does checked points one by one, since each may lie in another region of a dynamic window.
func (w *Window[T]) eachPoint(u kernel.Update, values []T, points []Point) error {
	for i, p := range points {
		if err := w.single(access{update: u, rank: p.Rank, offset: p.Offset}, kernel.BytesOf(&values[i])); err != nil {
			return err
		}
	}
	return nil
}
