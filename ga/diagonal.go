package ga

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/win"
)

// GetDiagonal sets the vector dst to the diagonal of a matrix, which need not be square
// (GA_Get_diag). It is collective.
func GetDiagonal[T Number](dst, a *Array[T]) error {
	vector, matrix := frameOf(dst), frameOf(a)
	op := newOperation("ga.GetDiagonal", &vector)
	op.include(&vector, &matrix)
	lengths := op.requireMatrix(&matrix)
	op.requireVector(&vector, min(lengths[0], lengths[1]), &matrix)
	return op.run(func() error { return takeDiagonal(dst, a, replace) })
}

// SetDiagonal sets the diagonal of a matrix to a vector (GA_Set_diagonal). It is collective.
func SetDiagonal[T Number](a, diagonal *Array[T]) error {
	return changeDiagonal("ga.SetDiagonal", a, diagonal, replace)
}

// AddDiagonal adds a vector to the diagonal of a matrix (GA_Add_diagonal). It is collective.
func AddDiagonal[T Number](a, diagonal *Array[T]) error {
	return changeDiagonal("ga.AddDiagonal", a, diagonal, increase)
}

// FillDiagonal sets each element on the diagonal of a matrix to a value (GA_Zero_diagonal). It is
// collective.
func FillDiagonal[T Number](a *Array[T], value T) error {
	return updateDiagonal("ga.FillDiagonal", a, value, replace)
}

// ShiftDiagonal adds a value to each element on the diagonal of a matrix (GA_Shift_diagonal). It is
// collective.
func ShiftDiagonal[T Number](a *Array[T], value T) error {
	return updateDiagonal("ga.ShiftDiagonal", a, value, increase)
}

// change says whether a value replaces an element or is added to it.
type change bool

const (
	replace  change = false
	increase change = true
)

// alter changes the elements of a stretch by every step-th of some values.
func alter[T Number](own []T, s stretch, how change, values []T, step int) {
	for i := range s.n {
		if element := &own[s.at+i*s.stride]; how == increase {
			*element += values[i*step]
		} else {
			*element = values[i*step]
		}
	}
}

// stretch is the n elements of a diagonal from number first on, and where they lie in a storage. The
// diagonal of a vector is all of it.
type stretch struct{ first, n, at, stride int }

// diagonalOf returns the stretch within a tile of so many dimensions. Its n is not positive if there
// is none.
func diagonalOf(t *tile, dims int) stretch {
	s, end := stretch{first: slices.Max(t.lo[:dims]), at: t.own.offset}, math.MaxInt
	for axis, stride := range t.own.strides[:dims] {
		s.at, s.stride, end = s.at+(s.first-t.lo[axis])*stride, s.stride+stride, min(end, t.lo[axis]+t.shape[axis])
	}
	s.n = end - s.first
	return s
}

func updateDiagonal[T Number](name string, a *Array[T], value T, how change) error {
	matrix := frameOf(a)
	op := newOperation(name, &matrix)
	op.requireMatrix(&matrix)
	noteNumber(&op, value)
	return evaluate(&op, a, nil, boxed, func(own []T, p *piece[T]) error {
		alter(own, diagonalOf(&p.tile, 2), how, []T{value}, 0)
		return nil
	})
}

func changeDiagonal[T Number](name string, a, diagonal *Array[T], how change) error {
	matrix, vector := frameOf(a), frameOf(diagonal)
	op := newOperation(name, &matrix)
	op.include(&matrix, &vector)
	lengths := op.requireMatrix(&matrix)
	op.requireVector(&vector, min(lengths[0], lengths[1]), &matrix)
	return op.run(func() error { return takeDiagonal(a, diagonal, how) })
}

// takeDiagonal changes the caller's part of the diagonal of dst by that of src.
func takeDiagonal[T Number](dst, src *Array[T], how change) error {
	stretches, total := make([]stretch, 0, 4), 0
	for _, block := range dst.dist.mine {
		if t, ok := ownTile(dst, block); ok {
			if s := diagonalOf(&t, len(dst.shape)); s.n > 0 {
				stretches, total = append(stretches, s), total+s.n
			}
		}
	}
	stage := stages.Get().(*stage)
	values, request := slices.Grow(kernel.Cast[T](stage.bytes[:])[:0], total)[:total], &stage.pending
	var err error
	for i, rest := 0, values; i < len(stretches) && err == nil; i++ {
		err, rest = startDiagonal(src, request, stretches[i].first, rest[:stretches[i].n]), rest[stretches[i].n:]
	}
	if err = cmp.Or(err, request.Wait()); err != nil {
		return err // a failed get may still write to the stage, which so is not reused
	}
	defer stages.Put(stage)
	return dst.memory.Window().Borrow(func(own []T) error {
		for _, s := range stretches {
			alter(own, s, how, values, 1)
			values = values[s.n:]
		}
		return nil
	})
}

// startDiagonal begins to get the elements of a diagonal from number first on, a block at a time.
func startDiagonal[T Number](a *Array[T], r *win.Request, first int, values []T) error {
	for dims := len(a.shape); len(values) > 0; {
		var w walk
		for axis, origin := range a.origin {
			w.lo[axis], w.hi[axis] = origin+first, origin+first+len(values)
		}
		w.begin(a.dist)
		s := diagonalOf(&tile{shape: w.shape, own: place{w.offset, w.strides}}, dims)
		if err := a.memory.At(w.rank).Add(s.at).StartS(r, win.Get, 0, values, []int{s.n}, nil, []int{s.stride}); err != nil {
			return err
		}
		first, values = first+s.n, values[s.n:]
	}
	return nil
}
