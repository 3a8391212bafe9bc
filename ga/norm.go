package ga

import (
	"math"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/kernel"
)

// SumAbs returns the sum of the elements' magnitudes (GA_Norm1): the 1-norm of a vector, and not
// the induced norm of a matrix. It is collective.
func SumAbs[T Number](a *Array[T]) (float64, error) {
	return fold("ga.SumAbs", a, comm.Sum, func(sum float64, run []T) float64 {
		return foldMagnitudes(sum, run, false)
	})
}

// MaxAbs returns the greatest of the elements' magnitudes (GA_Norm_infinity): the infinity norm of
// a vector, and not the induced norm of a matrix. It is NaN if any element is. It is collective.
func MaxAbs[T Number](a *Array[T]) (float64, error) {
	return fold("ga.MaxAbs", a, comm.Max, func(most float64, run []T) float64 {
		return foldMagnitudes(most, run, true)
	})
}

// foldMagnitudes takes a run's magnitudes into their sum or their maximum.
func foldMagnitudes[T Number](result float64, run []T, greatest bool) float64 {
	var room [256]float64
	for len(run) > 0 {
		n := min(len(run), len(room))
		magnitudes(room[:n], run[:n])
		if run = run[n:]; !greatest {
			result += sumOf(room[:n])
			continue
		}
		// Magnitudes are ordered as their bits are, with NaN on top, and integers compare faster.
		most := math.Float64bits(result)
		for _, x := range room[:n] {
			most = max(most, math.Float64bits(x))
		}
		result = math.Float64frombits(most)
	}
	return result
}

func magnitudes[T Number](out []float64, run []T) {
	switch run := any(run).(type) {
	case []int32:
		realMagnitudes(out, run)
	case []int64:
		realMagnitudes(out, run)
	case []float32:
		realMagnitudes(out, run)
	case []float64:
		realMagnitudes(out, run)
	case []complex64:
		for i, x := range run {
			out[i] = modulus64(x)
		}
	case []complex128:
		for i, x := range run {
			out[i] = math.Hypot(real(x), imag(x))
		}
	}
}

func realMagnitudes[T Ordered](out []float64, run []T) {
	for i, x := range run[:len(out)] {
		out[i] = math.Abs(float64(x))
	}
}

func modulus64(x complex64) float64 { return math.Hypot(float64(real(x)), float64(imag(x))) }

// FrobeniusNorm returns the square root of the sum of the elements' squared magnitudes: the 2-norm
// of a vector. It overflows or underflows only if its result does. It is collective.
func FrobeniusNorm[T Number](a *Array[T]) (float64, error) {
	f := frameOf(a)
	op := newOperation("ga.FrobeniusNorm", &f)
	if err := op.open(); err != nil {
		return 0, err
	}
	var sum squares
	err := inspect(a, nil, anyOrder, func(run []T, _ *piece[T]) {
		switch kernel.KindOf[T]() {
		case kernel.Float64, kernel.Complex128:
			sum.add(as[float64](run))
		case kernel.Complex64:
			addWidened(&sum, as[float32](run))
		default:
			addWidened(&sum, run)
		}
	})
	if err := allreduce(&op, comm.Sum, sum[:], err); err != nil {
		return 0, err
	}
	return sum.root(), nil
}

// squares is a sum of squares in three parts, of which the small and the large are scaled into
// range (Blue's method).
type squares [3]float64

const (
	smallSquares = iota
	mediumSquares
	largeSquares

	mediumLeast, mediumMost = 0x1p-450, 0x1p450 // 2^60 squares of these stay well in range
	squareScale             = 0x1p600
)

func (s *squares) add(run []float64) {
	if sum := kernel.Dot(run, run); sum >= mediumLeast*mediumLeast && sum <= mediumMost*mediumMost {
		s[mediumSquares] += sum
		return
	}
	for _, x := range run {
		part := mediumSquares
		if x = math.Abs(x); x < mediumLeast {
			part, x = smallSquares, x*squareScale
		} else if x > mediumMost {
			part, x = largeSquares, x/squareScale
		}
		s[part] += x * x
	}
}

func addWidened[T Number](s *squares, run []T) {
	var room [256]float64
	for len(run) > 0 {
		n := min(len(run), len(room))
		magnitudes(room[:n], run[:n])
		s.add(room[:n])
		run = run[n:]
	}
}

func (s *squares) root() float64 {
	lesser := math.Hypot(math.Sqrt(s[smallSquares])/squareScale, math.Sqrt(s[mediumSquares]))
	if math.IsNaN(lesser) {
		return lesser
	}
	return math.Hypot(lesser, math.Sqrt(s[largeSquares])*squareScale)
}
