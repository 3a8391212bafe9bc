package ga

import (
	"strconv"

	"github.com/go-pgas/pgas/internal/kernel"
)

// generate is an operation that sets runs of elements from the number of their first.
func generate[T Number](op *operation, a *Array[T], set func(run []T, first int)) error {
	return op.run(func() error {
		return sweepOver(a, nil, numbered, func(own []T, p *piece[T]) error {
			for at, n := range p.runs {
				set(own[at:][:n], p.number)
			}
			return nil
		})
	})
}

// Generate sets each element to f of its index, which f must neither keep nor change. Each rank
// calls f for its own elements. It is collective.
func Generate[T Number](a *Array[T], f func(index []int) T) error {
	whole := frameOf(a)
	op := newOperation("ga.Generate", &whole)
	op.requireFunction(f != nil)
	shape := whole.shape
	index := make([]int, len(shape))
	return generate(&op, a, func(run []T, first int) {
		start := indexOf(first, shape)
		copy(index, start[:])
		for i := range run {
			run[i] = f(index)
			for axis := len(index) - 1; axis >= 0; axis-- {
				if index[axis]++; index[axis] < shape[axis] {
					break
				}
				index[axis] = 0
			}
		}
	})
}

// Enumerate sets element number i, in row-major order, to start + i*step (GA_Patch_enum). It is
// collective.
func Enumerate[T Number](a *Array[T], start, step T) error {
	f := frameOf(a)
	op := newOperation("ga.Enumerate", &f)
	noteNumber(&op, start)
	noteNumber(&op, step)
	return generate(&op, a, func(run []T, first int) {
		var room [256]T
		starts := constant(room[:], len(run), start)
		for at := 0; at < len(run); at += len(starts) {
			part := run[at:min(at+len(starts), len(run))]
			countFrom(part, first+at)
			kernel.Scale(part, step)
			kernel.Pairwise(kernel.Sum, part, part, starts)
		}
	})
}

func countFrom[T Number](run []T, first int) {
	switch run := any(run).(type) {
	case []int32:
		countReals(run, first)
	case []int64:
		countReals(run, first)
	case []float32:
		countReals(run, first)
	case []float64:
		countReals(run, first)
	case []complex64:
		for i := range run {
			run[i] = complex(float32(first+i), 0)
		}
	case []complex128:
		for i := range run {
			run[i] = complex(float64(first+i), 0)
		}
	}
}

func countReals[T Ordered](run []T, first int) {
	for i := range run {
		run[i] = T(first + i)
	}
}

// Randomize fills an array with uniform random numbers (GA_Randomize): floating-point ones, and
// both parts of complex ones, in [0, 1), and integers from 0 to the greatest of their type. Each
// depends only on the seed and on its element's number in row-major order, so it is the same for
// every layout, machine and number of ranks. They are not fit for cryptography. It is collective.
func Randomize[T Number](a *Array[T], seed uint64) error {
	f := frameOf(a)
	op := newOperation("ga.Randomize", &f)
	op.note("seed " + strconv.FormatUint(seed, 10))
	key := scramble(seed)
	return generate(&op, a, func(run []T, first int) {
		switch kernel.KindOf[T]() {
		case kernel.Int32:
			randomRun(as[int32](run), key, first, 31, 1)
		case kernel.Int64:
			randomRun(as[int64](run), key, first, 63, 1)
		case kernel.Float32:
			randomRun(as[float32](run), key, first, 24, 0x1p-24)
		case kernel.Float64:
			randomRun(as[float64](run), key, first, 53, 0x1p-53)
		case kernel.Complex64:
			randomRun(as[float32](run), key, 2*first, 24, 0x1p-24)
		default:
			randomRun(as[float64](run), key, 2*first, 53, 0x1p-53)
		}
	})
}

// randomRun stores so many bits, times unit, of each output of SplitMix64 from number first on.
// That generator can start anywhere, since its state is a counter.
func randomRun[T Ordered](run []T, key uint64, first int, bits uint, unit T) {
	const increment = 0x9e3779b97f4a7c15
	state, shift := key+uint64(first)*increment, (64-bits)%64
	for i := range run {
		state += increment
		run[i] = T(int64(scramble(state)>>shift)) * unit
	}
}

func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
