package ga_test

import (
	"cmp"
	"fmt"
	"os"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
)

// inScope runs work on two ranks, with a scope that keeps its first error.
func inScope(work func(scope *ga.Scope, rank int)) {
	err := comm.Run(2, func(c *comm.Comm) error {
		rt, err := armci.New(c)
		if err != nil {
			return err
		}
		scope := ga.NewScope(rt)
		work(scope, c.Rank())
		return scope.Close()
	})
	if err != nil {
		fmt.Println(err)
	}
}

// Operands may be patches, and may overlap the destination: here each row loses the one above.
func ExampleAdd() {
	inScope(func(scope *ga.Scope, _ int) {
		a := ga.Temp[float64](scope, []int{3, 3}, ga.Name("a"))
		upper, lower := a.Patch(ga.Box{Lo: []int{0, 0}, Hi: []int{2, 3}}), a.Patch(ga.Box{Lo: []int{1, 0}, Hi: []int{3, 3}})
		scope.Keep(ga.Enumerate(a, 0, 0.5))
		scope.Keep(ga.Add(lower, 1, lower, -1, upper))
		scope.Keep(ga.Fprint(os.Stdout, a, "%.1f"))
	})
	// Output:
	// array 1 "a": float64, shape [3 3]
	// [0] 0.0 0.5 1.0
	// [1] 1.5 1.5 1.5
	// [2] 1.5 1.5 1.5
}

func ExampleDotConj() {
	inScope(func(scope *ga.Scope, rank int) {
		a := ga.Temp[complex128](scope, []int{4})
		scope.Keep(a.Fill(1i))
		plain, err1 := ga.Dot(a, a)
		inner, err2 := ga.DotConj(a, a)
		if scope.Keep(cmp.Or(err1, err2)) && rank == 0 {
			fmt.Println(real(plain), real(inner))
		}
	})
	// Output: -4 4
}

// The median of three arrays, as GA_Median finds it.
func ExampleApply() {
	inScope(func(scope *ga.Scope, _ int) {
		median := ga.Temp[int32](scope, []int{5}, ga.Name("median"))
		a, b, c := ga.TempLike(scope, median), ga.TempLike(scope, median), ga.TempLike(scope, median)
		scope.Keep(cmp.Or(ga.Enumerate(a, 0, 1), b.Fill(1), c.Fill(3)))
		scope.Keep(ga.Apply(median, func(out []int32, in [][]int32) error {
			for i := range out {
				x, y, z := in[0][i], in[1][i], in[2][i]
				out[i] = max(min(x, y), min(max(x, y), z))
			}
			return nil
		}, a, b, c))
		scope.Keep(ga.Fprint(os.Stdout, median, "%d"))
	})
	// Output:
	// array 1 "median": int32, shape [5]
	// 1 1 2 3 3
}

func ExampleMax() {
	inScope(func(scope *ga.Scope, rank int) {
		a := ga.Temp[int64](scope, []int{10, 10})
		scope.Keep(ga.Generate(a, func(i []int) int64 { return int64(i[0]*(14-i[0]) - i[1]) }))
		value, index, err := ga.Max(a)
		if scope.Keep(err) && rank == 0 {
			fmt.Println(value, "at", index)
		}
	})
	// Output: 49 at [7 0]
}

func ExampleScanAdd() {
	inScope(func(scope *ga.Scope, rank int) {
		a, starts := ga.Temp[int32](scope, []int{7}, ga.Name("sums")), ga.Temp[int32](scope, []int{7})
		scope.Keep(a.Fill(1))
		if rank == 0 {
			scope.Keep(starts.Scatter([]int{2}, []int32{1}))
		}
		scope.Keep(ga.ScanAdd(a, a, starts))
		scope.Keep(ga.Fprint(os.Stdout, a, "%d"))
	})
	// Output:
	// array 1 "sums": int32, shape [7]
	// 1 2 1 2 3 4 5
}

func ExampleFprintDistribution() {
	inScope(func(scope *ga.Scope, _ int) {
		a := ga.Temp[float32](scope, []int{5, 4}, ga.BlockCyclic(2, 4), ga.Name("a"))
		scope.Keep(ga.FprintDistribution(os.Stdout, a))
	})
	// Output:
	// array 1 "a": float32, shape [5 4]
	// rank 0: [0 0] to [2 4]
	// rank 0: [4 0] to [5 4]
	// rank 1: [2 0] to [4 4]
}
