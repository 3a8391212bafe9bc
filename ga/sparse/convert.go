package sparse

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
)

// Entries returns the entries within a box, in row-major order (NGA_Sprs_array_get_block,
// NGA_Sprs_array_get_column). It is one-sided, and reads the box's rows whole.
func (m *Matrix[T]) Entries(box ga.Box) ([]Entry[T], error) {
	const name = "sparse.Entries"
	if len(box.Lo) != 2 || len(box.Hi) != 2 {
		return nil, fault.In(name, fault.Argument.Errorf("box %v in a matrix", box))
	}
	for axis, length := range [...]int{m.rows, m.cols} {
		if box.Lo[axis] < 0 || box.Lo[axis] > box.Hi[axis] || box.Hi[axis] > length {
			return nil, fault.In(name, fault.Range.Errorf("box %v in shape [%d %d]", box, m.rows, m.cols))
		}
	}
	rows, err := m.fetch([]run{{box.Lo[0], box.Hi[0]}})
	if err != nil {
		return nil, fault.In(name, err)
	}
	outside := func(e Entry[T]) bool { return e.Col < box.Lo[1] || e.Col >= box.Hi[1] }
	return slices.DeleteFunc(rows.appendEntries(nil, box.Lo[0]), outside), nil
}

// fetch reads runs of rows, one after another, in two round trips.
func (m *Matrix[T]) fetch(runs []run) (compressed[T], error) {
	var h armci.Handle // which keeps the errors of the gets
	starts := make([][]int64, len(runs))
	for i, r := range runs {
		starts[i] = make([]int64, r.hi-r.lo+1)
		_ = m.starts.NbGet(&h, span(r.lo, r.hi+1), starts[i])
	}
	c, total := noRows[T](), 0
	if err := h.Wait(); err != nil {
		return c, err
	}
	for _, starts := range starts {
		for i := range starts[1:] {
			total += int(starts[i+1] - starts[i])
			c.starts = append(c.starts, total)
		}
	}
	c.columns, c.values = make([]int64, total), make([]T, total)
	at := 0
	for _, starts := range starts {
		entries := span(int(starts[0]), int(starts[len(starts)-1]))
		_, _ = m.columns.NbGet(&h, entries, c.columns[at:]), m.values.NbGet(&h, entries, c.values[at:])
		at += entries.Len()
	}
	return c, h.Wait()
}

func (m *Matrix[T]) ownEntries() (entries []Entry[T], err error) {
	err = m.own(func(c *compressed[T]) error {
		entries = c.appendEntries(nil, m.lo)
		return nil
	})
	return entries, err
}

// Transpose returns the transpose, with no conjugate.
func Transpose[T ga.Number](m *Matrix[T]) (*Matrix[T], error) {
	return derive(m, "sparse.Transpose", "", nil, m.cols, m.rows, func(t *Matrix[T]) (compressed[T], error) {
		entries, ownErr := m.ownEntries()
		for i, e := range entries {
			entries[i].Row, entries[i].Col = e.Col, e.Row
		}
		mine, err := deliver(t, entries)
		return compress(mine, t.lo, t.hi), cmp.Or(ownErr, err)
	})
}

// FromDense returns the matrix of the elements of a that are not zero
// (NGA_Sprs_array_create_from_dense).
func FromDense[T ga.Number](a *ga.Array[T]) (*Matrix[T], error) {
	call := comm.Call{Name: "sparse.FromDense", Err: a.Err()}
	if a == nil || a.Runtime() == nil {
		return nil, fault.In(call.Name, call.Err)
	}
	rt, shape := a.Runtime(), a.Shape()
	if call.Detail = a.String(); call.Err == nil && len(shape) != 2 {
		call.Err = fault.Argument.Errorf("%v of shape %v is no matrix", a, shape)
	}
	if err := rt.Agree(call); err != nil {
		return nil, err
	}
	m, err := build(rt, shape[0], shape[1], func(m *Matrix[T]) (compressed[T], error) {
		c, step := noRows[T](), max(panelBytes/kernel.SizeOf[T]()/max(m.cols, 1), 1)
		panel := make([]T, min(step, m.hi-m.lo)*m.cols)
		for lo := m.lo; lo < m.hi; lo += step {
			hi := min(lo+step, m.hi)
			if err := a.Get(ga.Box{Lo: []int{lo, 0}, Hi: []int{hi, m.cols}}, panel); err != nil {
				return c, err
			}
			for i := range hi - lo {
				for j, value := range panel[i*m.cols:][:m.cols] {
					if value != 0 {
						c.columns, c.values = append(c.columns, int64(j)), append(c.values, value)
					}
				}
				c.starts = append(c.starts, len(c.values))
			}
		}
		return c, nil
	})
	return m, fault.In(call.Name, err)
}

// ToDense sets dst to m (NGA_Sprs_array_create_from_sparse).
func ToDense[T ga.Number](dst *ga.Array[T], m *Matrix[T]) error {
	detail, err := m.dense(dst, m.rows, m.cols)
	return m.collective("sparse.ToDense", detail, err, func() error {
		return writing(dst, func(dst *ga.Array[T]) error {
			if err := dst.Zero(); err != nil {
				return err
			}
			return m.own(func(c *compressed[T]) error {
				places := make([]int, 0, 2*len(c.values))
				for i := range c.rows() {
					for _, column := range c.columns[c.starts[i]:c.starts[i+1]] {
						places = append(places, m.lo+i, int(column))
					}
				}
				return dst.Scatter(places, c.values)
			})
		})
	})
}

// WriteMatrixMarket writes m to the writer of rank 0, in the coordinate form of the Matrix Market
// format, with all the digits that reading it back needs (NGA_Sprs_array_export). The other ranks
// may give nil.
func WriteMatrixMarket[T ga.Number](w io.Writer, m *Matrix[T]) error {
	return m.collective("sparse.WriteMatrixMarket", "", nil, func() error {
		switch {
		case m.rt.Rank() != 0:
			return nil
		case w == nil:
			return fault.Argument.Errorf("the writer is nil")
		}
		field, _ := spell(T(0))
		out := bufio.NewWriter(w) // which keeps the first failed write
		fmt.Fprintf(out, "%%%%MatrixMarket matrix coordinate %s general\n%d %d %d\n", field, m.rows, m.cols, m.Len())
		const rowsAtOnce = 1024
		for lo := 0; lo < m.rows; lo += rowsAtOnce {
			rows, err := m.fetch([]run{{lo, min(lo+rowsAtOnce, m.rows)}})
			if err != nil {
				return err
			}
			for _, e := range rows.appendEntries(nil, lo) {
				_, value := spell(e.Value)
				fmt.Fprintln(out, e.Row+1, e.Col+1, value)
			}
		}
		return out.Flush()
	})
}

// spell returns a value's field and its text in the Matrix Market format.
func spell[T ga.Number](value T) (field, text string) {
	switch v := any(value).(type) {
	case int32, int64:
		return "integer", fmt.Sprint(v)
	case complex64:
		return "complex", fmt.Sprint(real(v), imag(v))
	case complex128:
		return "complex", fmt.Sprint(real(v), imag(v))
	}
	return "real", fmt.Sprint(value)
}
