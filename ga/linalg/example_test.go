package linalg_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/strided"
)

// onTwoRanks runs an example with a scope for its arrays.
func onTwoRanks(example func(s *ga.Scope)) {
	err := comm.Run(2, func(c *comm.Comm) error {
		rt, err := armci.New(c)
		if err != nil {
			return err
		}
		s := ga.NewScope(rt)
		example(s)
		return s.Close()
	})
	if err != nil {
		log.Fatal(err)
	}
}

func matrix(s *ga.Scope, rows ...[]float64) *ga.Array[float64] {
	a := ga.Temp[float64](s, []int{len(rows), len(rows[0])})
	s.Keep(ga.Generate(a, func(index []int) float64 { return rows[index[0]][index[1]] }))
	return a
}

func show(s *ga.Scope, a *ga.Array[float64]) {
	if values := make([]float64, a.Bounds().Len()); a.Runtime().Rank() == 0 && s.Keep(a.Get(a.Bounds(), values)) {
		fmt.Printf("%.3g\n", values)
	}
}

func ExampleMatMul() {
	onTwoRanks(func(s *ga.Scope) {
		a := matrix(s, []float64{1, 2, 9}, []float64{3, 4, 9})
		left := a.Patch(ga.Box{Lo: []int{0, 0}, Hi: []int{2, 2}})
		c := ga.Temp[float64](s, []int{2, 2})
		s.Keep(linalg.MatMul(linalg.Trans, linalg.NoTrans, 1, left, left, 0, c))
		show(s, c)
	})
	// Output: [10 14 14 20]
}

func ExampleSolve() {
	onTwoRanks(func(s *ga.Scope) {
		b := matrix(s, []float64{4}, []float64{5})
		s.Keep(linalg.Solve(matrix(s, []float64{0, 2}, []float64{3, 1}), b))
		show(s, b)

		err := linalg.Solve(matrix(s, []float64{1, 2}, []float64{2, 4}), b)
		if b.Runtime().Rank() == 0 {
			fmt.Println(errors.Is(err, linalg.ErrSingular))
		}
	})
	// Output:
	// [1 2]
	// true
}

func ExampleCholesky() {
	onTwoRanks(func(s *ga.Scope) {
		a := matrix(s, []float64{4, 2}, []float64{2, 2})
		f, err := linalg.Cholesky(a)
		if !s.Keep(err) {
			return
		}
		s.Keep(f.Lower(a))
		show(s, a)
		s.Keep(f.Inverse(a))
		show(s, a)
		s.Keep(f.Destroy())
	})
	// Output:
	// [2 0 1 1]
	// [0.5 -0.5 -0.5 1]
}

func ExampleSymEigen() {
	onTwoRanks(func(s *ga.Scope) {
		a := matrix(s, []float64{2, 1}, []float64{1, 2})
		values, err := linalg.SymEigen(a, a) // the eigenvectors replace a
		if s.Keep(err) && a.Runtime().Rank() == 1 {
			fmt.Printf("%.3g\n", values)
		}
	})
	// Output: [1 3]
}

func ExampleLocalMatMul() {
	a, c := strided.Matrix([]float64{1, 2, 3, 4}, 2, 2, 2), strided.Matrix(make([]float64, 4), 2, 2, 2)
	err := linalg.LocalMatMul(linalg.NoTrans, linalg.Trans, 1, a, a, 0, c)
	fmt.Println(c.Data, err)
	// Output: [5 11 11 25] <nil>
}

func ExamplePermute() {
	// dst[k, i, j] = 10 * src[i, j, k]
	src := strided.Block[float64]{Data: []float64{1, 2, 3, 4, 5, 6}, Shape: []int{1, 2, 3}}
	dst := strided.Block[float64]{Data: make([]float64, 6), Shape: []int{3, 1, 2}}
	err := linalg.Permute(10, src, []int{2, 0, 1}, 0, dst)
	fmt.Println(dst.Data, err)
	// Output: [10 40 20 50 30 60] <nil>
}
