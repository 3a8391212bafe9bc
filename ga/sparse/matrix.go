package sparse

import (
	"cmp"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/strided"
)

// Matrix is an assembled sparse matrix.
type Matrix[T ga.Number] struct {
	rt         *armci.Runtime
	rows, cols int
	bounds     []int // the first row of each rank, and then rows
	lo, hi     int   // the caller's rows

	// The whole matrix in compressed rows. Starts has one more element than there are rows.
	scope           *ga.Scope
	starts, columns *ga.Array[int64]
	values          *ga.Array[T]

	ownStarts []int // from the caller's first entry
	footprint

	// Buffers that the collective calls reuse.
	in, out []T
	handle  *armci.Handle
}

// build makes a matrix from the rows that own returns on each rank. It is collective.
func build[T ga.Number](rt *armci.Runtime, rows, cols int, own func(*Matrix[T]) (compressed[T], error)) (*Matrix[T], error) {
	ranks, me := rt.Size(), rt.Rank()
	m := &Matrix[T]{rt: rt, rows: rows, cols: cols, scope: ga.NewScope(rt), handle: new(armci.Handle)}
	for rank := range ranks + 1 {
		m.bounds = append(m.bounds, job.PartStart(rows, rank, ranks))
	}
	m.lo, m.hi = m.bounds[me], m.bounds[me+1]
	// This comes first, so that too many rows are an error before they exhaust the heap.
	if m.starts = ga.Temp[int64](m.scope, []int{rows + 1}, ga.Irregular(m.bounds[:ranks])); m.scope.Err() != nil {
		return nil, m.scope.Close()
	}
	mine, err := own(m)
	if err == nil {
		m.ownStarts = mine.starts
		m.footprint, err = footprintOf(mine.columns)
	}
	if !m.scope.Keep(rt.Agree(comm.Call{Name: "compressing the rows", Err: err})) || !m.scope.Keep(m.store(&mine)) {
		return nil, m.scope.Close()
	}
	return m, nil
}

func (m *Matrix[T]) store(mine *compressed[T]) error {
	counts, err := comm.Allgather(m.rt.Comm(), []int{len(mine.values)})
	if err != nil {
		return err
	}
	ranks, me, firsts := m.rt.Size(), m.rt.Rank(), startsOf(counts)
	m.columns = ga.Temp[int64](m.scope, firsts[ranks:], ga.Irregular(firsts[:ranks]))
	m.values = ga.Temp[T](m.scope, firsts[ranks:], ga.Irregular(firsts[:ranks]), ga.Name("sparse"))
	ends := make([]int64, mine.rows())
	for i := range ends {
		ends[i] = int64(firsts[me] + mine.starts[i+1])
	}
	entries := span(firsts[me], firsts[me+1])
	err = cmp.Or(m.scope.Err(), m.starts.Put(span(m.lo+1, m.hi+1), ends), m.columns.Put(entries, mine.columns), m.values.Put(entries, mine.values))
	return m.rt.Agree(comm.Call{Name: "storing the rows", Err: err})
}

func span(lo, hi int) ga.Box { return ga.Box{Lo: []int{lo}, Hi: []int{hi}} }

// Shape returns the numbers of rows and columns.
func (m *Matrix[T]) Shape() (rows, cols int) { return m.rows, m.cols }

// Len returns the number of entries that all ranks store.
func (m *Matrix[T]) Len() int { return m.values.Bounds().Len() }

// Rows returns the rows that a rank holds, from lo up to hi (NGA_Sprs_array_row_distribution). A
// rank that the group lacks has none.
func (m *Matrix[T]) Rows(rank int) (lo, hi int) {
	if rank < 0 || rank >= m.rt.Size() {
		return 0, 0
	}
	return m.bounds[rank], m.bounds[rank+1]
}

// String identifies the matrix as errors do, alike on all ranks.
func (m *Matrix[T]) String() string { return m.values.String() }

// Duplicate makes a copy, values included (NGA_Sprs_array_duplicate). It is collective.
func (m *Matrix[T]) Duplicate() (*Matrix[T], error) {
	return derive(m, "sparse.Duplicate", "", nil, m.rows, m.cols, func(*Matrix[T]) (copied compressed[T], err error) {
		err = m.own(func(c *compressed[T]) error {
			copied = compressed[T]{c.starts, slices.Clone(c.columns), slices.Clone(c.values)}
			return nil
		})
		return copied, err
	})
}

// Destroy frees the matrix (NGA_Sprs_array_destroy). It is collective. Later calls return
// [comm.ErrFreed].
func (m *Matrix[T]) Destroy() error {
	const name = "sparse.Destroy"
	if err := m.open(name, "", nil); err != nil {
		return err
	}
	m.ownStarts, m.footprint, m.in, m.out = nil, footprint{}, nil, nil
	return fault.In(name, m.scope.Close())
}

// Access lends each of the caller's rows to use, and copies nothing
// (NGA_Sprs_array_access_col_block). The columns ascend and must not be changed; the values may be.
// Neither may be kept. It is not collective, and does not synchronise.
func (m *Matrix[T]) Access(use func(row int, columns []int64, values []T) error) error {
	return m.own(func(c *compressed[T]) error {
		for i := range c.rows() {
			columns, values := c.row(i)
			if err := use(m.lo+i, columns, values); err != nil {
				return err
			}
		}
		return nil
	})
}

// own lends the caller's rows.
func (m *Matrix[T]) own(use func(*compressed[T]) error) error {
	return borrowBoth(m.columns, m.values, func(columns []int64, values []T) error {
		return use(&compressed[T]{m.ownStarts, columns, values})
	})
}

// borrow lends the caller's one packed block of an array, or nil if it has none.
func borrow[T ga.Number](a *ga.Array[T], use func([]T) error) error {
	lent := false
	err := a.Access(func(_ ga.Box, block strided.Block[T]) error {
		lent = true
		return use(block.Data)
	})
	if err != nil || lent {
		return err
	}
	return use(nil)
}

func borrowBoth[T ga.Number](a *ga.Array[int64], b *ga.Array[T], use func([]int64, []T) error) error {
	return borrow(a, func(x []int64) error { return borrow(b, func(y []T) error { return use(x, y) }) })
}

// open starts a collective call, which fails on all ranks if err is not nil on one.
func (m *Matrix[T]) open(name, detail string, err error) error {
	return m.rt.Agree(comm.Call{Name: name, Detail: m.String() + detail, Err: cmp.Or(m.values.Err(), err)})
}

// collective runs each rank's share of a call between two synchronisations.
func (m *Matrix[T]) collective(name, detail string, err error, work func() error) error {
	if err := m.open(name, detail, err); err != nil {
		return err
	}
	return m.rt.Agree(comm.Call{Name: name, Err: work()})
}

// derive is a collective call on m that makes another matrix.
func derive[T ga.Number](m *Matrix[T], name, detail string, err error, rows, cols int, own func(*Matrix[T]) (compressed[T], error)) (*Matrix[T], error) {
	if err := m.open(name, detail, err); err != nil {
		return nil, err
	}
	made, err := build(m.rt, rows, cols, own)
	return made, fault.In(name, err)
}

// dense checks a dense argument, and spells it for the ranks to compare.
func (m *Matrix[T]) dense(a *ga.Array[T], shape ...int) (detail string, err error) {
	switch {
	case a == nil:
		return "", fault.Argument.Errorf("an array is nil")
	case a.Err() != nil:
		return "", a.Err()
	case a.Runtime().Comm() != m.rt.Comm():
		return "", fault.Argument.Errorf("%v is on another group than %v", a, m)
	case !slices.Equal(a.Shape(), shape):
		return "", fault.Argument.Errorf("%v has shape %v, and a %d x %d matrix needs %s", a, a.Shape(), m.rows, m.cols, fault.Ints(shape))
	}
	return ", " + a.String(), nil
}

// writing lets the ranks write their parts of dst by one-sided calls. Those would reach only one
// copy of a mirrored array, so that is written through a temporary.
func writing[T ga.Number](dst *ga.Array[T], write func(*ga.Array[T]) error) error {
	if !dst.Mirrored() {
		return write(dst)
	}
	temporary, err := ga.New[T](dst.Runtime(), dst.Shape())
	if err != nil {
		return err
	}
	if err = dst.Runtime().Agree(comm.Call{Name: "writing a mirrored array", Err: write(temporary)}); err == nil {
		err = ga.Copy(dst, temporary)
	}
	return cmp.Or(err, temporary.Destroy())
}

// sized returns n elements of a buffer, which it grows if need be.
func sized[T any](buffer *[]T, n int) []T {
	*buffer = slices.Grow((*buffer)[:0], n)
	return (*buffer)[:n]
}
