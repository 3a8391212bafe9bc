package win

import (
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Rows is a vector datatype on each side, small enough to pass by value: Count rows of Length
// elements, whose starts are Stride elements apart in the target and LocalStride in the origin.
type Rows struct{ Count, Length, Stride, LocalStride int }

// DoRows applies an operation between rows of data and rows of a rank from offset on.
func (w *Window[T]) DoRows(op Op, scale T, data []T, rank, offset int, rows Rows) error {
	return w.doRows(&access{update: update(op, scale), rank: rank, offset: offset}, kernel.Bytes(data), &rows)
}

func (w *window) doRows(a *access, data []byte, rows *Rows) error {
	pin := w.home.Guard.EnterAs(guard.Caller())
	op, kind, size := Op(a.update.Op), a.update.Kind, a.update.Kind.Size()
	const small = 1 << 28 // and not negative, so that nothing here overflows
	if t := w.ready(a.rank); t != nil && uint((rows.Count-1)|(rows.Length-1)|rows.Stride|rows.LocalStride) < small {
		r := kernel.Rows{DstStride: rows.Stride * size, SrcStride: rows.LocalStride * size, Bytes: rows.Length * size, Count: rows.Count}
		base, ok := t.holds(kind, a.offset, (r.Count-1)*r.DstStride+r.Bytes)
		if r.Dst = base; ok && (r.Count-1)*r.SrcStride+r.Bytes <= len(data) && w.checkOp(&a.update) == nil {
			return w.finish(pin, op, t.Apply(w.locker, a.update, data, nil, r))
		}
	}
	here, there := rowsPlan(kind, rows, rows.LocalStride, new([2]plan.Loop)), rowsPlan(kind, rows, rows.Stride, new([2]plan.Loop))
	return w.finish(pin, op, w.transfer(a, &there, data, &here))
}

func rowsPlan(kind kernel.Kind, rows *Rows, stride int, room *[2]plan.Loop) plan.Plan {
	*room = [2]plan.Loop{{Count: rows.Count, Stride: plan.Scale(stride, kind.Size())}, {Count: rows.Length, Stride: kind.Size()}}
	return plan.Regular(kind, 0, kind.Size(), room[:])
}
