package linalg

// luPanel factorises some columns of a panel by halves. They are rows of its transpose t. It
// returns the first without a pivot, or else their end.
func (e *elimination[T]) luPanel(t matrix[T], cols span, pivots []int) (done int) {
	if j := cols.lo; cols.len() == 1 {
		column := t.row(j)
		pivot := j + largest(column[j:])
		if pivots[j] = pivot; column[pivot] == 0 {
			return j
		}
		for i := range t.rows {
			row := t.row(i)
			row[j], row[pivot] = row[pivot], row[j]
		}
		divide(column[j+1:], column[j])
		return j + 1
	}
	left, right := cols.part(0, 2), cols.part(1, 2)
	if done = e.luPanel(t, left, pivots); done < left.hi {
		return done
	}
	u, flipped := t.sub(right, left), scratch[T](&e.space.result, left.len(), right.len())
	flipped.setTranspose(u)
	e.gemm.solve(triangle{unit: true, trans: Trans}, t.sub(left, left), flipped)
	u.setTranspose(flipped)
	below := span{right.lo, t.cols}
	e.gemm.apply(NoTrans, NoTrans, -1, u, t.sub(left, below), 1, t.sub(right, below))
	return e.luPanel(t, right, pivots)
}

// updateLU applies panel k to the caller's panel j.
func (e *elimination[T]) updateLU(j, k int, panel matrix[T]) {
	target, block := e.own(j, e.rows(j)), e.cols(k)
	e.swapRows(target, block)
	u, below := target.band(block), span{block.hi, e.n}
	e.gemm.solve(triangle{lower: true, unit: true, trans: NoTrans}, panel.band(block.from(block.lo)), u)
	e.gemm.apply(NoTrans, NoTrans, -1, panel.band(below.from(block.lo)), u, 1, target.band(below))
}

// swapRows makes the swaps of some steps in a strip of all n rows.
func (f *Factors[T]) swapRows(strip matrix[T], steps span) {
	var spare swapSpace[T]
	for i := steps.lo; i < steps.hi; i++ {
		spare.swap(strip.row(i), strip.row(f.pivots[i]))
	}
}

// unswapRows undoes the swaps of all steps.
func (f *Factors[T]) unswapRows(strip matrix[T]) {
	var spare swapSpace[T]
	for i := f.n - 1; i >= 0; i-- {
		spare.swap(strip.row(i), strip.row(f.pivots[i]))
	}
}

type swapSpace[T Float] [256]T

func (spare *swapSpace[T]) swap(x, y []T) {
	for len(x) > 0 && &x[0] != &y[0] {
		n := copy(spare[:], x)
		copy(x[:n], y)
		copy(y, spare[:n])
		x, y = x[n:], y[n:]
	}
}

// swapLeft makes the later panels' swaps in each panel of L. They had to wait while other ranks
// were reading it.
func (e *elimination[T]) swapLeft() error {
	for k := e.me; k < e.count(); k += e.ranks {
		e.swapRows(e.own(k, e.rows(k)), span{e.cols(k).hi, e.n})
	}
	return nil
}

// checkPivots refuses a pivot that is mere rounding error beside the products that were subtracted
// to make it. Scaling rows or columns does not change that ratio. The products are summed only for
// pivots that a cheap bound does not clear.
func (e *elimination[T]) checkPivots() error {
	for k := e.me; k < e.count(); k += e.ranks {
		panel, cols := e.own(k, e.rows(k)), e.cols(k)
		for j := cols.lo; j < cols.hi; j++ {
			const slack = 2 // pivots and scales go by the parts of complex numbers, not their moduli
			pivot := modulus(panel.row(j)[j-cols.lo])
			if pivot > noise[T]()*slack*float64(j)*e.scales[j] {
				continue
			}
			row := scratch[T](&e.space.result, 1, e.n).data
			if err := e.getRow(j, k, row); err != nil {
				return err
			}
			var lost float64
			for i, l := range row[:j] {
				lost += noise[T]() * modulus(l) * modulus(panel.row(i)[j-cols.lo])
			}
			if pivot <= lost {
				return e.badPivot(j)
			}
		}
	}
	return nil
}
