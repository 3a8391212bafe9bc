package armci

import (
	"fmt"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/win"
)

// Vector is a list of segments in one allocation on one rank (armci_giov_t). Their offsets count
// from the start of that rank's memory.
type Vector[T Number] struct {
	Allocation *Allocation[T]
	Rank       int
	Segments   []iov.Segment[T]
}

// PutV copies each segment's local slice to its place, in order (ARMCI_PutV).
func PutV[T Number](vectors ...Vector[T]) error {
	return fault.In("armci.PutV", doV(win.Put, 0, vectors))
}

// GetV fills each segment's local slice from its place, in order (ARMCI_GetV).
func GetV[T Number](vectors ...Vector[T]) error {
	return fault.In("armci.GetV", doV(win.Get, 0, vectors))
}

// AccV adds scale times each segment's local slice to its place (ARMCI_AccV).
func AccV[T Number](scale T, vectors ...Vector[T]) error {
	return fault.In("armci.AccV", doV(win.ScaledSum, scale, vectors))
}

func (v *Vector[T]) transfer(op win.Op, scale T) iov.Transfer[T] {
	a := v.Allocation.self
	return iov.Transfer[T]{Config: &a.rt.methods.Vector, Window: a.window, Op: op, Scale: scale, Rank: v.Rank}
}

// checkV refuses a call before any of it is done. The first vector is checked as it is transferred.
func checkV[T Number](op win.Op, vectors []Vector[T]) error {
	for i := range vectors {
		v := &vectors[i]
		if v.Allocation.empty() {
			return fault.Freed.Errorf("vector %d is in no allocation", i)
		}
		if t := v.transfer(op, 1); i > 0 {
			if err := t.Check(v.Segments); err != nil {
				return fmt.Errorf("vector %d: %w", i, err)
			}
		}
	}
	return nil
}

func doV[T Number](op win.Op, scale T, vectors []Vector[T]) error {
	err := checkV(op, vectors)
	for i := 0; i < len(vectors) && err == nil; i++ {
		t := vectors[i].transfer(op, scale)
		err = t.Do(vectors[i].Segments)
	}
	return err
}

// DoPoints applies an operation between values[i] and points[i], which may be on any ranks, by
// ARMCI_IOV_METHOD.
func (a *Allocation[T]) DoPoints(op win.Op, scale T, values []T, points []win.Point) error {
	if a.empty() {
		return errNowhere("armci.DoPoints")
	}
	return iov.Points(&a.rt.methods.Vector, a.window, op, scale, values, points)
}
