package torture

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/win"
)

// ErrWrong is the error of a result that the model does not allow.
var ErrWrong = errors.New("wrong value")

// values returns n small whole numbers, whose sums are exact in any order.
func values[T ga.Number](rng *rand.Rand, n int) []T {
	const period = 1021 // a prime, so that no misplaced power of two looks right
	return slices.Repeat(gatest.Values[T](rng, min(n, period)), n/period+1)[:n]
}

func sum[T comm.Element](values []T) (total T) {
	for _, value := range values {
		total += value
	}
	return total
}

// combine returns what an operation leaves in an element.
func combine[T ga.Number](op win.Op, scale, old, operand T) T {
	switch op {
	case win.Put, win.Replace:
		return operand
	case win.Sum:
		return old + operand
	case win.ScaledSum:
		return old + scale*operand
	case win.Prod:
		return old * operand
	}
	switch old := any(old).(type) {
	case int32:
		return any(combineIntegers(op, old, any(operand).(int32))).(T)
	case int64:
		return any(combineIntegers(op, old, any(operand).(int64))).(T)
	}
	if less := real(gatest.Widen(operand)) < real(gatest.Widen(old)); less == (op == win.Min) {
		return operand
	}
	return old
}

func combineIntegers[T int32 | int64](op win.Op, old, operand T) T {
	truth := func(holds bool) T {
		if holds {
			return 1
		}
		return 0
	}
	switch op {
	case win.Min:
		return min(old, operand)
	case win.Max:
		return max(old, operand)
	case win.LogicalAnd:
		return truth(old != 0 && operand != 0)
	case win.LogicalOr:
		return truth(old != 0 || operand != 0)
	case win.LogicalXor:
		return truth((old != 0) != (operand != 0))
	case win.BitAnd:
		return old & operand
	case win.BitOr:
		return old | operand
	}
	return old ^ operand
}

func isInteger[T ga.Number]() bool { return T(1)/T(2) == 0 }

func isComplex[T ga.Number]() bool { return gatest.Narrow[T](1i) != 0 }

// sumsExactly reports whether long sums in T are the same in any order.
func sumsExactly[T ga.Number]() bool {
	large := T(1 << 24)
	return large+1 != large
}

// lattice returns the row-major offsets, in an array of a shape, of every steps[axis]-th element of
// a box. Nil steps are all 1.
func lattice(shape []int, box ga.Box, steps []int) []int {
	offsets := []int{0}
	for axis, length := range shape {
		step := 1
		if steps != nil {
			step = steps[axis]
		}
		longer := make([]int, 0, len(offsets)*((box.Hi[axis]-box.Lo[axis])/step+1))
		for _, outer := range offsets {
			for i := box.Lo[axis]; i < box.Hi[axis]; i += step {
				longer = append(longer, outer*length+i)
			}
		}
		offsets = longer
	}
	return offsets
}

// indexOf is the reverse of a row-major offset.
func indexOf(shape []int, offset int) []int {
	index := make([]int, len(shape))
	for axis, length := range slices.Backward(shape) {
		index[axis], offset = offset%length, offset/length
	}
	return index
}

// boxWithin returns a box inside one that is not empty.
func boxWithin(rng *rand.Rand, outer ga.Box) ga.Box {
	box := gatest.Box(rng, outer.Shape())
	for axis, lo := range outer.Lo {
		box.Lo[axis] += lo
		box.Hi[axis] += lo
	}
	return box
}

// slice cuts an array of a shape into n slabs, of which some may be empty.
func slice(rng *rand.Rand, shape []int, n int) []ga.Box {
	axis := pick(rng, rng.IntN(len(shape)), slices.Index(shape, slices.Max(shape)))
	cuts := []int{0, shape[axis]}
	for range n - 1 {
		cuts = append(cuts, rng.IntN(shape[axis]+1))
	}
	slices.Sort(cuts)
	slabs := make([]ga.Box, n)
	for i := range slabs {
		slabs[i] = gatest.Whole(shape)
		slabs[i].Lo[axis], slabs[i].Hi[axis] = cuts[i], cuts[i+1]
	}
	return slabs
}

func gather[T ga.Number](model []T, offsets []int) []T {
	values := make([]T, len(offsets))
	for i, offset := range offsets {
		values[i] = model[offset]
	}
	return values
}

// compare checks values that were read from some offsets of an array of a shape.
func compare[T ga.Number](shape, offsets []int, got, want []T) error {
	for i, offset := range offsets {
		if got[i] != want[i] {
			return fmt.Errorf("%w: element %v, number %d of %d, is %v and not %v",
				ErrWrong, indexOf(shape, offset), i, len(offsets), got[i], want[i])
		}
	}
	return nil
}
