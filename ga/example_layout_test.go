package ga_test

import (
	"cmp"
	"fmt"
	"log"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/strided"
)

// withScope runs work on n ranks, and destroys the arrays that it made.
func withScope(n int, work func(rt *armci.Runtime, scope *ga.Scope) error) {
	err := comm.Run(n, func(c *comm.Comm) error {
		rt, err := armci.New(c)
		if err != nil {
			return err
		}
		scope := ga.NewScope(rt)
		scope.Keep(work(rt, scope))
		return scope.Close()
	})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleBlockCyclic() {
	withScope(4, func(rt *armci.Runtime, scope *ga.Scope) error {
		a := ga.Temp[float64](scope, []int{6, 5}, ga.BlockCyclic(2, 2), ga.Grid(2, 2))
		blocks, err := a.Blocks(1)
		if rt.Rank() == 0 {
			fmt.Println(blocks)
		}
		return err
	})
	// Output: [[0 2] to [2 4] [4 2] to [6 4]]
}

func ExampleArray_Patch() {
	withScope(2, func(rt *armci.Runtime, scope *ga.Scope) error {
		a := ga.Temp[int32](scope, []int{2, 4})
		if err := a.Patch(ga.Box{Lo: []int{0, 1}, Hi: []int{2, 3}}).Fill(7); err != nil || rt.Rank() != 0 {
			return err
		}
		all := make([]int32, 8)
		err := a.Get(a.Bounds(), all)
		fmt.Println(all)
		return err
	})
	// Output: [0 7 7 0 0 7 7 0]
}

// Whichever rank is free draws the next task, and adds its result wherever that belongs.
func ExampleCounter() {
	withScope(3, func(rt *armci.Runtime, scope *ga.Scope) error {
		sums := ga.Temp[int64](scope, []int{2})
		tasks, err := ga.NewCounter(rt)
		if err != nil {
			return err
		}
		for task := range tasks.Range(10) {
			scope.Keep(sums.ScatterAcc([]int{task % 2}, 1, []int64{int64(task)}))
		}
		if err := cmp.Or(tasks.Err(), rt.Barrier(), tasks.Destroy()); err != nil || rt.Rank() != 0 {
			return err
		}
		var h armci.Handle
		evenAndOdd := make([]int64, 2)
		err = cmp.Or(sums.NbGet(&h, sums.Bounds(), evenAndOdd), h.Wait())
		fmt.Println(evenAndOdd)
		return err
	})
	// Output: [20 25]
}

func ExampleArray_UpdateGhosts() {
	withScope(3, func(rt *armci.Runtime, scope *ga.Scope) error {
		ring := ga.Temp[int32](scope, []int{9}, ga.Ghosts(1), ga.Periodic(true))
		for box, data := range ring.Local() {
			for i := range data.Data {
				data.Data[i] = int32(box.Lo[0] + i)
			}
		}
		if err := ring.UpdateGhosts(); err != nil || rt.Rank() != 0 {
			return err
		}
		return ring.AccessGhosts(func(box ga.Box, data strided.Block[int32]) error {
			_, err := fmt.Println(box, data.Data)
			return err
		})
	})
	// Output: [0] to [3] [8 0 1 2 3]
}
