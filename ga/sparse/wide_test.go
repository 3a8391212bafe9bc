package sparse_test

import (
	"slices"
	"testing"

	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/sparse"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
)

// Rows are short and long, columns near and far apart, and vectors few and many.
func TestProductsOfEveryWidth(t *testing.T) {
	const cols = 600
	columns := [][]int{{599, 0, 599}, {}, nil, {3}}
	for col := range 100 {
		columns[2] = append(columns[2], col*37%90)
	}
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		rt := r.Runtime()
		b, scope := sparse.NewBuilder[int64](rt, len(columns), cols), ga.NewScope(rt)
		for row := r.Rank(); row < len(columns); row += r.Size() {
			for k, col := range columns[row] {
				b.Add(row, col, int64(k+1))
			}
		}
		m, err := b.Assemble()
		r.NoError(err)
		for _, n := range []int{1, 4, 7, 33} {
			x, dst, want := ga.Temp[int64](scope, []int{cols, n}), ga.Temp[int64](scope, []int{len(columns), n}), make([]int64, len(columns)*n)
			r.NoError(ga.Enumerate(x, 0, 1))
			r.NoError(sparse.Multiply(dst, m, x))
			for i := range want {
				for k, col := range columns[i/n] {
					want[i] += int64((k + 1) * (col*n + i%n))
				}
			}
			r.True(slices.Equal(want, gatest.Contents(r, dst)), n)
		}
		r.NoError(scope.Close())
	})
}
