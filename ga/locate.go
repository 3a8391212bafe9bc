package ga

import (
	"math/bits"

	"github.com/go-pgas/pgas/win"
)

// locate finds the place of each index. It returns the number of one that is outside the array,
// or -1. It goes an axis at a time, since a loop over one axis has all that it needs in registers.
func (a *Array[T]) locate(points []win.Point, indices []int) (bad int) {
	const batch = 512 // points that stay in the first-level cache from one axis to the next
	dims := len(a.shape)
	for done := 0; done < len(points); done += batch {
		if dims == 2 {
			if done += a.dist.locateClustered(points[done:], indices[2*done:], [2]int(a.origin), [2]int(a.shape)); done == len(points) {
				break
			}
		}
		some := points[done:min(done+batch, len(points))]
		clear(some)
		for axis := range dims {
			if n := a.dist.axes[axis].advance(some, indices[done*dims+axis:], dims, a.origin[axis], a.shape[axis]); n < len(some) {
				return done + n
			}
		}
		homes := a.dist.homes
		for n, p := range some {
			some[n] = win.Point{Rank: homes[p.Rank].rank, Offset: homes[p.Rank].base + p.Offset}
		}
	}
	return -1
}

// locateClustered does the points of a matrix for as long as they tend to stay in the block of the
// one before, as sorted or neighbouring ones do. It returns how many that was.
func (d *distribution) locateClustered(points []win.Point, indices []int, origin, shape [2]int) (done int) {
	const worthwhile = 8 // points for each change of block, which costs a wrong prediction
	for changes := 0; done < len(points) && changes <= done/worthwhile+1; changes++ {
		first := [2]int(indices[2*done:])
		rank, offset, ok := d.element(first[:], origin[:], shape[:])
		if !ok {
			break
		}
		var lo, length [2]int
		pitch := 0
		for axis, i := range first {
			s := &d.axes[axis].spans[d.axes[axis].find(i+origin[axis])]
			lo[axis] = max(s.lo-origin[axis], 0)
			length[axis], pitch = min(s.hi-origin[axis], shape[axis])-lo[axis], s.pitch
		}
		corner := win.Point{Rank: rank, Offset: offset - (first[0]-lo[0])*pitch - (first[1] - lo[1])}
		done += locateInBlock(points[done:], indices[2*done:], corner, pitch, &lo, &length)
	}
	return done
}

func locateInBlock(points []win.Point, indices []int, corner win.Point, pitch int, lo, length *[2]int) int {
	top, left, height, width := lo[0], lo[1], uint(length[0]), uint(length[1])
	for n := range points {
		i, j := indices[2*n]-top, indices[2*n+1]-left
		if uint(i) >= height || uint(j) >= width {
			return n
		}
		points[n] = win.Point{Rank: corner.Rank, Offset: corner.Offset + i*pitch + j}
	}
	return len(points)
}

// advance takes every step-th index into account in points, whose Rank holds the block so far. It
// returns how many indices were less than length.
func (a *axis) advance(points []win.Point, indices []int, step, origin, length int) int {
	spans := a.spans
	if len(spans) == 1 {
		pitch, shift := spans[0].pitch, spans[0].shift+origin
		for n := range points {
			i := indices[n*step]
			if uint(i) >= uint(length) {
				return n
			}
			points[n].Offset = points[n].Offset*pitch + i + shift
		}
		return len(points)
	}
	for n := 0; n < len(points); n++ {
		// Good guesses have a loop of their own, free of calls.
		for ; n < len(points); n++ {
			i := indices[n*step]
			if uint(i) >= uint(length) {
				return n
			}
			i += origin
			number := a.guess(i)
			if i < spans[number].lo || i >= spans[number].hi {
				break
			}
			points[n] = a.enter(points[n], number, i)
		}
		if n < len(points) {
			i := indices[n*step] + origin
			points[n] = a.enter(points[n], a.search(i), i)
		}
	}
	return len(points)
}

// enter takes index i, which is in the span with a number, into account in p.
func (a *axis) enter(p win.Point, number, i int) win.Point {
	s := &a.spans[number]
	return win.Point{Rank: p.Rank*len(a.spans) + number, Offset: p.Offset*s.pitch + i + s.shift}
}

// guess returns the number of the span that would hold index i if all were equally long.
func (a *axis) guess(i int) int {
	number, _ := bits.Mul64(uint64(i)+1, a.reciprocal)
	return int(number)
}
