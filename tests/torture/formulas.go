package torture

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
)

func formulasByType() [][]formula {
	return [][]formula{
		slices.Concat(anyFormulas[int32](), orderedFormulas[int32]()),
		slices.Concat(anyFormulas[int64](), orderedFormulas[int64]()),
		slices.Concat(anyFormulas[float32](), orderedFormulas[float32](), inexactFormulas[float32]()),
		slices.Concat(anyFormulas[float64](), orderedFormulas[float64](), inexactFormulas[float64](), []formula{{"eigenvalues", diagonalise}}),
		slices.Concat(anyFormulas[complex64](), inexactFormulas[complex64]()),
		slices.Concat(anyFormulas[complex128](), inexactFormulas[complex128]()),
	}
}

func anyFormulas[T ga.Number]() []formula {
	return ofType[T]([]formula{
		elementwise("Copy", func(dst, a, _ *ga.Array[T]) error { return ga.Copy(dst, a) }, func(a, _ T) T { return a }),
		elementwise("Add", func(dst, a, b *ga.Array[T]) error { return ga.Add(dst, 2, a, -3, b) }, func(a, b T) T { return 2*a - 3*b }),
		elementwise("ElemMultiply", ga.ElemMultiply[T], func(a, b T) T { return a * b }),
		elementwise("ElemDivide", ga.ElemDivide[T], func(a, b T) T { return a / b }),
		elementwise("Abs", func(dst, a, _ *ga.Array[T]) error { return ga.Abs(dst, a) }, func(a, _ T) T { return gatest.Narrow[T](complex(magnitude(a), 0)) }),
		elementwise("Apply", subtract[T], func(a, b T) T { return a - b }),
		{"Map", convert[T]}, {"generators", generate[T]}, {"Randomize", randomize[T]}, {"reductions", reduce[T]},
		{"scans", scan[T]}, {"Pack", pack[T]}, {"Unpack", unpack[T]}, {"queries", locate[T]},
		{"diagonals", editDiagonal[T]}, {"rows and columns", scaleLines[T]},
		{"sparse edits", editSparse[T]}, {"sparse products", multiplySparse[T]},
		{"files", saveAndLoad[T]}, {"sections", saveSections[T]}, {"checkpoints", checkpoint[T]},
	})
}

func orderedFormulas[T ga.Ordered]() []formula {
	return ofType[T]([]formula{
		elementwise("ElemMin", ga.ElemMin[T], func(a, b T) T { return min(a, b) }),
		elementwise("ElemMax", ga.ElemMax[T], func(a, b T) T { return max(a, b) }),
		{"extremes", findExtremes[T]},
	})
}

func inexactFormulas[T inexact]() []formula {
	return ofType[T]([]formula{
		elementwise("Reciprocal", func(dst, _, b *ga.Array[T]) error { return ga.Reciprocal(dst, b) }, func(_, b T) T { return 1 / b }),
		{"Symmetrize", symmetrize[T]}, {"MatMul", multiply[T]}, {"Solve", solve[T]}, {"factors", factorise[T]},
	})
}

// ofType adds the element type to the formulas' names.
func ofType[T ga.Number](formulas []formula) []formula {
	for i := range formulas {
		formulas[i].name += fmt.Sprintf(" of %T", T(0))
	}
	return formulas
}

// elementwise is the formula of a call whose result may be either source. No element of b is zero.
func elementwise[T ga.Number](name string, call func(dst, a, b *ga.Array[T]) error, f func(a, b T) T) formula {
	return formula{name, func(c *calculation) {
		shape := c.shape()
		a, divisors := newOperand[T](c, shape...), values[T](c.common, gatest.Whole(shape).Len())
		for i, value := range divisors {
			if value == 0 {
				divisors[i] = 1
			}
		}
		b := operandOf(c, shape, divisors)
		dst := pick(c.common, a, b, newOperand[T](c, shape...))
		must(call(dst.Array, a.Array, b.Array))
		for i := range dst.model {
			dst.model[i] = f(a.model[i], b.model[i])
		}
		dst.inexact = true // for quotients and magnitudes; whole numbers this small are near only if equal
	}}
}

func subtract[T ga.Number](dst, a, b *ga.Array[T]) error {
	return ga.Apply(dst, func(out []T, in [][]T) error {
		for i := range out {
			out[i] = in[0][i] - in[1][i]
		}
		return nil
	}, a, b)
}

func convert[T ga.Number](c *calculation) {
	src := newOperand[T](c, c.shape()...)
	dst := newOperand[complex128](c, src.shape...)
	must(ga.Map(dst.Array, gatest.Widen[T], src.Array))
	for i, value := range src.model {
		dst.model[i] = gatest.Widen(value)
	}
}

func generate[T ga.Number](c *calculation) {
	shape, terms := c.shape(), values[T](c.common, 2)
	counted, made, zeroed := newOperand[T](c, shape...), newOperand[T](c, shape...), newOperand[T](c, shape...)
	f := func(index []int) T { return gatest.Narrow[T](complex(float64(3*index[0]-sum(index)), 1)) }
	must(ga.Enumerate(counted.Array, terms[0], terms[1]))
	must(ga.Generate(made.Array, f))
	must(zeroed.Zero())
	for i, index := range gatest.Indices(gatest.Whole(shape)) {
		counted.model[i], made.model[i], zeroed.model[i] = terms[0], f(index), 0
		terms[0] += terms[1]
	}
}

// randomize takes its model from an array that lies on one rank.
func randomize[T ga.Number](c *calculation) {
	a, seed := newOperand[T](c, c.shape()...), c.common.Uint64()
	serial := ga.Temp[T](c.scope, a.shape, ga.Restrict(0))
	must(ga.Randomize(a.Array, seed))
	must(ga.Randomize(serial, seed))
	must(serial.Get(gatest.Whole(a.shape), a.model))
}

func reduce[T ga.Number](c *calculation) {
	a := newOperand[T](c, c.shape()...)
	b := pick(c.common, a, newOperand[T](c, a.shape...))
	var dot, inner T
	var total, most, squares float64
	for i, value := range a.model {
		dot, inner = dot+value*b.model[i], inner+conjugate(value)*b.model[i]
		size := magnitude(value)
		total, most, squares = total+size, max(most, size), squares+size*size
	}
	c.inAnyOrder(
		func() { expect("Sum", result(ga.Sum(a.Array)), sum(a.model)) },
		func() { expect("Dot", result(ga.Dot(a.Array, b.Array)), dot) },
		func() { expect("DotConj", result(ga.DotConj(a.Array, b.Array)), inner) },
		func() { expectNear("SumAbs", result(ga.SumAbs(a.Array)), total) },
		func() { expectNear("MaxAbs", result(ga.MaxAbs(a.Array)), most) },
		func() { expectNear("FrobeniusNorm", result(ga.FrobeniusNorm(a.Array)), math.Sqrt(squares)) },
	)
}

func findExtremes[T ga.Ordered](c *calculation) {
	a := newOperand[T](c, c.shape()...)
	finds := func(call func(*ga.Array[T]) (T, []int, error), want T) func() {
		return func() {
			got, index, err := call(a.Array)
			must(err)
			expect("the extreme", got, want)
			expect("its index", index, indexOf(a.shape, slices.Index(a.model, want)))
		}
	}
	c.inAnyOrder(finds(ga.Min[T], slices.Min(a.model)), finds(ga.Max[T], slices.Max(a.model)))
}

func scan[T ga.Number](c *calculation) {
	src := newOperand[T](c, c.shape()...)
	dst, starts := pick(c.common, src, newOperand[T](c, src.shape...)), &operand[int32]{model: make([]int32, len(src.model))}
	if !oneIn(c.common, 4) {
		starts = newMask(c, src.shape)
	}
	kind := c.common.IntN(3)
	must([]func(dst, src *ga.Array[T], starts *ga.Array[int32]) error{ga.ScanAdd[T], ga.ScanAddExclusive[T], ga.ScanCopy[T]}[kind](dst.Array, src.Array, starts.Array))
	var before, first T
	for i, value := range src.model {
		if i == 0 || starts.model[i] != 0 {
			before, first = 0, value
		}
		dst.model[i], before = [...]T{before + value, before, first}[kind], before+value
	}
}

// masked returns an array, a mask for it, a vector with room for all of it, and where the mask is set.
func masked[T ga.Number](c *calculation) (spread, packed *operand[T], mask *operand[int32], places []int) {
	spread = newOperand[T](c, c.shape()...)
	mask = newMask(c, spread.shape)
	for i, set := range mask.model {
		if set != 0 {
			places = append(places, i)
		}
	}
	return spread, newOperand[T](c, len(places)+1+c.common.IntN(9)), mask, places
}

func pack[T ga.Number](c *calculation) {
	spread, packed, mask, places := masked[T](c)
	expect("the count", result(ga.Pack(packed.Array, spread.Array, mask.Array)), len(places))
	copy(packed.model, gather(spread.model, places))
}

func unpack[T ga.Number](c *calculation) {
	spread, packed, mask, places := masked[T](c)
	expect("the count", result(ga.Unpack(spread.Array, packed.Array, mask.Array)), len(places))
	for i, place := range places {
		spread.model[place] = packed.model[i]
	}
}

// locate has each rank mark what Local lends it, and compares the marks with the queries' answers.
func locate[T ga.Number](c *calculation) {
	a := newOperand[T](c, c.shape()...)
	must(c.Barrier())
	lent := 0
	for _, data := range a.Local() {
		for row := range data.Rows() {
			for i := range row {
				row[i] = gatest.Narrow[T](complex(float64(c.Rank()), 0))
			}
		}
		lent++
	}
	must(c.Barrier())
	expect("the number of blocks", len(result(a.Blocks(c.Rank()))), lent)
	for _, piece := range result(a.Locate(gatest.Whole(a.shape))) {
		expect("the owner", result(a.Owner(piece.Lo)), piece.Rank)
		for _, offset := range lattice(a.shape, piece.Box, nil) {
			a.model[offset] = gatest.Narrow[T](complex(float64(piece.Rank), 0))
		}
	}
}
