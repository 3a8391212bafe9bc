package ga

import (
	"slices"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
)

// Dot returns the sum of a*b over all elements, and does not conjugate (GA_Ddot, GA_Zdot). It is
// collective, and all ranks get the same bits.
func Dot[T Number](a, b *Array[T]) (T, error) { return dot("ga.Dot", a, b, false) }

// DotConj is [Dot] with the complex conjugate of a: the inner product.
func DotConj[T Number](a, b *Array[T]) (T, error) { return dot("ga.DotConj", a, b, true) }

func dot[T Number](name string, a, b *Array[T], conjugate bool) (T, error) {
	guide, other := frameOf(a), frameOf(b)
	// The guide is on the smaller group. On equal ones it is the mirrored array, so that one copy is read.
	swapped := !guide.within(&other) || other.err == nil && b.Mirrored() && guide.err == nil && !a.Mirrored() && guide.rt == other.rt
	if swapped {
		a, b, guide = b, a, other
	}
	op := newOperation(name, &guide)
	operands := []operand[T]{matching(&op, &guide, b)}
	if err := op.open(); err != nil {
		return 0, err
	}
	var sum T
	err := inspect(a, operands, anyOrder, func(x []T, p *piece[T]) {
		switch y := p.in[0]; {
		case !conjugate:
			sum += kernel.Dot(x, y)
		case swapped:
			sum += kernel.DotConj(y, x)
		default:
			sum += kernel.DotConj(x, y)
		}
	})
	return total(&op, comm.Sum, sum, err)
}

// inspect shows each run of a to one rank. Of a mirrored array that is the copy on rank 0's host.
func inspect[T Number](a *Array[T], operands []operand[T], need need, look func(run []T, p *piece[T])) error {
	if a.dist.replica {
		return nil
	}
	return sweepOver(a, operands, need, func(own []T, p *piece[T]) error {
		for at, n := range p.runs {
			look(own[at:][:n], p)
		}
		return nil
	})
}

// total closes a reduction to one value.
func total[T Number](op *operation, how comm.Op, mine T, err error) (T, error) {
	all := [1]T{mine}
	if err := allreduce(op, how, all[:], err); err != nil {
		return 0, err
	}
	return all[0], nil
}

// fold is a reduction of one array: add takes a run into a rank's result, and how combines those.
func fold[T, R Number](name string, a *Array[T], how comm.Op, add func(result R, run []T) R) (R, error) {
	f := frameOf(a)
	op := newOperation(name, &f)
	if err := op.open(); err != nil {
		return 0, err
	}
	var result R
	err := inspect(a, nil, anyOrder, func(run []T, _ *piece[T]) { result = add(result, run) })
	return total(&op, how, result, err)
}

// Sum returns the sum of all elements. It is collective, and all ranks get the same bits.
func Sum[T Number](a *Array[T]) (T, error) {
	return fold("ga.Sum", a, comm.Sum, func(sum T, run []T) T { return sum + sumOf(run) })
}

// sumOf adds by halves, which keeps rounding errors small, and in four independent chains.
func sumOf[T Number](run []T) T {
	if len(run) > 1024 {
		return sumOf(run[:len(run)/2]) + sumOf(run[len(run)/2:])
	}
	var s0, s1, s2, s3 T
	for ; len(run) >= 4; run = run[4:] {
		s0, s1, s2, s3 = s0+run[0], s1+run[1], s2+run[2], s3+run[3]
	}
	for _, x := range run {
		s0 += x
	}
	return (s0 + s1) + (s2 + s3)
}

// Min returns the least element and its index (NGA_Select_elem). Of equal ones it is the first in
// row-major order, and a NaN wins over all numbers. An empty array is an error. It is collective.
func Min[T Ordered](a *Array[T]) (value T, index []int, err error) {
	return extreme("ga.Min", a, false)
}

// Max is [Min] for the greatest element.
func Max[T Ordered](a *Array[T]) (value T, index []int, err error) { return extreme("ga.Max", a, true) }

func extreme[T Ordered](name string, a *Array[T], greatest bool) (T, []int, error) {
	f := frameOf(a)
	op := newOperation(name, &f)
	if f.len() == 0 {
		op.fail(fault.Argument.Errorf("%s has no elements", f.String()))
	}
	if err := op.open(); err != nil {
		return 0, nil, err
	}
	best := tally[T]{count: -1}
	consider := func(other tally[T]) {
		wins, loses := beats(other.value, best.value, greatest), beats(best.value, other.value, greatest)
		if other.count >= 0 && (best.count < 0 || wins || !loses && other.count < best.count) {
			best = other
		}
	}
	err := inspect(a, nil, numbered, func(run []T, p *piece[T]) {
		i := extremeOf(run, greatest)
		consider(tally[T]{run[i], p.number + i})
	})
	all, err := allgather(&op, best, err)
	if err != nil {
		return 0, nil, err
	}
	for _, theirs := range all {
		consider(theirs)
	}
	index := indexOf(best.count, f.shape)
	return best.value, slices.Clone(index[:len(f.shape)]), nil
}

func isNaN[T Ordered](x T) bool { return x != x } //nolint:gocritic // only a NaN differs from itself

func beats[T Ordered](x, y T, greatest bool) bool {
	return isNaN(x) && !isNaN(y) || greatest && x > y || !greatest && x < y
}

// extremeOf returns where the first of a run's extremes is. Of a long run it searches only the part
// that vector loops have found to hold it.
func extremeOf[T Ordered](run []T, greatest bool) (at int) {
	const partLength = 8192
	if len(run) <= partLength {
		return searchExtreme(run, greatest)
	}
	how := kernel.Min
	if greatest {
		how = kernel.Max
	}
	var best T
	for start := 0; start < len(run); start += partLength {
		if x := kernel.Fold(how, run[start:min(start+partLength, len(run))]); start == 0 || beats(x, best, greatest) {
			best, at = x, start
		}
	}
	return at + searchExtreme(run[at:min(at+partLength, len(run))], greatest)
}

func searchExtreme[T Ordered](run []T, greatest bool) (at int) {
	best := run[0]
	for i, x := range run {
		if greatest && x <= best || !greatest && x >= best {
			continue
		}
		if best, at = x, i; isNaN(x) {
			break
		}
	}
	return at
}
