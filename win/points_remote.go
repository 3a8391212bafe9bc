package win

import (
	"cmp"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
)

// sendPoints does the remote points, sorted by rank into one transfer each, and settles the ranks
// of the others.
func (w *Window[T]) sendPoints(u kernel.Update, values []T, points []Point) error {
	if w.dynamic != nil {
		return w.eachPoint(u, values, points)
	}
	space, size, reads := getScratch(), kernel.SizeOf[T](), shm.Reads(u.Op)
	ints := resize(&space.ints, len(w.targets)+1+len(points))
	ends, order := ints[:len(w.targets)+1], ints[len(w.targets)+1:]
	clear(ends)
	for _, p := range points {
		ends[p.Rank+1]++
	}
	for rank := range w.targets {
		ends[rank+1] += ends[rank] // for now, where the next rank starts
	}
	runs, staged := resize(&space.runs, len(points)), kernel.Cast[T](space.bytes(len(points)*size))
	for i, p := range points {
		at := ends[p.Rank]
		ends[p.Rank]++
		order[at], runs[at], staged[at] = i, plan.Run{Offset: p.Offset * size, Bytes: size}, values[i]
	}

	var err error
	for rank, from := 0, 0; from < len(points) && err == nil; rank, from = rank+1, ends[rank] {
		if t := &w.targets[rank]; ends[rank] > from && !t.remote {
			err = t.settle()
		} else if ends[rank] > from {
			a, there := access{update: u, rank: rank, target: t}, plan.Irregular(u.Kind, runs[from:ends[rank]])
			here, local := plan.Contiguous(u.Kind, there.Size()), kernel.Bytes(staged[from:ends[rank]])
			if reads {
				err = w.launch(&space.request, &a, &there, local, &here, nil)
			} else {
				err = w.perform(&a, &there, local, &here)
			}
		}
	}
	if err = cmp.Or(space.request.Wait(), err); err != nil {
		return err // a failed read may still write to the scratch space, which so is not reused
	}
	if reads {
		for at, i := range order {
			values[i] = staged[at]
		}
	}
	space.release()
	return nil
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
