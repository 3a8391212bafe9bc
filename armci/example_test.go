package armci_test

import (
	"cmp"
	"fmt"
	"log"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
)

// Four ranks accumulate into the memory of rank 0.
func Example() {
	err := comm.Run(4, func(c *comm.Comm) error {
		rt, err := armci.New(c)
		if err != nil {
			return err
		}
		memory, err := armci.Malloc[float64](rt, 3)
		if err != nil {
			return err
		}
		if err := memory.At(0).Acc(float64(rt.Rank()), []float64{1, 10, 100}); err != nil {
			return err
		}
		if err := rt.Barrier(); err != nil {
			return err
		}
		if rt.Rank() == 0 {
			fmt.Println(memory.Local())
		}
		return rt.Close()
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [6 60 600]
}

// onTwoRanks runs an example on two ranks that have n elements each.
func onTwoRanks(n int, run func(*armci.Runtime, *armci.Allocation[int32]) error) {
	err := comm.Run(2, func(c *comm.Comm) error {
		rt, err := armci.New(c)
		if err != nil {
			return err
		}
		memory, err := armci.Malloc[int32](rt, n)
		if err != nil {
			return err
		}
		return cmp.Or(run(rt, memory), rt.Close())
	})
	if err != nil {
		log.Fatal(err)
	}
}

// A 2x2 block goes to row 1, column 1 of a 3x4 matrix.
func ExamplePtr_PutS() {
	onTwoRanks(3*4, func(rt *armci.Runtime, memory *armci.Allocation[int32]) error {
		if rt.Rank() == 0 {
			block := strided.Matrix([]int32{1, 2, 3, 4}, 2, 2, 2)
			return cmp.Or(memory.At(1).Add(1*4+1).PutS(block, []int{4, 1}), rt.Barrier())
		}
		err := rt.Barrier()
		fmt.Println(memory.Local())
		return err
	})
	// Output: [0 0 0 0 0 1 2 0 0 3 4 0]
}

func ExampleAccV() {
	onTwoRanks(6, func(rt *armci.Runtime, memory *armci.Allocation[int32]) error {
		err := armci.AccV(10, armci.Vector[int32]{Allocation: memory, Rank: 0, Segments: []iov.Segment[int32]{
			{Offset: 4, Local: []int32{1, 2}},
			{Offset: 0, Local: []int32{3}},
		}})
		if err = cmp.Or(err, rt.Barrier()); rt.Rank() == 0 {
			fmt.Println(memory.Local())
		}
		return err
	})
	// Output: [60 0 0 0 20 40]
}

// One handle collects a get from each rank, and its wait reports the first error of any.
func ExampleHandle() {
	onTwoRanks(1, func(rt *armci.Runtime, memory *armci.Allocation[int32]) error {
		memory.Local()[0] = int32(10 + rt.Rank())
		if err := rt.Barrier(); err != nil || rt.Rank() != 0 {
			return err
		}
		var h armci.Handle
		all := make([]int32, rt.Size())
		for rank := range all {
			_ = memory.At(rank).NbGet(&h, all[rank:rank+1])
		}
		err := h.Wait()
		fmt.Println(all)
		return err
	})
	// Output: [10 11]
}

// Rank 1 sleeps until its data has come.
func ExamplePtr_PutFlag() {
	onTwoRanks(4, func(rt *armci.Runtime, memory *armci.Allocation[int32]) error {
		data, flag := memory.At(1), memory.At(1).Add(3)
		if rt.Rank() == 0 {
			return data.PutFlag([]int32{7, 8, 9}, flag, 1)
		}
		err := flag.WaitFor(1)
		fmt.Println(memory.Local()[:3])
		return err
	})
	// Output: [7 8 9]
}
