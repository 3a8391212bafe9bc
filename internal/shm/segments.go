package shm

import (
	"iter"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Segment pairs a local slice with as many elements of a target, from Offset on.
type Segment[T kernel.Element] struct {
	Offset int
	Local  []T
}

// Single elements have loops of their own, since a loop that also makes calls keeps nothing in
// registers.

// PutSegments copies checked segments to there.
func PutSegments[T kernel.Element](there []T, segments []Segment[T]) {
	for i := 0; i < len(segments); i++ {
		for ; i < len(segments) && len(segments[i].Local) == 1; i++ {
			there[segments[i].Offset] = segments[i].Local[0]
		}
		if i < len(segments) && len(segments[i].Local) > 0 {
			kernel.Copy(kernel.Bytes(there[segments[i].Offset:]), kernel.Bytes(segments[i].Local))
		}
	}
}

// GetSegments fills checked segments from there.
func GetSegments[T kernel.Element](there []T, segments []Segment[T]) {
	for i := 0; i < len(segments); i++ {
		for ; i < len(segments) && len(segments[i].Local) == 1; i++ {
			segments[i].Local[0] = there[segments[i].Offset]
		}
		if i < len(segments) && len(segments[i].Local) > 0 {
			s := &segments[i]
			kernel.Copy(kernel.Bytes(s.Local), kernel.Bytes(there[s.Offset:][:len(s.Local)]))
		}
	}
}

// Sorter groups a batch of updates by stripe, so that each lock is taken once however the updates
// jump about. Updates of one element are in one stripe, and keep their order.
//
// It has a type parameter only so that generic code, which is compiled in the user's package, can
// inline its methods.
type Sorter[T kernel.Element] struct {
	first [stripeCount]uint16
	next  [SorterBatch + 1]uint16
}

// SorterBatch is how many updates a sorter holds. They are numbered from 1, and 0 ends a list.
const SorterBatch = 1023

// Prepend puts update n at the head of a stripe's list.
func (s *Sorter[T]) Prepend(stripe uint8, n int) {
	s.next[n&SorterBatch], s.first[stripe] = s.first[stripe], uint16(n)
}

// Lists yields, perhaps more than once, every list that one of n updates may be in. A short batch
// finds them sooner by asking each update than by trying them all.
func (s *Sorter[T]) Lists(n int, listOf func(i int) uint8) iter.Seq[uint8] {
	return func(yield func(uint8) bool) {
		for i := range min(n, stripeCount) {
			list := uint8(i)
			if n < stripeCount {
				list = listOf(i)
			}
			if !yield(list) {
				return
			}
		}
	}
}

// Take returns the head of a stripe's list, and empties it.
func (s *Sorter[T]) Take(stripe uint8) (n int) {
	n, s.first[stripe] = int(s.first[stripe]), 0
	return n
}

// Next returns the update after n in its list.
func (s *Sorter[T]) Next(n int) int { return int(s.next[n&SorterBatch]) }

// StripeAt returns the stripe of the element at offset.
func (m *Memory) StripeAt(offset int) uint8 { return stripeOf(m.Address + uintptr(offset)) }

func adds(op kernel.Op) bool { return op == kernel.Sum || op == kernel.ScaledSum }

// UpdateSegments applies an atomic operation to checked segments.
func UpdateSegments[T kernel.Element](m *Memory, by *Locker, u kernel.Update, segments []Segment[T]) error {
	var sorter Sorter[T]
	size, most := kernel.SizeOf[T](), 0
	if adds(u.Op) {
		most = SorterBatch
	}
	for len(segments) > 0 {
		// A batch is the longest head of the list whose segments each lie in one stripe.
		n := 0
		for ; n < min(len(segments), most); n++ {
			s := &segments[n]
			if len(s.Local) != 1 && uint(len(s.Local)*size-1) >= StripeBytes-uint(m.Address+uintptr(s.Offset*size))%StripeBytes {
				break
			}
		}
		var err error
		if n > 0 {
			err = addBatch(m, by, u, &sorter, segments[:n])
		} else if n = 1; len(segments[0].Local) > 0 {
			local := kernel.Bytes(segments[0].Local)
			err = m.Apply(by, u, local, nil, kernel.Rows{Dst: segments[0].Offset * size, Bytes: len(local), Count: 1})
		}
		if err != nil {
			return err
		}
		segments = segments[n:]
	}
	return nil
}

func addBatch[T kernel.Element](m *Memory, by *Locker, u kernel.Update, sorter *Sorter[T], segments []Segment[T]) error {
	size, address := kernel.SizeOf[T](), m.Address
	for n := len(segments); n > 0; n-- {
		sorter.Prepend(uint8((address+uintptr(segments[n-1].Offset*size))/StripeBytes), n)
	}
	for stripe := range sorter.Lists(len(segments), func(i int) uint8 { return m.StripeAt(segments[i].Offset * size) }) {
		if n := sorter.Take(stripe); n != 0 {
			if err := m.Locks[stripe].Acquire(by); err != nil {
				return err
			}
			addList(kernel.Cast[T](m.Bytes), u, sorter, n, segments)
			m.Locks[stripe].Release()
		}
	}
	return nil
}

func addList[T kernel.Element](there []T, u kernel.Update, sorter *Sorter[T], n int, segments []Segment[T]) {
	scale, scaled := kernel.ValueOf[T](u.Scale), u.Op == kernel.ScaledSum
	for ; n != 0; n = sorter.Next(n) {
		for len(segments[n-1].Local) == 1 {
			value := segments[n-1].Local[0]
			if scaled {
				value = kernel.Scaled(scale, value)
			}
			there[segments[n-1].Offset] += value
			if n = sorter.Next(n); n == 0 {
				return
			}
		}
		if s := &segments[n-1]; scaled {
			kernel.AddScaled(there[s.Offset:], scale, s.Local)
		} else {
			kernel.Combine(u, kernel.Bytes(there[s.Offset:]), kernel.Bytes(s.Local))
		}
	}
}

// addRuns applies an adding operation between packed and runs placed at origin, and returns how
// many bytes that was.
func (m *Memory) addRuns(by *Locker, u kernel.Update, origin int, runs []plan.Run, packed []byte) (int, error) {
	switch {
	case len(runs) == 0:
		return 0, nil
	case u.Kind == kernel.Float64:
		return addRunsOf[float64](m, by, u, origin, runs, packed)
	case u.Kind == kernel.Float32:
		return addRunsOf[float32](m, by, u, origin, runs, packed)
	case u.Kind == kernel.Complex128:
		return addRunsOf[complex128](m, by, u, origin, runs, packed)
	case u.Kind == kernel.Complex64:
		return addRunsOf[complex64](m, by, u, origin, runs, packed)
	case u.Kind.Size() == 8: // signed and unsigned integers wrap alike
		return addRunsOf[int64](m, by, u, origin, runs, packed)
	case u.Kind.Size() == 4:
		return addRunsOf[int32](m, by, u, origin, runs, packed)
	case u.Kind.Size() == 2:
		return addRunsOf[int16](m, by, u, origin, runs, packed)
	}
	return addRunsOf[int8](m, by, u, origin, runs, packed)
}

func addRunsOf[T kernel.Element](m *Memory, by *Locker, u kernel.Update, origin int, runs []plan.Run, packed []byte) (int, error) {
	var batch [SorterBatch]Segment[T]
	size, values, done := uint(kernel.SizeOf[T]()), kernel.Cast[T](packed), uint(0)
	for len(runs) > 0 {
		// Elements of a window of bytes may lie at any offset: a batch has one misalignment.
		skew, n := uint(origin+runs[0].Offset)%size, 0
		for ; n < min(len(runs), len(batch)) && uint(origin+runs[n].Offset)%size == skew; n++ {
			end := done + uint(runs[n].Bytes)/size
			batch[n], done = Segment[T]{int(uint(origin+runs[n].Offset) / size), values[done:end]}, end
		}
		view := Memory{m.Bytes[skew:], m.Address + uintptr(skew), m.Locks}
		if err := UpdateSegments(&view, by, u, batch[:n]); err != nil {
			return 0, err
		}
		runs = runs[n:]
	}
	return int(done * size), nil
}
