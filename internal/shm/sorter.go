package shm

import (
	"iter"

	"github.com/go-pgas/pgas/internal/kernel"
)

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
