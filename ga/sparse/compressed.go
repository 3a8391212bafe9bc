package sparse

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/ga"
)

// Entry is a value at a place in a matrix.
type Entry[T ga.Number] struct {
	Row, Col int
	Value    T
}

// compressed is some rows in one rank's memory. The entries of the i-th are those from starts[i] to
// starts[i+1], in the order of their columns.
type compressed[T ga.Number] struct {
	starts  []int
	columns []int64
	values  []T
}

func noRows[T ga.Number]() compressed[T] { return compressed[T]{starts: []int{0}} }

func (c *compressed[T]) rows() int { return len(c.starts) - 1 }

func (c *compressed[T]) row(i int) (columns []int64, values []T) {
	lo, hi := c.starts[i], c.starts[i+1]
	return c.columns[lo:hi:hi], c.values[lo:hi:hi]
}

// addRow sorts a row's entries, sums those of one column in their order, and appends the result.
func (c *compressed[T]) addRow(entries []Entry[T]) {
	sortByColumn(entries)
	for i, e := range entries {
		if i > 0 && e.Col == entries[i-1].Col {
			c.values[len(c.values)-1] += e.Value
		} else {
			c.columns, c.values = append(c.columns, int64(e.Col)), append(c.values, e.Value)
		}
	}
	c.starts = append(c.starts, len(c.values))
}

// sortByColumn is stable. Most rows are so short that a comparison through a function would take
// most of the time.
func sortByColumn[T ga.Number](entries []Entry[T]) {
	const short = 64
	if len(entries) > short {
		slices.SortStableFunc(entries, func(a, b Entry[T]) int { return cmp.Compare(a.Col, b.Col) })
		return
	}
	for i, e := range entries {
		for ; i > 0 && entries[i-1].Col > e.Col; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}

// appendEntries appends all entries, given the number of the first row.
func (c *compressed[T]) appendEntries(entries []Entry[T], first int) []Entry[T] {
	entries = slices.Grow(entries, len(c.values))
	for i := range c.rows() {
		columns, values := c.row(i)
		for k, value := range values {
			entries = append(entries, Entry[T]{first + i, int(columns[k]), value})
		}
	}
	return entries
}

// compress makes the rows from lo to hi of entries that come in any order.
func compress[T ga.Number](entries []Entry[T], lo, hi int) compressed[T] {
	counts := make([]int, hi-lo)
	for _, e := range entries {
		counts[e.Row-lo]++
	}
	next, byRow := startsOf(counts), make([]Entry[T], len(entries))
	for _, e := range entries {
		byRow[next[e.Row-lo]] = e
		next[e.Row-lo]++
	}
	c := compressed[T]{make([]int, 1, len(next)), make([]int64, 0, len(entries)), make([]T, 0, len(entries))}
	for _, n := range counts {
		c.addRow(byRow[:n])
		byRow = byRow[n:]
	}
	return c
}
