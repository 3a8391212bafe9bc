package ga

import (
	"cmp"
	"strconv"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
)

// frame is what a collective needs to know of an array, whatever its element type.
type frame struct {
	rt            *armci.Runtime
	label         string
	origin, shape []int
	memory        any // only compared
	err           error
}

func frameOf[T Number](a *Array[T]) frame {
	if a == nil {
		return frame{err: fault.Argument.Errorf("an array is nil")}
	}
	return frame{a.rt, a.label, a.origin, a.shape, a.memory, a.usable()}
}

func (f *frame) String() string { return f.label + " of shape " + fault.Ints(f.shape) }

func (f *frame) len() int { return elementsIn(f.shape) }

func elementsIn(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

// overlaps reports whether two arrays or patches share an element.
func (f *frame) overlaps(g *frame) bool {
	if f.memory != g.memory {
		return false
	}
	for axis, lo := range f.origin {
		if max(lo, g.origin[axis]) >= min(lo+f.shape[axis], g.origin[axis]+g.shape[axis]) {
			return false
		}
	}
	return true
}

// within reports whether every rank of f's group is in g's. An array that was never made has no
// group, and fails for that reason instead.
func (f *frame) within(g *frame) bool {
	if f.rt == g.rt || f.rt == nil || g.rt == nil {
		return true
	}
	for rank := range f.rt.Size() {
		if f.rt.Comm().Translate(rank, g.rt.Comm()) < 0 {
			return false
		}
	}
	return true
}

// operation is one collective call on arrays. The ranks of its first array's group make it.
type operation struct {
	name string
	rt   *armci.Runtime // nil if the ranks cannot meet, so that each fails by itself
	err  error

	// The arguments, spelt out so that the ranks can compare them. Most fit without allocating.
	room   [120]byte
	used   int
	detail string
}

func newOperation(name string, first *frame) operation {
	op := operation{name: name, rt: first.rt, err: first.err}
	op.note(first.label)
	return op
}

// note adds an argument to those that the ranks compare.
func (op *operation) note(text string) {
	if op.used > 0 {
		op.write(", ")
	}
	op.write(text)
}

func (op *operation) write(text string) {
	for {
		n := copy(op.room[op.used:], text)
		if op.used, text = op.used+n, text[n:]; text == "" {
			return
		}
		op.detail, op.used = op.detail+string(op.room[:]), 0
	}
}

func noteNumber[T Number](op *operation, value T) {
	var room [64]byte
	text := appendNumber(room[:0], value)
	op.note(string(text))
}

// appendNumber spells a value with as many digits as tell it from all others.
func appendNumber[T Number](text []byte, value T) []byte {
	switch v := any(value).(type) {
	case int32:
		return strconv.AppendInt(text, int64(v), 10)
	case int64:
		return strconv.AppendInt(text, v, 10)
	case float32:
		return strconv.AppendFloat(text, float64(v), 'g', -1, 32)
	case float64:
		return strconv.AppendFloat(text, v, 'g', -1, 64)
	case complex64:
		return append(text, strconv.FormatComplex(complex128(v), 'g', -1, 64)...)
	case complex128:
		return append(text, strconv.FormatComplex(v, 'g', -1, 128)...)
	}
	return text
}

// include adds an array that lives on the group of the first, or on one that contains it.
func (op *operation) include(first, other *frame) {
	op.note(other.label)
	op.fail(other.err)
	switch {
	case !first.within(other):
		op.rt, op.err = nil, fault.Argument.Errorf("the group of %s lacks ranks of that of %s", other.String(), first.String())
	case op.err == nil && other.rt != first.rt:
		op.fail(other.rt.AllFence())
	}
}

// fail makes the call fail on all ranks, unless err is nil. The first error stays.
func (op *operation) fail(err error) {
	if op.err == nil {
		op.err = err
	}
}

// open is the synchronisation after which the call sees all earlier operations.
func (op *operation) open() error {
	if op.rt == nil {
		return fault.In(op.name, op.err)
	}
	return op.rt.Agree(comm.Call{Name: op.name, Detail: op.detail + string(op.room[:op.used]), Err: op.err})
}

// meet is a later synchronisation, after which all see each rank's work, or its error.
func (op *operation) meet(err error) error { return op.rt.Agree(comm.Call{Name: op.name, Err: err}) }

// run does each rank's share of the call between two synchronisations.
func (op *operation) run(work func() error) error {
	if err := op.open(); err != nil {
		return err
	}
	return op.meet(work())
}

// A call that only reads has nothing to complete, so the exchange of its results also closes it.

func allreduce[T comm.Element](op *operation, how comm.Op, data []T, err error) error {
	call := comm.Call{Name: op.name, Err: err}
	return (*job.Group)(op.rt.Comm()).Allreduce(call, how, kernel.KindOf[T](), kernel.Bytes(data))
}

// tally is what one rank found in its share of an array: a value, and a count or a position.
type tally[T Number] struct {
	value T
	count int
}

// allgather returns each rank's tally.
func allgather[T Number](op *operation, mine tally[T], err error) ([]tally[T], error) {
	value := kernel.ScalarOf(mine.value)
	record := [...]uint64{value.First, value.Second, uint64(mine.count)}
	records := make([]uint64, len(record)*op.rt.Size())
	call := comm.Call{Name: op.name, Err: err}
	if err := (*job.Group)(op.rt.Comm()).Allgather(call, kernel.Mixed, kernel.Bytes(record[:]), kernel.Bytes(records)); err != nil {
		return nil, err
	}
	all := make([]tally[T], op.rt.Size())
	for rank := range all {
		r := records[rank*len(record):]
		all[rank] = tally[T]{kernel.ValueOf[T](kernel.Scalar{First: r[0], Second: r[1]}), int(r[2])}
	}
	return all, nil
}

// withCopy lends use a temporary copy of an operand, which every rank has finished making.
func withCopy[T Number](op *operation, of operand[T], use func(*Array[T]) error) error {
	temporary, err := of.array.Duplicate()
	if err != nil {
		return err
	}
	if err = op.meet(sweepOver(temporary, []operand[T]{of}, anyOrder, assign[T])); err == nil {
		err = use(temporary)
	}
	return cmp.Or(err, temporary.Destroy())
}
