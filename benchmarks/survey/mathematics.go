package main

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/go-pgas/pgas/ga"
)

func mathGroups() []group {
	return []group{
		{"Math/int32", func(s *survey) { o := newOperands[int32](s, edge); o.arithmetic(); ordered(o) }},
		{"Math/int64", func(s *survey) { o := newOperands[int64](s, edge); o.arithmetic(); ordered(o) }},
		{"Math/float32", func(s *survey) { o := newOperands[float32](s, edge); o.arithmetic(); ordered(o); inexact(o) }},
		{"Math/float64", func(s *survey) { o := newOperands[float64](s, edge); o.arithmetic(); ordered(o); inexact(o) }},
		{"Math/complex64", func(s *survey) { o := newOperands[complex64](s, edge); o.arithmetic(); inexact(o); magnitudes(o) }},
		{"Math/complex128", func(s *survey) { o := newOperands[complex128](s, edge); o.arithmetic(); inexact(o); magnitudes(o) }},
		{"Math/Small", func(s *survey) {
			o := newOperands[float64](s, 10)
			o.arithmetic()
			ordered(o)
			inexact(o)
			o.diagonals()
		}},
		{"Math/Diagonal", func(s *survey) { newOperands[float64](s, edge).diagonals() }},
		{"Math/Sequence", sequences},
	}
}

// operands is three square matrices, and slices as long as a rank's share of each.
type operands[T ga.Number] struct {
	*survey
	side    int
	a, b, c *ga.Array[T]
	x, y, z []T
}

func newOperands[T ga.Number](s *survey, side int) *operands[T] {
	shape, n := []int{side, side}, s.share(side*side)
	return &operands[T]{s, side, array[T](s, shape), array[T](s, shape), array[T](s, shape), filled[T](n, 1), filled[T](n, 1), filled[T](n, 1)}
}

func (o *operands[T]) arithmetic() {
	a, b, c, x, y, z, one := o.a, o.b, o.c, o.x, o.y, o.z, o.x[0]
	o.collective("Zero", c.Zero, func() { clear(z) })
	o.collective("Fill", func() error { return c.Fill(1) }, func() {
		for i := range z {
			z[i] = one
		}
	})
	o.collective("Copy", func() error { return ga.Copy(c, a) }, func() { copy(z, x) })
	o.collective("Scale", func() error { return ga.Scale(c, 1) }, func() {
		for i := range z {
			z[i] *= one
		}
	})
	o.collective("AddConstant", func() error { return ga.AddConstant(c, 1) }, func() {
		for i := range z {
			z[i] += one
		}
	})
	o.collective("Add", func() error { return ga.Add(c, 2, a, 3, b) }, func() { add(z, x, y) })
	o.collective("ElemMultiply", func() error { return ga.ElemMultiply(c, a, b) }, func() {
		for i := range z {
			z[i] = x[i] * y[i]
		}
	})
	o.collective("ElemDivide", func() error { return ga.ElemDivide(c, a, b) }, func() {
		for i := range z {
			z[i] = x[i] / y[i]
		}
	})
	double := []func(T) T{func(v T) T { return v + v }} // in a slice, so that it stays a call
	o.collective("Map", func() error { return ga.Map(c, double[0], a) }, func() {
		for i, v := range x {
			z[i] = double[0](v)
		}
	})
	o.collective("Enumerate", func() error { return ga.Enumerate(c, 0, 1) }, func() {
		var next T
		for i := range z {
			z[i], next = next, next+one
		}
	})
	o.collective("Dot", func() error { return failure(ga.Dot(a, b)) }, func() { z[0] = dot(x, y) })
	o.collective("Sum", func() error { return failure(ga.Sum(a)) }, func() { z[0] = sum(x) })
	o.collective("FrobeniusNorm", func() error { return failure(ga.FrobeniusNorm(a)) }, func() { z[0] = dot(x, x) })
	o.collective("Transpose", func() error { return ga.Transpose(c, a) }, func() { transpose(z, x, o.side) })
}

func ordered[T ga.Ordered](o *operands[T]) {
	a, b, c, x, y, z := o.a, o.b, o.c, o.x, o.y, o.z
	greatest := func() {
		best, at := x[0], 0
		for i, v := range x {
			if v > best {
				best, at = v, i
			}
		}
		z[at] = best
	}
	o.collective("Abs", func() error { return ga.Abs(c, a) }, func() {
		for i, v := range x {
			z[i] = T(math.Abs(float64(v)))
		}
	})
	o.collective("ElemMax", func() error { return ga.ElemMax(c, a, b) }, func() {
		for i := range z {
			z[i] = max(x[i], y[i])
		}
	})
	o.collective("Max", func() error { _, _, err := ga.Max(a); return err }, greatest)
	o.collective("MaxAbs", func() error { return failure(ga.MaxAbs(a)) }, greatest)
	o.collective("SumAbs", func() error { return failure(ga.SumAbs(a)) }, func() { z[0] = sum(x) })
}

func inexact[T ga.Inexact](o *operands[T]) {
	x, z := o.x, o.z
	o.collective("Reciprocal", func() error { return ga.Reciprocal(o.c, o.a) }, func() {
		for i, v := range x {
			z[i] = 1 / v
		}
	})
	o.collective("Symmetrize", func() error { return ga.Symmetrize(o.c) }, func() { transpose(z, x, o.side); add(z, x, z) })
}

func magnitudes[T complex64 | complex128](o *operands[T]) {
	x, z := o.x, o.z
	bare := func() {
		for i, v := range x {
			z[i] = T(complex(cmplx.Abs(complex128(v)), 0))
		}
	}
	o.collective("Abs", func() error { return ga.Abs(o.c, o.a) }, bare)
	o.collective("SumAbs", func() error { return failure(ga.SumAbs(o.a)) }, bare)
	o.collective("DotConj", func() error { return failure(ga.DotConj(o.a, o.b)) }, func() { z[0] = dot(x, o.y) })
}

func (o *operands[T]) diagonals() {
	a, vector, factors, z := o.c, array[T](o.survey, []int{o.side}), filled[T](o.side, 1), o.z
	along := func() {
		for i, v := range factors[:o.share(o.side)] {
			z[i*(o.side+1)] += v
		}
	}
	scale := func() {
		for rest := z; len(rest) >= len(factors); rest = rest[len(factors):] {
			for j, v := range factors {
				rest[j] *= v
			}
		}
	}
	o.collective("ScaleRows", func() error { return ga.ScaleRows(a, vector) }, scale)
	o.collective("ScaleColumns", func() error { return ga.ScaleColumns(a, vector) }, scale)
	o.collective("SetDiagonal", func() error { return ga.SetDiagonal(a, vector) }, along)
	o.collective("AddDiagonal", func() error { return ga.AddDiagonal(a, vector) }, along)
	o.collective("ShiftDiagonal", func() error { return ga.ShiftDiagonal(a, 1) }, along)
	o.collective("GetDiagonal", func() error { return ga.GetDiagonal(vector, a) }, along)
}

// sequences times the calls that follow the order of elements.
func sequences(s *survey) {
	const length, segment = edge * edge, 3
	a, c, mask := array[float64](s, []int{length}), array[float64](s, []int{length}), array[int32](s, []int{length})
	x, z, marks := filled(s.share(length), 1.0), filled(s.share(length), 1.0), make([]int32, s.share(length))
	mark := func(index []int) int32 { return int32(1 - min(index[0]%segment, 1)) }
	s.Keep(ga.Generate(mask, mark))
	for i := range marks {
		marks[i] = mark([]int{i})
	}
	value, index := []func([]int) float64{func(index []int) float64 { return float64(index[0]) }}, []int{0}
	s.collective("Generate", func() error { return ga.Generate(c, value[0]) }, func() {
		for index[0] = range z {
			z[index[0]] = value[0](index)
		}
	})
	random := rand.NewPCG(1, 2)
	s.collective("Randomize", func() error { return ga.Randomize(c, 1) }, func() {
		for i := range z {
			z[i] = float64(random.Uint64()>>11) * 0x1p-53
		}
	})
	scan := func() {
		running := 0.0
		for i, v := range x {
			if running += v; marks[i] != 0 {
				running = v
			}
			z[i] = running
		}
	}
	s.collective("ScanAdd", func() error { return ga.ScanAdd(c, a, mask) }, scan)
	s.collective("ScanCopy", func() error { return ga.ScanCopy(c, a, mask) }, scan)
	s.collective("ScanAdd/NoMask", func() error { return ga.ScanAdd(c, a, nil) }, func() {
		running := 0.0
		for i, v := range x {
			running += v
			z[i] = running
		}
	})
	s.collective("Pack", func() error { return failure(ga.Pack(c, a, mask)) }, func() {
		n := 0
		for i, mark := range marks {
			if mark != 0 {
				z[n], n = x[i], n+1
			}
		}
	})
	s.collective("Unpack", func() error { return failure(ga.Unpack(c, a, mask)) }, func() {
		n := 0
		for i, mark := range marks {
			if mark != 0 {
				z[i], n = x[n], n+1
			}
		}
	})
}
