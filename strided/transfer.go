package strided

import (
	"cmp"

	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/win"
)

// Method is a value of ARMCI_STRIDED_METHOD.
type Method = settings.StridedMethod

// The methods.
const (
	Direct = settings.StridedDirect // one operation, with a derived datatype on each side
	IOV    = settings.StridedIOV    // a vector transfer
)

// Config picks the methods. The zero value is the default.
type Config struct {
	Method Method
	Vector iov.Config
}

func (c *Config) direct() bool { return c == nil || c.Method == Direct }

func errNoWindow() error { return fault.Argument.Errorf("the strided transfer has no window") }

// Transfer is the remote side of a strided transfer, and what to do there.
type Transfer[T win.Element] struct {
	Config       *Config // nil for the default
	Window       *win.Window[T]
	Op           win.Op
	Scale        T // for win.ScaledSum
	Rank, Offset int
}

// segmentsAtOnce bounds a list that lives on the stack, as it must if local is to.
const segmentsAtOnce = 256

// Do transfers between a local block and a remote one of the same shape with the given strides,
// which may be nil for packed, or negative. It returns when it has finished with the local block.
func (t *Transfer[T]) Do(local *Block[T], strides []int) error {
	rows, left := fold(local.Shape, local.Strides, strides)
	switch {
	case t.Window == nil:
		return errNoWindow()
	case left == 0 && rows.Count == 1 && rows.Length <= len(local.Data):
		return t.Window.Do(t.Op, t.Scale, local.Data[:rows.Length], t.Rank, t.Offset)
	case left == 0 && t.Config.direct():
		return t.Window.DoRows(t.Op, t.Scale, local.Data, t.Rank, t.Offset, rows)
	case left > 0 && t.Config.direct():
		var room [inlineAxes - 1]win.Repeat
		if outer := repeats(room[:0], local.Shape[:left], local.Strides, strides, rows.Count*rows.Length); outer != nil {
			return t.Window.DoRows(t.Op, t.Scale, local.Data, t.Rank, t.Offset, rows, outer...)
		}
	}
	return t.doRuns(local, strides)
}

func (t *Transfer[T]) doRuns(local *Block[T], strides []int) error {
	if err := cmp.Or(checkAxes(local.Shape, local.Strides), checkAxes(local.Shape, strides)); err != nil {
		return err
	}
	var localRoom, remoteRoom [inlineAxes]plan.Loop
	here, there := layout[T](local.Shape, local.Strides, localRoom[:]), layout[T](local.Shape, strides, remoteRoom[:])
	origin, target := t.sides(local.Data, &here, &there)
	if t.Config.direct() {
		return t.Window.Transfer(t.Op, origin, target)
	}
	return t.doVector(origin, target)
}

func (t *Transfer[T]) doVector(origin win.Origin[T], target win.Target) error {
	err := t.Window.Check(t.Op, origin, target)
	vector, runs := t.vector(), t.runs(origin.Type, target.Type)
	var list [segmentsAtOnce]iov.Segment[T]
	for err == nil && runs.more() {
		n := 0
		for ; n < len(list) && runs.more(); n++ {
			list[n] = nextSegment(&runs, origin.Data)
		}
		err = vector.Do(list[:n])
	}
	return err
}

// Start begins a Do as a part of r, in the manner of [win.Window.Start]. It keeps only data, which
// is the local block with shape and localStrides.
func (t *Transfer[T]) Start(r *win.Request, data []T, shape, localStrides, strides []int) error {
	if err := cmp.Or(checkAxes(shape, localStrides), checkAxes(shape, strides)); err != nil {
		return r.Keep(err)
	}
	if t.Window == nil || !t.Window.Remote(t.Rank) {
		return r.Keep(t.Do(&Block[T]{data, shape, localStrides}, strides))
	}
	here, there := layout[T](shape, localStrides, nil), layout[T](shape, strides, nil)
	origin, target := t.sides(data, &here, &there)
	if rows, left := fold(shape, localStrides, strides); left == 0 && rows.Count == 1 || t.Config.direct() {
		return t.Window.Start(r, t.Op, origin, target)
	}
	if err := t.Window.Check(t.Op, origin, target); err != nil {
		return r.Keep(err)
	}
	var list []iov.Segment[T]
	for runs := t.runs(origin.Type, target.Type); runs.more(); {
		list = append(list, nextSegment(&runs, data))
	}
	vector := t.vector()
	return vector.Start(r, list)
}

func (t *Transfer[T]) sides(data []T, here, there *plan.Plan) (win.Origin[T], win.Target) {
	return win.Origin[T]{Data: data, Type: (*datatype.Type)(here), Scale: t.Scale},
		win.Target{Rank: t.Rank, Offset: t.Offset, Type: (*datatype.Type)(there)}
}

func (t *Transfer[T]) vector() iov.Transfer[T] {
	return iov.Transfer[T]{Config: &t.Config.Vector, Window: t.Window, Op: t.Op, Scale: t.Scale, Rank: t.Rank}
}

// runs lists the contiguous pieces that two layouts have in common.
type runs struct {
	there, here plan.Cursor
	rows        kernel.Rows
}

func (t *Transfer[T]) runs(here, there *datatype.Type) runs {
	return runs{there: (*plan.Plan)(there).Walk(t.Offset * kernel.SizeOf[T]()), here: (*plan.Plan)(here).Walk(0)}
}

func (r *runs) more() bool { return r.rows.Count > 0 || r.there.Left() > 0 }

func nextSegment[T win.Element](r *runs, data []T) iov.Segment[T] {
	if r.rows.Count == 0 {
		r.rows = plan.Match(&r.there, &r.here)
	}
	rows, size := &r.rows, kernel.SizeOf[T]()
	segment := iov.Segment[T]{Offset: rows.Dst / size, Local: data[rows.Src/size:][:rows.Bytes/size]}
	rows.Dst, rows.Src, rows.Count = rows.Dst+rows.DstStride, rows.Src+rows.SrcStride, rows.Count-1
	return segment
}
