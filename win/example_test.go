package win_test

import (
	"cmp"
	"fmt"
	"log"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/win"
)

func run(ranks int, work func(*comm.Comm) error) {
	if err := comm.Run(ranks, work, comm.Engine("shm,pt2pt")); err != nil {
		log.Fatal(err)
	}
}

// Between two fences, each rank puts its number into rank 0's memory.
func Example() {
	run(4, func(c *comm.Comm) error {
		w, err := win.Allocate[int](c, c.Size())
		if err != nil {
			return err
		}
		if err := cmp.Or(w.Fence(), w.Put([]int{10 * c.Rank()}, 0, c.Rank()), w.Fence()); err != nil {
			return err
		}
		if c.Rank() == 0 {
			fmt.Println(w.Local())
		}
		return w.Free()
	})
	// Output: [0 10 20 30]
}

// An exclusive lock makes a get and a put one step.
func ExampleWindow_Lock() {
	run(4, func(c *comm.Comm) error {
		product := []float64{1}
		w, err := win.Create(c, product)
		if err != nil {
			return err
		}
		value := []float64{0}
		if err := cmp.Or(w.Lock(win.LockExclusive, 0), w.Get(value, 0, 0)); err != nil {
			return err
		}
		value[0] *= float64(c.Rank() + 1)
		err = cmp.Or(w.Put(value, 0, 0), w.Unlock(0), w.Free())
		if c.Rank() == 0 {
			fmt.Println(product[0])
		}
		return err
	})
	// Output: 24
}

// Each rank of a ring synchronises with its two neighbours only.
func ExampleWindow_Post() {
	run(3, func(c *comm.Comm) error {
		w, err := win.Allocate[int](c, 1)
		if err != nil {
			return err
		}
		left, right := (c.Rank()+2)%3, (c.Rank()+1)%3
		if err := cmp.Or(w.Post(left), w.Begin(right), w.Put([]int{c.Rank()}, right, 0), w.Complete(), w.Wait()); err != nil {
			return err
		}
		if c.Rank() == 0 {
			fmt.Println("from rank", w.Local()[0])
		}
		return w.Free()
	})
	// Output: from rank 2
}

func ExampleAllocateShared() {
	run(3, func(c *comm.Comm) error {
		w, err := win.AllocateShared[int32](c, 2)
		if err != nil {
			return err
		}
		w.Local()[1] = int32(c.Rank() + 1)
		if err := w.Fence(); err != nil {
			return err
		}
		all, err := w.SharedAll()
		if c.Rank() == 0 {
			fmt.Println(all)
		}
		return cmp.Or(err, w.Free())
	})
	// Output: [0 1 0 2 0 3]
}

func ExampleCreateDynamic() {
	run(2, func(c *comm.Comm) error {
		w, err := win.CreateDynamic[int](c, win.AlwaysOpen())
		if err != nil {
			return err
		}
		address := []int{0}
		if c.Rank() == 1 {
			address[0], err = w.Attach([]int{2, 3, 5, 7})
			return cmp.Or(err, comm.Send(c, address, 0, 0), w.Free())
		}
		if _, err := comm.Recv(c, address, 1, 0); err != nil {
			return err
		}
		last := make([]int, 2)
		err = w.Get(last, 1, address[0]+2)
		fmt.Println(last)
		return cmp.Or(err, w.Free())
	})
	// Output: [5 7]
}
