package kernel

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAlgebra(t *testing.T) {
	atEveryLevel(t, func(t *testing.T) {
		t.Run("int32", testAlgebra[int32])
		t.Run("int64", testAlgebra[int64])
		t.Run("float32", testAlgebra[float32])
		t.Run("float64", testAlgebra[float64])
		t.Run("complex64", testAlgebra[complex64])
		t.Run("complex128", testAlgebra[complex128])
	})
}

func testAlgebra[T Number](t *testing.T) {
	for n := range 150 {
		checkElementwise[T](t, n)
		checkDot[T](t, n)
	}
	checkElementwise[T](t, callBytes/SizeOf[T]()+37)
	checkDot[T](t, 2*callBytes/SizeOf[T]()+37)
	sides := []int{0, 1, 2, 3, 4, 7, 8, 9, 16, 17, 37}
	for _, rows := range sides {
		for _, cols := range sides {
			checkTranspose[T](t, rows, cols)
		}
	}
	checkTranspose[T](t, 1100, 19)
	checkTranspose[T](t, 19, 1100)
	checkTranspose[T](t, 270, 131)
}

// checkElementwise compares each call with a plain loop. All operands are cut from one buffer,
// with gaps as guards.
func checkElementwise[T Number](t *testing.T, n int) {
	start := random[T](newRandom(), 3*n+8)
	alpha, beta := start[0], start[1]
	check := func(call func(dst, x, y []T), element func(d, x, y T) T) {
		for _, at := range [][3]int{{1, n + 2, 2*n + 3}, {1, 1, n + 2}, {1, n + 2, 1}, {2, 1, n + 2}, {2, n + 2, 3}} {
			want, got := slices.Clone(start), slices.Clone(start)
			for i := range n {
				want[at[0]+i] = element(want[at[0]+i], want[at[1]+i], want[at[2]+i])
			}
			call(got[at[0]:][:n], got[at[1]:][:n], got[at[2]:][:n])
			sameBytes(t, Bytes(want), Bytes(got), n, at)
		}
	}
	check(func(d, x, y []T) { Add(d, alpha, x, beta, y) }, func(_, x, y T) T { return Scaled(alpha, x) + Scaled(beta, y) })
	check(func(d, _, _ []T) { Scale(d, alpha) }, func(d, _, _ T) T { return Scaled(alpha, d) })
	check(func(d, _, _ []T) { Fill(d, alpha) }, func(_, _, _ T) T { return alpha })
	check(func(d, _, _ []T) { Fill(d, 0) }, func(_, _, _ T) T { return 0 })
	if n < 150 { // long overlapping runs would overflow into NaNs
		check(func(d, x, _ []T) { AddScaled(d, alpha, x) }, func(d, x, _ T) T { return d + Scaled(alpha, x) })
	}
}

// checkDot uses values whose sums are exact in any order.
func checkDot[T Number](t *testing.T, n int) {
	rng := newRandom()
	x, y := random[T](rng, n), random[T](rng, n+1)
	conjugate := slices.Clone(x)
	if KindOf[T]() >= Float32 {
		var unit T // the imaginary unit, if there is one
		switch p := any(&unit).(type) {
		case *complex64:
			*p = 1i
		case *complex128:
			*p = 1i
		}
		small := func() T { return []T{-2, -1, 1, 2, 3}[rng.IntN(5)] }
		for i := range x {
			re, im := small(), small()*unit
			x[i], conjugate[i], y[i] = re+im, re-im, small()+small()*unit
		}
	}
	var want, wantConj T
	for i := range x {
		want += x[i] * y[i]
		wantConj += conjugate[i] * y[i]
	}
	require.Equal(t, want, Dot(x, y), n)
	require.Equal(t, wantConj, DotConj(x, y), n)
}

func checkTranspose[T Number](t *testing.T, rows, cols int) {
	rng := newRandom()
	dstStride, srcStride := rows+3, cols+5
	src, got := random[T](rng, rows*srcStride), random[T](rng, cols*dstStride+2)
	want := slices.Clone(got)
	for i := range rows {
		for j := range cols {
			want[1+j*dstStride+i] = src[i*srcStride+j]
		}
	}
	Transpose(got[1:], dstStride, src, srcStride, rows, cols)
	sameBytes(t, Bytes(want), Bytes(got), rows, cols)
}
