package datatype_test

import (
	"fmt"
	"log"

	"github.com/go-pgas/pgas/datatype"
)

// A column of a 3x4 matrix, resized so that its repeats are the next columns.
func ExampleResized() {
	matrix := []float64{
		1, 2, 3, 4,
		5, 6, 7, 8,
		9, 10, 11, 12,
	}
	element := datatype.Of[float64]()
	column := datatype.Resized(datatype.Vector(3, 1, 4, element), 0, element.Size())
	packer, err := datatype.NewPacker(datatype.Contiguous(4, column), matrix)
	if err != nil {
		log.Fatal(err)
	}
	for values := make([]float64, 3); packer.Pack(datatype.Bytes(values)) > 0; {
		fmt.Println(values)
	}
	// Output:
	// [1 5 9]
	// [2 6 10]
	// [3 7 11]
	// [4 8 12]
}

func ExampleSubarray() {
	interior := datatype.Subarray([]int{10, 10}, []int{1, 1}, []int{9, 9}, datatype.Of[int32]())
	low, high := interior.Bounds()
	fmt.Println(interior.Size(), "bytes between", low, "and", high)
	// Output: 256 bytes between 44 and 356
}

func ExampleType_Err() {
	rows := datatype.Contiguous(2, datatype.Vector(-3, 1, 4, datatype.Of[float32]()))
	fmt.Println(rows.Err())
	// Output: invalid argument: bad layout: a count is negative (at value -3)
}
