package win

import (
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Origin is the caller's side of an operation.
type Origin[T Element] struct {
	Data  []T
	Type  *datatype.Type // the elements of Data that take part; nil for all
	Scale T              // for ScaledSum
}

// Target is the other side. It has as many elements as the origin.
type Target struct {
	Rank   int
	Offset int            // where Type starts, in elements of the window
	Type   *datatype.Type // nil for elements in a row
}

func (to *Target) access(u kernel.Update) access {
	return access{update: u, rank: to.Rank, offset: to.Offset}
}

// layoutOr returns the plan of t, or whole if t is nil.
func layoutOr(t *datatype.Type, whole *plan.Plan) *plan.Plan {
	if t == nil {
		return whole
	}
	return (*plan.Plan)(t)
}

// implied returns the layout of each side that has no datatype: all of the origin's data, or as
// many bytes as the origin's datatype has.
func (o *Origin[T]) implied() plan.Plan {
	size := len(o.Data) * kernel.SizeOf[T]()
	if o.Type != nil {
		size = (*plan.Plan)(o.Type).Size()
	}
	return plan.Contiguous(kernel.KindOf[T](), size)
}

// Transfer applies an operation between two layouts (MPI_Put, MPI_Get and MPI_Accumulate with
// derived datatypes). The datatypes are of T, unless T is byte: then they may be of any element.
func (w *Window[T]) Transfer(op Op, origin Origin[T], to Target) error {
	pin := w.home.Guard.Enter()
	a, whole := to.access(update(op, origin.Scale)), origin.implied()
	return w.finish(pin, op, w.transfer(&a, layoutOr(to.Type, &whole), kernel.Bytes(origin.Data), layoutOr(origin.Type, &whole)))
}

// Start begins a [Window.Transfer] as a part of r (MPI_Rput, MPI_Rget, MPI_Raccumulate). With a
// nil r, only a flush completes it. An error is returned, and also kept for r's wait.
func (w *Window[T]) Start(r *Request, op Op, origin Origin[T], to Target) error {
	if origin.Type == nil && to.Type == nil && !w.Remote(to.Rank) {
		switch op {
		case Put:
			return r.Keep(w.put(started, kernel.KindOf[T](), kernel.Bytes(origin.Data), to.Rank, to.Offset))
		case Get:
			return r.Keep(w.get(kernel.KindOf[T](), kernel.Bytes(origin.Data), to.Rank, to.Offset))
		}
		return r.Keep(w.Do(op, origin.Scale, origin.Data, to.Rank, to.Offset))
	}
	pin, u := w.home.Guard.Enter(), update(op, origin.Scale)
	if origin.Type == nil && to.Type == nil {
		if done, err := w.writeShort(&u, kernel.Bytes(origin.Data), to.Rank, to.Offset); done {
			w.home.Guard.Leave(pin)
			return r.Keep(w.refused(op, err))
		}
	}
	a, whole := to.access(u), origin.implied()
	return r.Keep(w.finish(pin, op, w.start(r, &a, layoutOr(to.Type, &whole), kernel.Bytes(origin.Data), layoutOr(origin.Type, &whole))))
}

// Check returns the error that [Window.Transfer] would find in its arguments. It serves callers
// that do a transfer in parts, and must refuse it before the first.
func (w *Window[T]) Check(op Op, origin Origin[T], to Target) error {
	a, whole := to.access(update(op, origin.Scale)), origin.implied()
	a.inParts = true
	err := w.check(&a, layoutOr(to.Type, &whole), layoutOr(origin.Type, &whole), len(origin.Data)*kernel.SizeOf[T]())
	return w.refused(op, err)
}
