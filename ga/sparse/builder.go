package sparse

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Builder collects one rank's entries of a matrix. It belongs to one goroutine.
type Builder[T ga.Number] struct {
	rt         *armci.Runtime
	rows, cols int
	entries    []Entry[T]
	err        error
}

// NewBuilder starts a matrix on the runtime's group (NGA_Sprs_array_create). It is not collective.
func NewBuilder[T ga.Number](rt *armci.Runtime, rows, cols int) *Builder[T] {
	b := &Builder[T]{rt: rt, rows: rows, cols: cols}
	if min(rows, cols) < 0 || max(rows, cols) >= plan.Limit {
		b.err = fault.Argument.Errorf("a matrix of %d x %d: each length is from 0 to below 2^60", rows, cols)
	}
	return b
}

// Add adds a value to the entry at a row and column, whoever will own it
// (NGA_Sprs_array_add_element). A place outside the matrix makes [Builder.Assemble] fail.
func (b *Builder[T]) Add(row, col int, value T) {
	if b.err == nil && (uint(row) >= uint(b.rows) || uint(col) >= uint(b.cols)) {
		b.err = fault.Range.Errorf("entry [%d %d] in shape [%d %d]", row, col, b.rows, b.cols)
	}
	b.entries = append(b.entries, Entry[T]{row, col, value})
}

// Assemble makes the matrix of all ranks' entries (NGA_Sprs_array_assemble). Values for one place
// are summed, by rank and then in the order of their adding. It is collective. If it succeeds, the
// builder is empty again.
func (b *Builder[T]) Assemble() (*Matrix[T], error) {
	const name = "sparse.Assemble"
	if b.rt == nil {
		return nil, fault.In(name, fault.Argument.Errorf("the runtime is nil"))
	}
	detail := fmt.Sprintf("%v %dx%d", kernel.KindOf[T](), b.rows, b.cols)
	if err := b.rt.Agree(comm.Call{Name: name, Detail: detail, Err: b.err}); err != nil {
		return nil, err
	}
	m, err := build(b.rt, b.rows, b.cols, func(m *Matrix[T]) (compressed[T], error) {
		mine, err := deliver(m, b.entries)
		if err != nil {
			return compressed[T]{}, err
		}
		return compress(mine, m.lo, m.hi), nil
	})
	if err == nil {
		b.entries = nil
	}
	return m, fault.In(name, err)
}

// deliver sends entries to the owners of their rows, and returns the caller's, by sender.
func deliver[T ga.Number](m *Matrix[T], entries []Entry[T]) ([]Entry[T], error) {
	ranks, me := m.rt.Size(), m.rt.Rank()
	last := 0 // neighbouring entries mostly have one owner
	owner := func(e *Entry[T]) int {
		if e.Row < m.bounds[last] || e.Row >= m.bounds[last+1] {
			last = sort.SearchInts(m.bounds, e.Row+1) - 1
		}
		return last
	}
	counts := make([]int, ranks)
	for i := range entries {
		counts[owner(&entries[i])]++
	}
	next := startsOf(counts)
	places, values := make([]int64, 2*len(entries)), make([]T, len(entries))
	for i := range entries {
		e := &entries[i]
		at := &next[owner(e)]
		places[2**at], places[2**at+1], values[*at] = int64(e.Row), int64(e.Col), e.Value
		*at++
	}
	totals := slices.Clone(counts)
	if err := comm.Allreduce(m.rt.Comm(), comm.Sum, totals); err != nil {
		return nil, err
	}

	// The post is ordered by owner and then by sender, so a scan of the counts gives each parcel's place.
	scope, starts := ga.NewScope(m.rt), startsOf(totals)
	table := ga.Temp[int64](scope, []int{ranks, ranks}, ga.Grid(ranks, 1))
	postedPlaces := ga.Temp[int64](scope, []int{starts[ranks], 2}, ga.Irregular(starts[:ranks], []int{0}))
	postedValues := ga.Temp[T](scope, []int{starts[ranks]}, ga.Irregular(starts[:ranks]))
	column, offsets := ga.Box{Lo: []int{0, me}, Hi: []int{ranks, me + 1}}, make([]int64, ranks)
	for rank, n := range counts {
		offsets[rank] = int64(n)
	}
	err := cmp.Or(scope.Err(), table.Put(column, offsets), ga.ScanAddExclusive(table, table, nil), table.Get(column, offsets))
	var h armci.Handle
	for rank, sent := 0, 0; rank < ranks && err == nil; rank++ {
		lo, hi := int(offsets[rank]), int(offsets[rank])+counts[rank]
		err = cmp.Or(
			postedPlaces.NbPut(&h, ga.Box{Lo: []int{lo, 0}, Hi: []int{hi, 2}}, places[2*sent:]),
			postedValues.NbPut(&h, span(lo, hi), values[sent:]))
		sent += counts[rank]
	}
	var mine []Entry[T]
	if scope.Keep(m.rt.Agree(comm.Call{Name: "delivering the entries", Err: cmp.Or(err, h.Wait())})) {
		scope.Keep(borrowBoth(postedPlaces, postedValues, func(places []int64, values []T) error {
			mine = make([]Entry[T], len(values))
			for i, value := range values {
				mine[i] = Entry[T]{int(places[2*i]), int(places[2*i+1]), value}
			}
			return nil
		}))
	}
	return mine, scope.Close()
}

// startsOf returns the sum of the counts before each, and then that of all.
func startsOf(counts []int) []int {
	starts := make([]int, len(counts)+1)
	for i, n := range counts {
		starts[i+1] = starts[i] + n
	}
	return starts
}
