package sparse

import (
	"cmp"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/strided"
)

// panelBytes bounds the part of a dense matrix that a rank holds at once, though that is never less
// than one vector.
const panelBytes = 4 << 20

// Multiply sets dst to m times x, where both are vectors or both are dense matrices, and do not
// overlap (NGA_Sprs_array_matvec_multiply, NGA_Sprs_array_sprsdns_multiply). Each rank fetches only
// the rows of x that its entries need. The result is the same on any number of ranks.
func Multiply[T ga.Number](dst *ga.Array[T], m *Matrix[T], x *ga.Array[T]) error {
	to, from := []int{m.rows, 0}[:1], []int{m.cols, 0}[:1]
	if x != nil {
		if shape := x.Shape(); len(shape) == 2 {
			to, from = append(to, shape[1]), append(from, shape[1])
		}
	}
	detail, err := m.product(dst, to, x, from)
	return m.collective("sparse.Multiply", detail, err, func() error {
		return writing(dst, func(dst *ga.Array[T]) error {
			return borrow(m.values, func(values []T) error {
				if len(from) == 1 {
					return m.timesVector(dst, values, x)
				}
				return m.timesMatrix(dst, values, x, from[1])
			})
		})
	})
}

// product checks the dense result and factor of a product.
func (m *Matrix[T]) product(dst *ga.Array[T], dstShape []int, x *ga.Array[T], xShape []int) (string, error) {
	factor, xErr := m.dense(x, xShape...)
	result, dstErr := m.dense(dst, dstShape...)
	if xErr == nil && dstErr == nil && dst.Overlaps(x) {
		return "", fault.Argument.Errorf("the result, %v, overlaps the factor, %v", dst, x)
	}
	return result + factor, cmp.Or(xErr, dstErr)
}

// gather returns the elements of a vector that the caller's entries need, by slot.
func (m *Matrix[T]) gather(x *ga.Array[T]) ([]T, error) {
	in := sized(&m.in, m.width)
	for slot, r := range m.longRuns() {
		_ = x.NbGet(m.handle, span(r.lo, r.hi), in[slot:]) // the handle keeps errors
	}
	return in, cmp.Or(x.Gather(m.singles, in[m.firstSingle():]), m.handle.Wait())
}

func (m *Matrix[T]) timesVector(dst *ga.Array[T], values []T, x *ga.Array[T]) error {
	in, err := m.gather(x)
	if err != nil {
		return err
	}
	out := sized(&m.out, m.hi-m.lo)
	sumRows(out, m.ownStarts[1:], m.slots, values, in)
	return dst.Put(span(m.lo, m.hi), out)
}

func sumRows[T ga.Number](out []T, ends []int, slots []int32, values, in []T) {
	k := 0
	for i, end := range ends[:len(out)] {
		var sum T
		for slots, values := slots[:end], values[:end]; k < len(slots); k++ {
			sum += values[k] * in[slots[k]]
		}
		out[i] = sum
	}
}

// From manyVectors on, a call to a vector loop for each entry pays. That may round differently, so the
// choice does not go by the width of a panel, which depends on the number of ranks.
const manyVectors = 32

// sumRowsOfPanel is sumRows for w vectors, which are the columns of in and out.
func sumRowsOfPanel[T ga.Number](out []T, starts []int, slots []int32, values, in []T, w int, byKernel bool) {
	for i := range len(starts) - 1 {
		row, slots, values, j := out[i*w:][:w], slots[starts[i]:starts[i+1]], values[starts[i]:starts[i+1]], 0
		for ; !byKernel && j+4 <= w; j += 4 {
			var s0, s1, s2, s3 T
			for k, value := range values {
				x := in[int(slots[k])*w+j:][:4]
				s0, s1, s2, s3 = s0+value*x[0], s1+value*x[1], s2+value*x[2], s3+value*x[3]
			}
			row[j], row[j+1], row[j+2], row[j+3] = s0, s1, s2, s3
		}
		for ; !byKernel && j < w; j++ {
			var sum T
			for k, value := range values {
				sum += value * in[int(slots[k])*w+j]
			}
			row[j] = sum
		}
		if byKernel {
			clear(row)
			for k, value := range values {
				kernel.AddScaled(row, value, in[int(slots[k])*w:][:w])
			}
		}
	}
}

// panel returns how many of n vectors a product takes at once.
func (m *Matrix[T]) panel(n int) int {
	return min(n, max(panelBytes/kernel.SizeOf[T]()/max(m.width+m.hi-m.lo, 1), 1))
}

func (m *Matrix[T]) timesMatrix(dst *ga.Array[T], values []T, x *ga.Array[T], n int) error {
	runs := m.allRuns()
	for lo, step := 0, m.panel(n); lo < n; lo += step {
		w := min(step, n-lo)
		in, out := sized(&m.in, m.width*w), sized(&m.out, (m.hi-m.lo)*w)
		rest := in
		for _, r := range runs {
			_ = x.NbGet(m.handle, ga.Box{Lo: []int{r.lo, lo}, Hi: []int{r.hi, lo + w}}, rest) // the handle keeps errors
			rest = rest[(r.hi-r.lo)*w:]
		}
		if err := m.handle.Wait(); err != nil {
			return err
		}
		sumRowsOfPanel(out, m.ownStarts, m.slots, values, in, w, n >= manyVectors)
		if err := dst.Put(ga.Box{Lo: []int{m.lo, lo}, Hi: []int{m.hi, lo + w}}, out); err != nil {
			return err
		}
	}
	return nil
}

// MultiplyLeft sets dst to x times m, where both are dense matrices, or both are vectors, which
// gives the product with m's transpose (NGA_Sprs_array_dnssprs_multiply). They do not overlap. The
// ranks' parts are summed as they come, so rounding may differ from run to run.
func MultiplyLeft[T ga.Number](dst, x *ga.Array[T], m *Matrix[T]) error {
	to, from, n := []int{m.cols}, []int{m.rows}, 1
	if x != nil {
		if shape := x.Shape(); len(shape) == 2 {
			to, from, n = []int{shape[0], m.cols}, []int{shape[0], m.rows}, shape[0]
		}
	}
	detail, err := m.product(dst, to, x, from)
	return m.collective("sparse.MultiplyLeft", detail, err, func() error {
		return writing(dst, func(dst *ga.Array[T]) error {
			if err := dst.Zero(); err != nil {
				return err
			}
			return borrow(m.values, func(values []T) (err error) {
				for lo, step := 0, m.panel(n); lo < n && err == nil; lo += step {
					err = m.addLeftPanel(dst, x, values, run{lo, min(lo+step, n)}, len(from))
				}
				return err
			})
		})
	})
}

// addLeftPanel adds the product of some rows of x and the caller's rows of m to dst. A vector, of
// one dimension, is taken as one row.
func (m *Matrix[T]) addLeftPanel(dst, x *ga.Array[T], values []T, rows run, dims int) error {
	h, mine := rows.hi-rows.lo, m.hi-m.lo
	pair := func(row, col int) []int { return []int{row, col}[2-dims:] }
	in, out := sized(&m.in, h*mine), sized(&m.out, h*m.width)
	if err := x.Get(ga.Box{Lo: pair(rows.lo, m.lo), Hi: pair(rows.hi, m.hi)}, in); err != nil {
		return err
	}
	clear(out)
	var places []int
	var singles []T
	for row := range h {
		sums := out[row*m.width:][:m.width]
		spreadRows(sums, m.ownStarts[1:], m.slots, values, in[row*mine:][:mine])
		for _, column := range m.singles {
			places = append(places, pair(rows.lo+row, column)...)
		}
		singles = append(singles, sums[m.firstSingle():]...)
	}
	for slot, r := range m.longRuns() {
		block := strided.Block[T]{Data: out[slot:], Shape: pair(h, r.hi-r.lo), Strides: pair(m.width, 1)}
		_ = dst.NbAccBlock(m.handle, ga.Box{Lo: pair(rows.lo, r.lo), Hi: pair(rows.hi, r.hi)}, 1, block) // the handle keeps errors
	}
	return cmp.Or(dst.ScatterAcc(places, 1, singles), m.handle.Wait())
}

// spreadRows is sumRows for the transpose, and adds to out.
func spreadRows[T ga.Number](out []T, ends []int, slots []int32, values, in []T) {
	k := 0
	for i, end := range ends[:len(in)] {
		for factor, slots, values := in[i], slots[:end], values[:end]; k < len(slots); k++ {
			out[slots[k]] += factor * values[k]
		}
	}
}

// Product returns the sparse matrix a times b (NGA_Sprs_array_matmat_multiply).
func Product[T ga.Number](a, b *Matrix[T]) (*Matrix[T], error) {
	err := b.values.Err()
	if a.rt.Comm() != b.rt.Comm() {
		err = fault.Argument.Errorf("%v is on another group than %v", b, a)
	} else if a.cols != b.rows {
		err = fault.Argument.Errorf("a matrix of %d x %d times one of %d x %d", a.rows, a.cols, b.rows, b.cols)
	}
	return derive(a, "sparse.Product", ", "+b.String(), err, a.rows, b.cols, func(*Matrix[T]) (compressed[T], error) {
		result := noRows[T]()
		bySlot, err := b.fetch(a.allRuns())
		if err != nil {
			return result, err
		}
		var terms []Entry[T]
		err = a.own(func(c *compressed[T]) error {
			for i := range c.rows() {
				terms = terms[:0]
				for k := c.starts[i]; k < c.starts[i+1]; k++ {
					columns, values := bySlot.row(int(a.slots[k]))
					for j, value := range values {
						terms = append(terms, Entry[T]{Col: int(columns[j]), Value: c.values[k] * value})
					}
				}
				result.addRow(terms)
			}
			return nil
		})
		return result, err
	})
}
