package win

import (
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
)

// Rows is a vector datatype on each side, small enough to pass by value: Count rows of Length
// elements, whose starts are Stride elements apart in the target and LocalStride in the origin.
type Rows struct{ Count, Length, Stride, LocalStride int }

// Repeat is a further axis around [Rows], which makes them a subarray on each side.
type Repeat struct{ Count, Stride, LocalStride int }

// DoRows applies an operation between rows of data and rows of a rank from offset on. Any further
// axes are listed from the innermost outwards.
func (w *Window[T]) DoRows(op Op, scale T, data []T, rank, offset int, rows Rows, outer ...Repeat) error {
	var a access // set by field, since a copy of a literal would stall on its narrow stores
	a.update, a.rank, a.offset = update(op, scale), rank, offset
	if len(outer) > 0 {
		return w.doNest(&a, kernel.Bytes(data), rows, outer)
	}
	return w.doRows(&a, kernel.Bytes(data), rows, nil, nil)
}

// inlineRepeats is how many further axes a transfer may have before it allocates.
const inlineRepeats = 7

func (w *window) doNest(a *access, data []byte, rows Rows, outer []Repeat) error {
	turns, size := make([]kernel.Turns, 0, inlineRepeats), a.update.Kind.Size()
	for _, r := range outer {
		turns = append(turns, kernel.Turns{Count: r.Count, DstStride: plan.Scale(r.Stride, size), SrcStride: plan.Scale(r.LocalStride, size)})
	}
	return w.doRows(a, data, rows, outer, turns)
}

// doRows has the further axes twice: as they were given, and in bytes.
func (w *window) doRows(a *access, data []byte, rows Rows, outer []Repeat, turns []kernel.Turns) error {
	pin := w.home.Guard.EnterAs(guard.Caller())
	op, size := Op(a.update.Op), a.update.Kind.Size()
	const small = 1 << 28 // and not negative, so that nothing here overflows
	if t := w.ready(a.rank); t != nil && uint(rows.Length|rows.Stride|rows.LocalStride) < small {
		var r kernel.Rows
		r.DstStride, r.SrcStride, r.Bytes, r.Count = rows.Stride*size, rows.LocalStride*size, rows.Length*size, rows.Count
		there, here, _, sound := r.Reach(turns)
		base, ok := t.holds(a.update.Kind, a.offset, there)
		if r.Dst = base; sound && ok && here <= len(data) && w.checkOp(&a.update) == nil {
			err := t.ApplyNest(w.locker, &a.update, data, &r, turns)
			if a.update.Op == shm.Get { // which cannot fail, and has no stores to fence
				w.home.Guard.Leave(pin)
				return nil
			}
			return w.finish(pin, op, err)
		}
	}
	return w.finish(pin, op, w.transferRows(a, data, rows, outer))
}

func (w *window) transferRows(a *access, data []byte, rows Rows, outer []Repeat) error {
	kind, size := a.update.Kind, a.update.Kind.Size()
	local, remote := make([]plan.Loop, 0, inlineRepeats+2), make([]plan.Loop, 0, inlineRepeats+2)
	for axis := len(outer) - 1; axis >= -2; axis-- {
		r := Repeat{rows.Length, 1, 1}
		if axis >= 0 {
			r = outer[axis]
		} else if axis == -1 {
			r = Repeat{rows.Count, rows.Stride, rows.LocalStride}
		}
		local = append(local, plan.Loop{Count: r.Count, Stride: plan.Scale(r.LocalStride, size)})
		remote = append(remote, plan.Loop{Count: r.Count, Stride: plan.Scale(r.Stride, size)})
	}
	here, there := plan.Regular(kind, 0, size, local), plan.Regular(kind, 0, size, remote)
	return w.transfer(a, &there, data, &here)
}
