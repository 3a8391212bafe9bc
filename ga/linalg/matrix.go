package linalg

import (
	"iter"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/strided"
)

// span is the indices [lo, hi) of one axis.
type span struct{ lo, hi int }

func (s span) len() int              { return s.hi - s.lo }
func (s span) holds(other span) bool { return s.lo <= other.lo && other.hi <= s.hi }

// from returns the span as counted from an origin.
func (s span) from(origin int) span { return span{s.lo - origin, s.hi - origin} }

// part returns number i of n nearly equal parts.
func (s span) part(i, n int) span {
	return span{s.lo + job.PartStart(s.len(), i, n), s.lo + job.PartStart(s.len(), i+1, n)}
}

// pieces yields the fewest nearly equal parts that are at most so long.
func (s span) pieces(most int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for i, n := 0, ceilDiv(s.len(), most); i < n && yield(s.part(i, n)); {
			i++
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func boxOf(rows, cols span) ga.Box {
	return ga.Box{Lo: []int{rows.lo, cols.lo}, Hi: []int{rows.hi, cols.hi}}
}

// boxIn is boxOf for an array of so many axes, of which one makes it a column.
func boxIn(axes int, rows, cols span) ga.Box {
	box := boxOf(rows, cols)
	return ga.Box{Lo: box.Lo[:axes], Hi: box.Hi[:axes]}
}

func spansOf(box ga.Box) (rows, cols span) {
	if len(box.Lo) == 1 {
		return span{box.Lo[0], box.Hi[0]}, span{0, 1}
	}
	return span{box.Lo[0], box.Hi[0]}, span{box.Lo[1], box.Hi[1]}
}

// matrix is a row-major matrix in the caller's memory.
type matrix[T Float] struct {
	data               []T
	rows, cols, stride int
}

func matrixOf[T Float](b strided.Block[T]) matrix[T] {
	m := matrix[T]{b.Data, b.Shape[0], 1, 1}
	if len(b.Shape) > 1 {
		m.cols, m.stride = b.Shape[1], b.Shape[1]
	}
	if b.Strides != nil && m.rows > 1 {
		m.stride = b.Strides[0]
	}
	return m
}

func (m matrix[T]) block() strided.Block[T] { return strided.Matrix(m.data, m.rows, m.cols, m.stride) }
func (m matrix[T]) row(i int) []T           { return m.data[i*m.stride:][:m.cols] }

func (m matrix[T]) sub(rows, cols span) matrix[T] {
	if rows.len() == 0 || cols.len() == 0 {
		return matrix[T]{nil, rows.len(), cols.len(), m.stride}
	}
	return matrix[T]{m.data[rows.lo*m.stride+cols.lo:], rows.len(), cols.len(), m.stride}
}

func (m matrix[T]) band(rows span) matrix[T] { return m.sub(rows, span{0, m.cols}) }

func (m matrix[T]) peak() (most float64) {
	for i := range m.rows {
		most = max(most, peak(m.row(i)))
	}
	return most
}

func (m matrix[T]) setTranspose(src matrix[T]) {
	kernel.Transpose(m.data, m.stride, src.data, src.stride, src.rows, src.cols)
}

// extent returns the addresses from the matrix's first element to its last.
func (m matrix[T]) extent() (lo, hi uintptr) {
	lo = kernel.Address(kernel.Bytes(m.data))
	return lo, lo + uintptr(((m.rows-1)*m.stride+m.cols)*kernel.SizeOf[T]())
}

// overlaps reports whether two matrices share an element. Their rows may interleave without that.
func (m matrix[T]) overlaps(other matrix[T]) bool {
	if min(m.rows, m.cols, other.rows, other.cols) == 0 {
		return false
	}
	lo, hi := m.extent()
	otherLo, otherHi := other.extent()
	if hi <= otherLo || otherHi <= lo {
		return false
	}
	offset := int(otherLo-lo) / kernel.SizeOf[T]()
	for i, j := 0, 0; i < m.rows && j < other.rows; {
		switch mine, theirs := i*m.stride, offset+j*other.stride; {
		case mine+m.cols <= theirs:
			i++
		case theirs+other.cols <= mine:
			j++
		default:
			return true
		}
	}
	return false
}
