package ga

import (
	"cmp"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
)

// Pack copies the elements of src at which mask is not zero to the start of dst, both in row-major
// order, and returns how many they are (GA_Pack). The rest of dst stays. Dst must not overlap the
// others. It is collective.
func Pack[T Number](dst, src *Array[T], mask *Array[int32]) (int, error) {
	return packing("ga.Pack", dst, src, mask, true)
}

// Unpack is the reverse of [Pack]: it copies the first elements of src to those of dst at which mask
// is not zero (GA_Unpack).
func Unpack[T Number](dst, src *Array[T], mask *Array[int32]) (int, error) {
	return packing("ga.Unpack", dst, src, mask, false)
}

func packing[T Number](name string, dst, src *Array[T], mask *Array[int32], pack bool) (int, error) {
	to, from, marks := frameOf(dst), frameOf(src), frameOf(mask)
	op := newOperation(name, &to)
	op.include(&to, &from)
	op.include(&to, &marks)
	requireApart(&op, &to, src, false)
	requireApart(&op, &to, mask, false)
	spread, packed := to, from
	if pack {
		spread, packed = from, to
	}
	op.match(&spread, &marks)
	if err := op.open(); err != nil {
		return 0, err
	}
	s := newShare(dst, spread.len())
	var mine tally[T]
	err := s.each(nil, mask, func(_ int, _ []T, mask []int32) error {
		mine.count += countMarks(mask)
		return nil
	})
	all, err := allgather(&op, mine, err)
	if err != nil {
		return 0, err
	}
	marked := func(seats int) (n int) {
		for seat := range seats {
			n += all[s.team.Member(seat)].count
		}
		return n
	}
	total := marked(s.team.Size)
	switch {
	case total > packed.len():
		err = fault.Range.Errorf("the mask marks %d elements, more than %s has", total, packed.String())
	case pack:
		err = holding(dst, func() error { return s.pack(dst, src, mask, marked(s.team.Seat)) })
	default:
		err = holding(src, func() error { return s.unpack(dst, src, mask, marked(s.team.Seat)) })
	}
	if err := op.meet(err); err != nil {
		return 0, err
	}
	return total, nil
}

func countMarks(mask []int32) (n int) {
	var room [1024]int32
	for at := 0; at < len(mask); at += len(room) {
		part := mask[at:min(at+len(room), len(mask))]
		truths := room[:len(part)]
		kernel.Pairwise(kernel.LogicalOr, truths, part, part)
		n += int(kernel.Dot(truths, truths))
	}
	return n
}

func (s *share[T]) pack(dst, src *Array[T], mask *Array[int32], next int) error {
	return s.each(src, mask, func(_ int, values []T, mask []int32) error {
		packed, _ := dst.roomFor(next, countMarks(mask), &s.out)
		compact(packed, values, mask)
		next += len(packed)
		return s.write(dst, next-len(packed), packed)
	})
}

func (s *share[T]) unpack(dst, src *Array[T], mask *Array[int32], next int) error {
	return s.each(dst, mask, func(first int, values []T, mask []int32) error {
		packed, err := startReading(src, &s.request, next, countMarks(mask), &s.out)
		if err := cmp.Or(err, s.request.Wait()); err != nil {
			return err
		}
		next += len(packed)
		expand(values, packed, mask)
		return s.write(dst, first, values)
	})
}

// compact fills packed with the marked values. It stores every value, which spares it a branch that
// no processor could predict.
func compact[T Number](packed, values []T, mask []int32) {
	values, n := values[:len(mask)], 0
	for i := 0; i < len(mask) && uint(n) < uint(len(packed)); i++ {
		packed[n] = values[i]
		n += int(uint32(mask[i]|-mask[i]) >> 31)
	}
}

func expand[T Number](values, packed []T, mask []int32) {
	values, n := values[:len(mask)], 0
	for i, mark := range mask {
		if mark != 0 {
			values[i], n = packed[n], n+1
		}
	}
}
