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
	switch {
	case err != nil:
	case w.dynamic != nil:
		err = w.eachPoint(u, values, points)
	case allReady && (u.Op == shm.Put || u.Op == shm.Get || u.Op == kernel.Sum || u.Op == kernel.ScaledSum):
		err = w.applyPoints(u, values, points)
	default:
		err = w.pointsByRank(u, values, points)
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
	size, targets := uint(kernel.SizeOf[T]()), w.targets
	// A long list asks each rank once, and a short one each point.
	allReady = len(targets) <= len(points)
	allOpen := allReady
	for rank := 0; allOpen && rank < len(targets); rank++ {
		allOpen, allReady = targets[rank].open.Load(), allReady && w.readyAndMapped(rank)
	}
	bad := len(points)
	for i, p := range points {
		if uint(p.Rank) >= uint(len(targets)) || uint(p.Offset) >= uint(targets[p.Rank].size)/size {
			bad = i
			break
		}
	}
	if !allOpen {
		allReady = true
		for _, p := range points[:bad] {
			if _, err := w.admit(p.Rank); err != nil {
				return false, err
			}
			allReady = allReady && w.readyAndMapped(p.Rank)
		}
	}
	if bad < len(points) {
		p := points[bad]
		_, err := w.admit(p.Rank)
		if err == nil {
			err = fault.Range.Errorf("point %d is element %d of rank %d with %d", bad, p.Offset, p.Rank, w.Len(p.Rank))
		}
		return false, err
	}
	return allReady, w.checkOp(u)
}

func (w *window) readyAndMapped(rank int) bool {
	return w.ready(rank) != nil && !w.targets[rank].remote
}

// applyPoints puts, gets or adds points that are all in mapped memory.
func (w *Window[T]) applyPoints(u kernel.Update, values []T, points []Point) error {
	targets := w.targets
	values = values[:len(points)]
	switch Op(u.Op) {
	case Get:
		for i, p := range points {
			values[i] = kernel.Cast[T](targets[p.Rank].Bytes)[p.Offset]
		}
	case Put:
		for i, p := range points {
			kernel.Cast[T](targets[p.Rank].Bytes)[p.Offset] = values[i]
		}
	default:
		return w.addPoints(u, values, points)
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
