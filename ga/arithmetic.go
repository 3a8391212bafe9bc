package ga

import (
	"slices"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
)

// Ordered is the element types that are not complex.
type Ordered interface {
	int32 | int64 | float32 | float64
}

// Inexact is the element types that are not integers.
type Inexact interface {
	float32 | float64 | complex64 | complex128
}

// Scale multiplies every element by alpha (GA_Scale). It is collective.
func Scale[T Number](a *Array[T], alpha T) error {
	return update("ga.Scale", a, alpha, kernel.Scale[T])
}

// AddConstant adds a value to every element (GA_Add_constant). It is collective.
func AddConstant[T Number](a *Array[T], value T) error {
	return update("ga.AddConstant", a, value, func(run []T, value T) {
		var room [256]T
		values := constant(room[:], len(run), value)
		for at := 0; at < len(run); at += len(values) {
			part := run[at:min(at+len(values), len(run))]
			kernel.Pairwise(kernel.Sum, part, part, values)
		}
	})
}

// constant returns n copies of a value, or as many as there is room for.
func constant[T Number](room []T, n int, value T) []T {
	room = room[:min(n, len(room))]
	kernel.Fill(room, value)
	return room
}

// update is an operation on one array and one number.
func update[T Number](name string, a *Array[T], value T, change func(run []T, value T)) error {
	f := frameOf(a)
	op := newOperation(name, &f)
	noteNumber(&op, value)
	return evaluate(&op, a, nil, anyOrder, func(own []T, p *piece[T]) error {
		for at, n := range p.runs {
			change(own[at:][:n], value)
		}
		return nil
	})
}

// Add sets dst to alpha*a + beta*b (GA_Add). It is collective.
func Add[T Number](dst *Array[T], alpha T, a *Array[T], beta T, b *Array[T]) error {
	f := frameOf(dst)
	op := newOperation("ga.Add", &f)
	noteNumber(&op, alpha)
	x := matching(&op, &f, a)
	noteNumber(&op, beta)
	y := matching(&op, &f, b)
	return evaluate(&op, dst, []operand[T]{x, y}, anyOrder, func(own []T, p *piece[T]) error {
		for at, n := range p.runs {
			kernel.Add(own[at:][:n], alpha, p.in[0], beta, p.in[1])
		}
		return nil
	})
}

// Apply sets dst by the caller's own function of any number of arrays, whose element type may
// differ from dst's. It is collective, and an error from f on one rank is the result on all, though
// dst may then be partly set.
//
// Each rank calls f for stretches of its own part of dst, in no particular order. Then out holds
// the old values, and in[k][i] is the element of srcs[k] that matches out[i]. If dst is among srcs,
// out may be that very slice. The function must not keep its arguments, write to in, or make
// collective calls.
func Apply[D, S Number](dst *Array[D], f func(out []D, in [][]S) error, srcs ...*Array[S]) error {
	return apply("ga.Apply", dst, f != nil, f, srcs...)
}

func apply[D, S Number](name string, dst *Array[D], given bool, f func(out []D, in [][]S) error, srcs ...*Array[S]) error {
	guide := frameOf(dst)
	op := newOperation(name, &guide)
	op.requireFunction(given)
	operands := make([]operand[S], 0, 4)
	for _, src := range srcs {
		operands = append(operands, matching(&op, &guide, src))
	}
	return evaluate(&op, dst, operands, anyOrder, func(own []D, p *piece[S]) error {
		for at, n := range p.runs {
			if err := f(own[at:][:n:n], p.in); err != nil {
				return err
			}
		}
		return nil
	})
}

func (op *operation) requireFunction(given bool) {
	if !given {
		op.fail(fault.Argument.Errorf("the function is nil"))
	}
}

// Map sets each element of dst to f of the matching one of src, which may have another type, or be
// dst itself. It is collective.
func Map[D, S Number](dst *Array[D], f func(S) D, src *Array[S]) error {
	return apply("ga.Map", dst, f != nil, func(out []D, in [][]S) error {
		for i, x := range in[0][:len(out)] {
			out[i] = f(x)
		}
		return nil
	}, src)
}

// Abs sets dst to the magnitudes of src (GA_Abs_value). The most negative integer stays as it is.
// It is collective.
func Abs[T Number](dst, src *Array[T]) error {
	return apply("ga.Abs", dst, true, func(out []T, in [][]T) error {
		switch kernel.KindOf[T]() {
		case kernel.Complex64:
			absComplex(as[float32](out), in[0])
		case kernel.Complex128:
			absComplex(as[float64](out), in[0])
		default:
			kernel.Pairwise(kernel.AbsMax, out, in[0], in[0])
		}
		return nil
	}, src)
}

// absComplex stores magnitudes as pairs of real components.
func absComplex[R float32 | float64, T Number](out []R, in []T) {
	var room magnitudeRoom
	for at := 0; at < len(in); at += len(room) {
		part := in[at:min(at+len(room), len(in))]
		for i, size := range magnitudes(&room, part) {
			out[2*i], out[2*i+1] = R(size), 0
		}
		out = out[2*len(part):]
	}
}

// as views elements as those of type E, which is their own type or that of their components.
func as[E, T Number](elements []T) []E { return kernel.Cast[E](kernel.Bytes(elements)) }

// Reciprocal sets dst to 1/src, element by element (GA_Recip). That of zero is infinite. It is
// collective.
func Reciprocal[T Inexact](dst, src *Array[T]) error {
	return apply("ga.Reciprocal", dst, true, func(out []T, in [][]T) error {
		var room [256]T
		ones := constant(room[:], len(out), 1)
		for at := 0; at < len(out); at += len(ones) {
			kernel.Divide(out[at:min(at+len(ones), len(out))], ones, in[0][at:])
		}
		return nil
	}, src)
}

func pairwise[T Number](name string, dst, a, b *Array[T], combine func(out, x, y []T)) error {
	return apply(name, dst, true, func(out []T, in [][]T) error {
		combine(out, in[0], in[1])
		return nil
	}, a, b)
}

// ElemMultiply sets dst to a*b, element by element (GA_Elem_multiply). It is collective.
func ElemMultiply[T Number](dst, a, b *Array[T]) error {
	return combine("ga.ElemMultiply", kernel.Prod, dst, a, b)
}

func combine[T Number](name string, how kernel.Op, dst, a, b *Array[T]) error {
	return pairwise(name, dst, a, b, func(out, x, y []T) { kernel.Pairwise(how, out, x, y) })
}

// ElemDivide sets dst to a/b, element by element (GA_Elem_divide). Floating-point division by zero
// gives an infinity or NaN. An integer zero in b is an error, and nothing changes. It is collective.
func ElemDivide[T Number](dst, a, b *Array[T]) error {
	const name = "ga.ElemDivide"
	if kernel.KindOf[T]() < kernel.Float32 {
		if err := refuseZeros(name, dst, b); err != nil {
			return err
		}
	}
	return pairwise(name, dst, a, b, kernel.Divide[T])
}

// refuseZeros looks at the divisors that each rank would use for its part of dst.
func refuseZeros[T Number](name string, dst, divisors *Array[T]) error {
	guide := frameOf(dst)
	op := newOperation(name, &guide)
	operands := []operand[T]{matching(&op, &guide, divisors)}
	if err := op.open(); err != nil {
		return err
	}
	err := sweepOver(dst, operands, numbered, func(_ []T, p *piece[T]) error {
		for range p.runs {
			if kernel.Fold(kernel.AbsMin, p.in[0]) == 0 {
				index := indexOf(p.number+slices.Index(p.in[0], 0), divisors.shape)
				return fault.Argument.Errorf("division by zero: element %s of %s", fault.Ints(index[:len(divisors.shape)]), divisors.label)
			}
		}
		return nil
	})
	return op.rt.Comm().Agree(comm.Call{Name: name, Err: err})
}

// ElemMin sets dst to the lesser of a and b, element by element, as Go's min does
// (GA_Elem_minimum). It is collective.
func ElemMin[T Ordered](dst, a, b *Array[T]) error {
	return combine("ga.ElemMin", kernel.Min, dst, a, b)
}

// ElemMax is [ElemMin] for the greater (GA_Elem_maximum).
func ElemMax[T Ordered](dst, a, b *Array[T]) error {
	return combine("ga.ElemMax", kernel.Max, dst, a, b)
}
