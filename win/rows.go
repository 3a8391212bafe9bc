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
	pin := w.home.Guard.EnterAs(guard.Caller())
	size, u := kernel.SizeOf[T](), update(op, scale)
	if t := w.ready(rank); t != nil && uint((rows.Count-1)|(rows.Length-1)|rows.Stride|rows.LocalStride) < 1<<28 &&
		(rows.Count-1)*rows.LocalStride+rows.Length <= len(data) && mapped[T](t, offset, (rows.Count-1)*rows.Stride+rows.Length) != nil {
		err := w.checkOp(&u)
		if err == nil {
			err = t.Apply(w.locker, u, kernel.Bytes(data), nil, kernel.Rows{
				Dst: offset * size, DstStride: rows.Stride * size, SrcStride: rows.LocalStride * size, Bytes: rows.Length * size, Count: rows.Count,
			})
		}
		return w.finish(pin, op, err)
	}
	here, there := rowsPlan(u.Kind, rows, rows.LocalStride, new([2]plan.Loop)), rowsPlan(u.Kind, rows, rows.Stride, new([2]plan.Loop))
	return w.finish(pin, op, w.transfer(&access{update: u, rank: rank, offset: offset}, &there, kernel.Bytes(data), &here))
}

func rowsPlan(kind kernel.Kind, rows Rows, stride int, room *[2]plan.Loop) plan.Plan {
	*room = [2]plan.Loop{{Count: rows.Count, Stride: plan.Scale(stride, kind.Size())}, {Count: rows.Length, Stride: kind.Size()}}
	return plan.Regular(kind, 0, kind.Size(), room[:])
}
