package linalg

import (
	"cmp"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
)

// Factors is a factorised matrix, made by [Cholesky] or [LU]. It is spread over the ranks in a
// layout of its own, and holds that memory until it is destroyed.
type Factors[T Float] struct {
	panels[T]
	pivots []int // row i was swapped with row pivots[i], in ascending order of i; nil for Cholesky
	gemm   multiplier[T]
}

// Cholesky factorises a symmetric or Hermitian positive definite matrix as a = L*Lᴴ (the first step
// of GA_Llt_solve and GA_Spd_invert). It is collective. Only the lower triangle of a counts, without
// the imaginary parts of the diagonal, and a is not changed.
//
// The error is [ErrSingular] if a pivot is negative, zero or lost in rounding, and comm.ErrArgument
// for a NaN, an infinity or an overflow.
func Cholesky[T Float](a *ga.Array[T], options ...Option[T]) (*Factors[T], error) {
	call := begin("linalg.Cholesky")
	return factorise(&call, a, admitSquare(&call, "a", a), true, options)
}

// LU factorises a square matrix as P*a = L*U, with partial pivoting (the first step of
// GA_Lu_solve). It is collective, and does not change a.
//
// The error is [ErrSingular] if a pivot is zero or lost in rounding, and comm.ErrArgument for a NaN,
// an infinity or an overflow.
func LU[T Float](a *ga.Array[T], options ...Option[T]) (*Factors[T], error) {
	call := begin("linalg.LU")
	return factorise(&call, a, admitSquare(&call, "a", a), false, options)
}

func factorise[T Float](call *collective, a *ga.Array[T], n int, cholesky bool, options []Option[T]) (f *Factors[T], err error) {
	if err := call.agree(nil); err != nil {
		return nil, err
	}
	f = &Factors[T]{gemm: chosenGemm(options)}
	if f.panels, err = newPanels[T](call.rt, n, cholesky); err != nil {
		return nil, fault.In(call.Name, err)
	}
	if err := eliminate(call, f, a); err != nil {
		return nil, cmp.Or(err, f.Destroy())
	}
	return f, nil
}

func (f *Factors[T]) isCholesky() bool { return f.lowerOnly }

// Destroy frees the factors. It is collective. Later calls return comm.ErrFreed.
func (f *Factors[T]) Destroy() error {
	if f == nil || f.store.array == nil {
		return fault.In("linalg.Factors.Destroy", errNoFactors())
	}
	return f.store.array.Destroy()
}

func errNoFactors() error { return fault.Freed.Errorf("the factors were never made") }

// begin starts a collective call on the factors, and returns their order.
func (f *Factors[T]) begin(name string) (call collective, n int) {
	call = begin("linalg.Factors." + name)
	if f == nil || f.store.array == nil {
		call.fail(errNoFactors())
		return call, 0
	}
	admit(&call, "the factors", f.store.array)
	return call, f.n
}

// Permutation returns P as a list: row i of L*U is row Permutation()[i] of the matrix. For Cholesky
// that is i. It is not collective.
func (f *Factors[T]) Permutation() []int {
	rows := make([]int, f.n)
	for i := range rows {
		rows[i] = i
	}
	for i, pivot := range f.pivots {
		rows[i], rows[pivot] = rows[pivot], rows[i]
	}
	return rows
}

// Lower writes L to dst, with zeros above the diagonal. For LU the diagonal is all ones. It is
// collective.
func (f *Factors[T]) Lower(dst *ga.Array[T]) error { return f.extract("Lower", dst, true) }

// Upper writes U, or Lᴴ for Cholesky, to dst, with zeros below the diagonal. It is collective.
func (f *Factors[T]) Upper(dst *ga.Array[T]) error { return f.extract("Upper", dst, false) }

func (f *Factors[T]) extract(name string, dst *ga.Array[T], lower bool) error {
	call, n := f.begin(name)
	admitOrder(&call, "dst", dst, n)
	return call.run(func() error {
		space, team, all := newWorkspace(), teamOf(dst), span{0, n}
		defer space.release()
		for k := team.Seat; k < f.count(); k += team.Size {
			strip := scratch[T](&space.result, n, f.cols(k).len())
			err := f.getTriangle(strip, k, lower || f.isCholesky())
			if err != nil {
				return err
			}
			box := boxOf(all, f.cols(k))
			if !lower && f.isCholesky() {
				adjoint := scratch[T](&space.stages[0].a, strip.cols, n)
				adjoint.setTranspose(strip)
				conjugate(adjoint.data)
				strip, box = adjoint, boxOf(f.cols(k), all)
			}
			if err := dst.Put(box, strip.data); err != nil {
				return err
			}
		}
		return nil
	})
}

// getTriangle fills a packed strip with panel k's columns of L or U.
func (f *Factors[T]) getTriangle(strip matrix[T], k int, lower bool) error {
	if err := f.store.array.Get(boxOf(f.place(k, f.rows(k))), strip.band(f.rows(k)).data); err != nil {
		return err
	}
	for i := range strip.rows {
		row, diagonal := strip.row(i), i-f.cols(k).lo
		if !lower {
			clear(row[:min(max(diagonal, 0), len(row))])
			continue
		}
		clear(row[min(max(diagonal+1, 0), len(row)):])
		if !f.isCholesky() && 0 <= diagonal && diagonal < len(row) {
			row[diagonal] = 1
		}
	}
	return nil
}
