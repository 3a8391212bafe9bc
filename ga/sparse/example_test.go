package sparse_test

import (
	"cmp"
	"fmt"
	"os"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/sparse"
)

// Each of three ranks adds the stiffness of one spring in a chain of four points.
func Example() {
	err := comm.Run(3, func(c *comm.Comm) error {
		rt, err := armci.New(c)
		if err != nil {
			return err
		}
		b, i := sparse.NewBuilder[float64](rt, 4, 4), c.Rank()
		b.Add(i, i, 1)
		b.Add(i, i+1, -1)
		b.Add(i+1, i, -1)
		b.Add(i+1, i+1, 1)
		stiffness, err := b.Assemble()
		if err != nil {
			return err
		}
		scope := ga.NewScope(rt)
		stretch, force := ga.Temp[float64](scope, []int{4}), ga.Temp[float64](scope, []int{4}, ga.Name("force"))
		scope.Keep(ga.Enumerate(stretch, 0, 0.5))
		scope.Keep(sparse.Multiply(force, stiffness, stretch))
		sum, err := ga.SumAbs(force)
		if c.Rank() == 0 {
			fmt.Println("total force:", sum)
		}
		return cmp.Or(err, sparse.WriteMatrixMarket(os.Stdout, stiffness), scope.Close())
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// total force: 1
	// %%MatrixMarket matrix coordinate real general
	// 4 4 10
	// 1 1 1
	// 1 2 -1
	// 2 1 -1
	// 2 2 2
	// 2 3 -1
	// 3 2 -1
	// 3 3 2
	// 3 4 -1
	// 4 3 -1
	// 4 4 1
}
