package linalg

import "math"

// choleskyPanel factorises a transposed panel by halves, and returns how many of its rows have good
// pivots. What lies below the diagonal of t is written but has no effect.
func (e *elimination[T]) choleskyPanel(t matrix[T], diagonal []float64) (done int) {
	if t.rows == 1 {
		row := t.row(0)
		pivot := real(widen(row[0]))
		if good := pivot > max(noise[T]()*diagonal[0], 0); !good {
			return 0
		}
		row[0] = narrow[T](complex(math.Sqrt(pivot), 0))
		divide(row[1:], row[0])
		return 1
	}
	half := t.rows / 2
	first, second, rest := span{0, half}, span{half, t.rows}, span{half, t.cols}
	if done = e.choleskyPanel(t.band(first), diagonal); done < half {
		return done
	}
	e.gemm.apply(ConjTrans, NoTrans, -1, t.sub(first, second), t.sub(first, rest), 1, t.sub(second, rest))
	return half + e.choleskyPanel(t.sub(second, rest), diagonal[half:])
}

// updateCholesky applies panel k to the caller's panel j.
func (e *elimination[T]) updateCholesky(j, k int, panel matrix[T]) {
	top := e.cols(k).lo
	e.gemm.apply(NoTrans, ConjTrans, -1, panel.band(e.below(j).from(top)), panel.band(e.cols(j).from(top)), 1, e.own(j, e.below(j)))
}
