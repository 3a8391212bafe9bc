package torture

import (
	"math/rand/v2"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/win"
)

// ranked is the geometry of a store in which each rank has a matrix. As an array, its first axis is
// the rank, and a box of one transfer lies on one rank.
type ranked[T ga.Number] struct {
	rows, columns int
	rank          int
	local         []T
	bases         []int // where each rank's matrix starts in the window
}

func (r *ranked[T]) size() int { return r.rows * r.columns }

func (r *ranked[T]) point(offset int) win.Point {
	rank := offset / r.size()
	return win.Point{Rank: rank, Offset: r.bases[rank] + offset%r.size()}
}

func (r *ranked[T]) points(offsets []int) []win.Point {
	points := make([]win.Point, len(offsets))
	for i, offset := range offsets {
		points[i] = r.point(offset)
	}
	return points
}

// stride returns how far apart the rows of a dense transfer are in the store.
func (r *ranked[T]) stride(t *transfer[T]) int {
	if t.offsets[len(t.offsets)-1] < t.offsets[0] {
		return -r.columns
	}
	return r.columns
}

// segments cuts the rows of a dense transfer at random, and shuffles the pieces.
func (r *ranked[T]) segments(rng *rand.Rand, t *transfer[T]) (segments []win.Segment[T]) {
	for row := range t.local.Shape[1] {
		offset, data := r.point(t.offsets[row*t.width()]).Offset, t.local.Data[row*t.local.Strides[1]:][:t.width()]
		for len(data) > 0 {
			n := pick(rng, len(data), 1+rng.IntN(len(data)))
			segments = append(segments, win.Segment[T]{Offset: offset, Local: data[:n]})
			offset, data = offset+n, data[n:]
		}
	}
	rng.Shuffle(len(segments), func(i, j int) { segments[i], segments[j] = segments[j], segments[i] })
	return segments
}

func (r *ranked[T]) load() (offsets []int, values []T, err error) {
	values = append(values, r.local...)
	offsets = make([]int, r.size())
	for i := range offsets {
		offsets[i] = r.rank*r.size() + i
	}
	return offsets, values, nil
}

// swapIfEqual replaces known by next with a compare-and-swap, after one that must fail. The second
// is given the bits that the first found, since a zero may have either sign.
func swapIfEqual[T ga.Number](known, next T, compareAndSwap func(expected, replacement T) (T, error)) (T, error) {
	found, err := compareAndSwap(known+1, filler)
	if err != nil || found != known {
		return found, err
	}
	return compareAndSwap(found, next)
}

// forAll calls do for each item until it fails.
func forAll[E any](items []E, do func(E) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}
