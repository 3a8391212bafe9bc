package win

import (
	"cmp"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
)

// Point is one element of a window.
type Point struct{ Rank, Offset int }

// DoPoints applies one operation between values[i] and points[i], which may be on any ranks. The
// points of one rank act in order, and those of a remote rank travel together.
func (w *Window[T]) DoPoints(op Op, scale T, values []T, points []Point) error {
	pin := w.home.Guard.Enter()
	u := update(op, scale)
	allReady, err := w.checkPoints(&u, len(values), points)
	if err == nil && w.profiled() {
		defer w.beginPoints(u.Op, points).End()
	}
	if err == nil && !allReady {
		err = w.sendPoints(u, values, points)
	}
	if err == nil {
		err = w.applyPoints(u, values, points)
	}
	return w.finish(pin, op, err)
}

// CheckPoints is [Window.Check] for [Window.DoPoints].
func (w *Window[T]) CheckPoints(op Op, values []T, points []Point) error {
	u := update[T](op, 1)
	_, err := w.checkPoints(&u, len(values), points)
	return w.refused(op, err)
}

// checkPoints also reports whether all the points are in mapped memory that is ready.
func (w *Window[T]) checkPoints(u *kernel.Update, values int, points []Point) (allReady bool, err error) {
	if values != len(points) {
		return false, fault.Argument.Errorf("%d values for %d points", values, len(points))
	}
	if w.Freed() {
		return false, fault.Freed
	}
	if w.dynamic != nil {
		each := func(i int) (access, int) {
			return access{update: *u, rank: points[i].Rank, offset: points[i].Offset}, kernel.SizeOf[T]()
		}
		return false, cmp.Or(w.vet(len(points), each), w.checkOp(u))
	}
	size, plain := uint(kernel.SizeOf[T]()), w.countReady(points)
	for i, p := range points[plain:] {
		t, err := w.admit(p.Rank)
		if err != nil {
			return false, err
		}
		if uint(p.Offset) >= uint(t.size)/size {
			return false, fault.Range.Errorf("point %d is element %d of rank %d with %d", plain+i, p.Offset, p.Rank, w.Len(p.Rank))
		}
	}
	return plain == len(points), w.checkOp(u)
}

// countReady returns how many points, from the first on, are in mapped memory that is ready.
func (w *Window[T]) countReady(points []Point) int {
	size, targets := uint(kernel.SizeOf[T]()), w.targets
	everyRank := len(targets) <= len(points)
	for rank := 0; everyRank && rank < len(targets); rank++ {
		everyRank = w.ready(rank) != nil
	}
	for i, p := range points {
		if uint(p.Rank) >= uint(len(targets)) || uint(p.Offset) >= uint(len(targets[p.Rank].Bytes))/size {
			return i
		}
	}
	for i := 0; !everyRank && i < len(points); i++ {
		if w.ready(points[i].Rank) == nil {
			return i
		}
	}
	return len(points)
}

// applyPoints does the points that are in mapped memory.
func (w *Window[T]) applyPoints(u kernel.Update, values []T, points []Point) error {
	targets, size := w.targets, kernel.SizeOf[T]()
	values = values[:len(points)]
	switch Op(u.Op) {
	case Get:
		for i, p := range points {
			if there := kernel.Cast[T](targets[p.Rank].Bytes); uint(p.Offset) < uint(len(there)) {
				values[i] = there[p.Offset]
			}
		}
	case Put:
		for i, p := range points {
			if there := kernel.Cast[T](targets[p.Rank].Bytes); uint(p.Offset) < uint(len(there)) {
				there[p.Offset] = values[i]
			}
		}
	case Sum, ScaledSum:
		return w.addPoints(u, values, points)
	default:
		for i, p := range points {
			if t := &targets[p.Rank]; t.Bytes != nil {
				if err := t.Apply(w.locker, u, kernel.BytesOf(&values[i]), nil, kernel.Rows{Dst: p.Offset * size, Bytes: size, Count: 1}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// addPoints sorts each batch of points by rank and stripe, so that it takes few locks.
func (w *Window[T]) addPoints(u kernel.Update, values []T, points []Point) error {
	var sorter shm.Sorter[T]
	var held shm.Hold
	defer held.Release()
	targets, size := w.targets, kernel.SizeOf[T]()
	list := func(p Point) uint8 {
		const spread = 101 // so that ranks with like addresses use different lists
		return uint8((targets[p.Rank].Address+uintptr(p.Offset*size))/shm.StripeBytes) + uint8(p.Rank)*spread
	}
	for done := 0; done < len(points); done += shm.SorterBatch {
		batch := points[done:min(done+shm.SorterBatch, len(points))]
		for n := len(batch); n > 0; n-- {
			sorter.Prepend(list(batch[n-1]), n)
		}
		for which := range sorter.Lists(len(batch), func(i int) uint8 { return list(batch[i]) }) {
			// Stripes of different ranks may share a list.
			for n := sorter.Take(which); n != 0; {
				p := batch[n-1]
				t := &targets[p.Rank]
				if t.Bytes == nil {
					n = sorter.Next(n)
					continue
				}
				if err := held.Move(t.LockAt(p.Offset*size), w.locker); err != nil {
					return err
				}
				n = addWhileOn(p.Rank, kernel.Cast[T](t.Bytes), u, &sorter, n, values[done:], batch)
			}
		}
	}
	return nil
}

// addWhileOn does a sorter's list from point n on, and returns the first that is on another rank.
func addWhileOn[T Element](rank int, there []T, u kernel.Update, sorter *shm.Sorter[T], n int, values []T, points []Point) int {
	scale, scaled := kernel.ValueOf[T](u.Scale), u.Op == kernel.ScaledSum
	for ; n != 0 && points[n-1].Rank == rank; n = sorter.Next(n) {
		value := values[n-1]
		if scaled {
			value = kernel.Scaled(scale, value)
		}
		there[points[n-1].Offset] += value
	}
	return n
}
