package sparse

import (
	"fmt"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
)

// Scale multiplies every entry by alpha (NGA_Sprs_array_scale).
func Scale[T ga.Number](m *Matrix[T], alpha T) error {
	return fault.In("sparse.Scale", ga.Scale(m.values, alpha))
}

// ScaleRows multiplies row i by factors[i] (NGA_Sprs_array_diag_left_multiply).
func ScaleRows[T ga.Number](m *Matrix[T], factors *ga.Array[T]) error {
	detail, err := m.dense(factors, m.rows)
	return m.collective("sparse.ScaleRows", detail, err, func() error {
		in := sized(&m.in, m.hi-m.lo)
		if err := factors.Get(span(m.lo, m.hi), in); err != nil {
			return err
		}
		return borrow(m.values, func(values []T) error {
			for i, factor := range in {
				row := values[m.ownStarts[i]:m.ownStarts[i+1]]
				for k, value := range row {
					row[k] = kernel.Scaled(factor, value)
				}
			}
			return nil
		})
	})
}

// ScaleColumns multiplies column j by factors[j] (NGA_Sprs_array_diag_right_multiply).
func ScaleColumns[T ga.Number](m *Matrix[T], factors *ga.Array[T]) error {
	detail, err := m.dense(factors, m.cols)
	return m.collective("sparse.ScaleColumns", detail, err, func() error {
		in, err := m.gather(factors)
		if err != nil {
			return err
		}
		return borrow(m.values, func(values []T) error {
			for k, slot := range m.slots {
				values[k] = kernel.Scaled(in[slot], values[k])
			}
			return nil
		})
	})
}

// ownDiagonal returns the caller's rows that meet the diagonal.
func (m *Matrix[T]) ownDiagonal() run { return run{min(m.lo, m.cols), min(m.hi, m.cols)} }

// eachDiagonal calls use with the caller's stored entries on the diagonal.
func (m *Matrix[T]) eachDiagonal(use func(row int, value *T)) error {
	return m.own(func(c *compressed[T]) error {
		for i, end := range c.starts[1:] {
			k, row := c.starts[i], int64(m.lo+i)
			for k < end && c.columns[k] < row {
				k++
			}
			if k < end && c.columns[k] == row {
				use(m.lo+i, &c.values[k])
			}
		}
		return nil
	})
}

// GetDiagonal sets the vector dst to the diagonal, with zeros where nothing is stored
// (NGA_Sprs_array_get_diag).
func GetDiagonal[T ga.Number](dst *ga.Array[T], m *Matrix[T]) error {
	detail, err := m.dense(dst, min(m.rows, m.cols))
	return m.collective("sparse.GetDiagonal", detail, err, func() error {
		return writing(dst, func(dst *ga.Array[T]) error {
			r := m.ownDiagonal()
			out := sized(&m.out, r.hi-r.lo)
			clear(out)
			if err := m.eachDiagonal(func(row int, value *T) { out[row-r.lo] = *value }); err != nil {
				return err
			}
			return dst.Put(span(r.lo, r.hi), out)
		})
	})
}

// ShiftDiagonal adds a value to the whole diagonal (NGA_Sprs_array_shift_diag). If some of that is
// not stored yet, the matrix is rebuilt, and no other goroutine may use it meanwhile.
func ShiftDiagonal[T ga.Number](m *Matrix[T], shift T) error {
	return m.collective("sparse.ShiftDiagonal", fmt.Sprint(", ", shift), nil, func() error {
		r := m.ownDiagonal()
		missing := r.hi - r.lo
		if err := m.eachDiagonal(func(int, *T) { missing-- }); err != nil {
			return err
		}
		missing, err := comm.Reduce(m.rt.Comm(), comm.Sum, missing)
		if err == nil && missing > 0 {
			err = m.storeDiagonal()
		}
		if err != nil {
			return err
		}
		return m.eachDiagonal(func(_ int, value *T) { *value += shift })
	})
}

// storeDiagonal replaces m with an equal matrix that stores all of its diagonal.
func (m *Matrix[T]) storeDiagonal() error {
	full, err := build(m.rt, m.rows, m.cols, func(*Matrix[T]) (compressed[T], error) {
		entries, err := m.ownEntries()
		for r := m.ownDiagonal(); r.lo < r.hi; r.lo++ {
			entries = append(entries, Entry[T]{Row: r.lo, Col: r.lo})
		}
		return compress(entries, m.lo, m.hi), err
	})
	if err != nil {
		return err
	}
	old := m.scope
	*m = *full
	return old.Close()
}
