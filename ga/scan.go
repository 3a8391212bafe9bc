package ga

import "github.com/go-pgas/pgas/win"

// ScanAdd sets dst to the running sums of src in row-major order (GA_Scan_add). A sum starts afresh
// wherever the mask starts is not zero; a nil mask makes one segment. Src and the mask may be dst
// itself, but not overlap it otherwise. It is collective.
func ScanAdd[T Number](dst, src *Array[T], starts *Array[int32]) error {
	return scan("ga.ScanAdd", dst, src, starts, inclusiveSum)
}

// ScanAddExclusive is [ScanAdd] in which each sum leaves out its own element.
func ScanAddExclusive[T Number](dst, src *Array[T], starts *Array[int32]) error {
	return scan("ga.ScanAddExclusive", dst, src, starts, exclusiveSum)
}

// ScanCopy is [ScanAdd] that repeats the first element of each segment (GA_Scan_copy).
func ScanCopy[T Number](dst, src *Array[T], starts *Array[int32]) error {
	return scan("ga.ScanCopy", dst, src, starts, firstOfSegment)
}

type scanKind int

const (
	inclusiveSum scanKind = iota
	exclusiveSum
	firstOfSegment
)

// scan passes over a rank's share twice: to find what it carries to the next, and then to write.
func scan[T Number](name string, dst, src *Array[T], starts *Array[int32], kind scanKind) error {
	to := frameOf(dst)
	op := newOperation(name, &to)
	requireApart(&op, &to, matching(&op, &to, src).array, true)
	if starts != nil {
		requireApart(&op, &to, matching(&op, &to, starts).array, true)
	}
	if err := op.open(); err != nil {
		return err
	}
	s := newShare(dst, to.len())
	var carry tally[T] // the running value, and how many segments have started
	pass := func(write bool) error {
		return s.each(src, starts, func(first int, values []T, mask []int32) error {
			if first == 0 {
				mask[0] = 1
			}
			if carry = scanRun(kind, carry, values, mask); !write {
				return nil
			}
			return s.move(dst, win.Put, first, values)
		})
	}
	err := pass(false)
	all, err := allgather(&op, carry, err)
	if err != nil {
		return err
	}
	carry = tally[T]{}
	for seat := range s.team.Seat {
		if earlier := all[s.team.Member(seat)]; earlier.count > 0 {
			carry = earlier
		} else if kind != firstOfSegment {
			carry.value += earlier.value
		}
	}
	return op.meet(pass(true))
}

func scanRun[T Number](kind scanKind, carry tally[T], values []T, mask []int32) tally[T] {
	running := carry.value
	for i, x := range values {
		before := running
		if mask[i] != 0 {
			before, running = 0, x
			carry.count++
		} else if kind != firstOfSegment {
			running += x
		}
		if values[i] = running; kind == exclusiveSum {
			values[i] = before
		}
	}
	return tally[T]{running, carry.count}
}
