package ga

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
	var carry tally[T] // the running value, and whether a segment has started
	err := s.each(src, starts, func(first int, values []T, mask []int32) error {
		last := len(mask) - 1
		for last >= 0 && mask[last] == 0 {
			last--
		}
		if first == 0 || last >= 0 {
			carry, values = tally[T]{values[max(last, 0)], 1}, values[max(last, 0)+1:]
		}
		if kind != firstOfSegment {
			carry.value = sumInOrder(carry.value, values)
		}
		return nil
	})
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
	return op.meet(holding(dst, func() error {
		return s.each(src, starts, func(first int, values []T, mask []int32) error {
			out, _ := dst.roomFor(first, len(values), &s.out)
			from := 0
			if first == 0 {
				carry.value, from = scanRun(kind, 0, out[:1], values, []int32{1}), 1
			}
			carry.value = scanRun(kind, carry.value, out[from:], values[from:], mask[min(from, len(mask)):])
			return s.write(dst, first, out)
		})
	}))
}

// sumInOrder rounds as scanRun does, so that one rank's sums go on where the last rank's end.
func sumInOrder[T Number](sum T, values []T) T {
	for _, x := range values {
		sum += x
	}
	return sum
}

// scanRun returns the running value at the end of out. An empty mask marks nothing.
func scanRun[T Number](kind scanKind, running T, out, values []T, mask []int32) T {
	values = values[:len(out)]
	switch kind {
	case inclusiveSum:
		for i, x := range values {
			if running += x; i < len(mask) && mask[i] != 0 {
				running = x
			}
			out[i] = running
		}
	case exclusiveSum:
		for i, x := range values {
			if i < len(mask) && mask[i] != 0 { // read first, since the mask may be out
				out[i], running = 0, x
			} else {
				out[i], running = running, running+x
			}
		}
	case firstOfSegment:
		for i, x := range values {
			if i < len(mask) && mask[i] != 0 {
				running = x
			}
			out[i] = running
		}
	}
	return running
}
