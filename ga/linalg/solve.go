package linalg

import (
	"cmp"

	"gonum.org/v1/gonum/blas"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/strided"
)

// Solve replaces b by the solution x of a*x = b, by way of [LU] (GA_Lu_solve, GA_Solve). It is
// collective. See [Factors.Solve] for b.
func Solve[T Float](a, b *ga.Array[T], options ...Option[T]) error {
	call := begin("linalg.Solve")
	n := admitSquare(&call, "a", a)
	admitRightSides(&call, b, n)
	f, err := factorise(&call, a, n, false, options)
	if err != nil {
		return err
	}
	return cmp.Or(f.solve(&call, NoTrans, b), f.Destroy())
}

// Invert replaces a by its inverse, by way of [LU]. It is collective.
func Invert[T Float](a *ga.Array[T], options ...Option[T]) error {
	call := begin("linalg.Invert")
	f, err := factorise(&call, a, admitSquare(&call, "a", a), false, options)
	if err != nil {
		return err
	}
	return cmp.Or(f.invert(&call, a), f.Destroy())
}

// Solve replaces b by the solution x of op(a)*x = b, where a is the matrix that was factorised
// (GA_Lu_solve, GA_Llt_solve). It is collective. The array b is a vector, or a matrix with one
// right-hand side in each column. If it holds a NaN or an infinity, the error is comm.ErrArgument.
//
// The ranks share out the columns, and each streams the factors past its own.
func (f *Factors[T]) Solve(trans blas.Transpose, b *ga.Array[T]) error {
	call, n := f.begin("Solve")
	call.note(string(rune(trans)))
	call.fail(checkTrans(trans))
	admitRightSides(&call, b, n)
	return f.solve(&call, trans, b)
}

// Inverse writes to dst the inverse of the matrix that was factorised (GA_Spd_invert). It is
// collective.
func (f *Factors[T]) Inverse(dst *ga.Array[T]) error {
	call, n := f.begin("Inverse")
	admitOrder(&call, "dst", dst, n)
	return f.invert(&call, dst)
}

func admitRightSides[T Float](call *collective, b *ga.Array[T], n int) {
	if !admitArray(call, "b", b) {
		return
	}
	if shape := b.Shape(); len(shape) > 2 || shape[0] != n {
		call.fail(fault.Argument.Errorf("b (%v) has shape %s, but must be a vector or matrix of %d rows", b, fault.Ints(shape), n))
	}
}

func (f *Factors[T]) solve(call *collective, trans blas.Transpose, b *ga.Array[T]) error {
	if err := call.run(func() error { return checkFinite("b", b) }); err != nil {
		return err
	}
	return call.agree(f.solveColumns(trans, b, func(box ga.Box, x matrix[T]) error { return b.Get(box, x.data) }))
}

func checkFinite[T Float](name string, a *ga.Array[T]) error {
	return a.Access(func(_ ga.Box, data strided.Block[T]) error {
		for row := range data.Rows() {
			if !finite(row) {
				return errNotFinite(name, a)
			}
		}
		return nil
	})
}

func (f *Factors[T]) invert(call *collective, dst *ga.Array[T]) error {
	return call.run(func() error {
		return f.solveColumns(NoTrans, dst, func(box ga.Box, x matrix[T]) error {
			clear(x.data)
			for j := range x.cols {
				x.row(box.Lo[1] + j)[j] = 1
			}
			return nil
		})
	})
}

// solveColumns solves for the caller's share of the columns of dst, a strip at a time. Load gives
// the right-hand sides of a box.
func (f *Factors[T]) solveColumns(trans blas.Transpose, dst *ga.Array[T], load func(ga.Box, matrix[T]) error) error {
	const widest = 512
	shape, team, columns := dst.Shape(), teamOf(dst), 1
	if len(shape) == 2 {
		columns = shape[1]
	}
	if f.n == 0 {
		return nil
	}
	space := newWorkspace()
	defer space.release()
	return f.store.borrow(func() error {
		for cols := range (span{0, columns}).part(team.Seat, team.Size).pieces(widest) {
			x, box := scratch[T](&space.result, f.n, cols.len()), boxIn(len(shape), span{0, f.n}, cols)
			err := load(box, x)
			if err == nil {
				err = f.solveStrip(space, trans, x)
			}
			if err == nil {
				err = dst.Put(box, x.data)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// solveStrip solves in place for packed right-hand sides.
func (f *Factors[T]) solveStrip(space *workspace, trans blas.Transpose, x matrix[T]) error {
	both := func(first, second triangle) error {
		if err := f.substitute(space, first, x); err != nil {
			return err
		}
		return f.substitute(space, second, x)
	}
	lower, upper := triangle{lower: true, unit: true, trans: trans}, triangle{trans: trans}
	switch {
	case f.isCholesky():
		if trans == Trans { // the transpose of a Hermitian matrix is its conjugate
			conjugate(x.data)
			defer conjugate(x.data)
		}
		return both(triangle{lower: true, trans: NoTrans}, triangle{lower: true, trans: ConjTrans})
	case trans == NoTrans:
		f.swapRows(x, span{0, f.n})
		return both(lower, upper)
	default:
		defer f.unswapRows(x)
		return both(upper, lower)
	}
}

// substitute sets x = inv(op(t))*x for one of the factors, getting each panel while it applies the
// one before.
func (f *Factors[T]) substitute(space *workspace, t triangle, x matrix[T]) error {
	// at returns the panel of a step, its rows within the triangle, and those off its diagonal block.
	at := func(step int) (k int, rows, off span) {
		if k = step; !t.forward() {
			k = f.count() - 1 - step
		}
		if t.lower {
			return k, f.below(k), span{f.cols(k).hi, f.n}
		}
		return k, span{0, f.cols(k).hi}, span{0, f.cols(k).lo}
	}
	var panels [2]matrix[T]
	start := func(step, stage int) (err error) {
		k, rows, _ := at(step)
		panels[stage], err = f.fetch(&space.stages[stage], k, rows)
		return err
	}
	return space.pipeline(func(step int) bool { return step < f.count() }, start, func(step, stage int) {
		k, rows, off := at(step)
		diagonal, rest := panels[stage].band(f.cols(k).from(rows.lo)), panels[stage].band(off.from(rows.lo))
		if t.trans != NoTrans {
			f.gemm.apply(t.trans, NoTrans, -1, rest, x.band(off), 1, x.band(f.cols(k)))
		}
		f.gemm.solve(t, diagonal, x.band(f.cols(k)))
		if t.trans == NoTrans {
			f.gemm.apply(NoTrans, NoTrans, -1, rest, x.band(f.cols(k)), 1, x.band(off))
		}
	})
}
