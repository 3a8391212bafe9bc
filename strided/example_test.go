package strided_test

import (
	"fmt"
	"log"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// The last two columns of a 2x3 matrix are packed.
func ExampleCopy() {
	matrix, packed := []int32{1, 2, 3, 4, 5, 6}, make([]int32, 4)
	if err := strided.Copy(strided.Block[int32]{Data: packed, Shape: []int{4}}, strided.Matrix(matrix[1:], 2, 2, 3)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(packed)
	// Output: [2 3 5 6]
}

func ExampleBlock_Rows() {
	for row := range strided.Matrix([]int32{1, 2, 3, 4, 5, 6}, 2, 2, 3).Rows() {
		fmt.Println(row)
	}
	// Output:
	// [1 2]
	// [4 5]
}

// Swapping the remote strides transposes a 2x3 matrix on its way.
func ExampleTransfer() {
	err := comm.Run(1, func(c *comm.Comm) error {
		w, err := win.Allocate[int32](c, 6, win.AlwaysOpen())
		if err != nil {
			return err
		}
		put := strided.Transfer[int32]{Config: &strided.Config{}, Window: w, Op: win.Put, Rank: 0}
		matrix := strided.Matrix([]int32{1, 2, 3, 4, 5, 6}, 2, 3, 3)
		err = put.Do(&matrix, []int{1, 2})
		fmt.Println(w.Local())
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [1 4 2 5 3 6]
}
