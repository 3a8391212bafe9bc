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
		var room magnitudeRoom
		for at := 0; at < len(run); at += len(room) {
			part := run[at:min(at+len(room), len(run))]
			sum += sumOf(magnitudes(&room, part))
		}
		return sum
	})
}

// MaxAbs returns the greatest of the elements' magnitudes (GA_Norm_infinity): the infinity norm of
// a vector, and not the induced norm of a matrix. It is NaN if any element is. It is collective.
func MaxAbs[T Number](a *Array[T]) (float64, error) {
	return fold("ga.MaxAbs", a, comm.Max, func(most float64, run []T) float64 {
		if kernel.KindOf[T]() < kernel.Complex64 {
			run = []T{kernel.Fold(kernel.AbsMax, run)}
		}
		var room magnitudeRoom
		for at := 0; at < len(run); at += len(room) {
			part := run[at:min(at+len(room), len(run))]
			most = max(most, kernel.Fold(kernel.Max, magnitudes(&room, part)))
		}
		return most
	})
}

// magnitudeRoom holds the magnitudes of a part of a run.
type magnitudeRoom [256]float64

// magnitudes returns those of a part that fits the room.
func magnitudes[T Number](room *magnitudeRoom, part []T) []float64 {
	out := room[:len(part)]
	kernel.Magnitudes(out, part)
	return out
}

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
	var room magnitudeRoom
	for at := 0; at < len(run); at += len(room) {
		part := run[at:min(at+len(room), len(run))]
		s.add(magnitudes(&room, part))
	}
}

func (s *squares) root() float64 {
	lesser := math.Hypot(math.Sqrt(s[smallSquares])/squareScale, math.Sqrt(s[mediumSquares]))
	if math.IsNaN(lesser) {
		return lesser
	}
	return math.Hypot(lesser, math.Sqrt(s[largeSquares])*squareScale)
}
