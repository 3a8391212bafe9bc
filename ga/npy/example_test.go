package npy_test

import (
	"cmp"
	"fmt"
	"log"
	"os"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/npy"
)

// A job of three ranks carries on from where one of two stopped.
func ExampleCheckpoint() {
	dir, err := os.MkdirTemp("", "checkpoint")
	if err != nil {
		log.Fatal(err)
	}
	run := func(c *comm.Comm) error {
		rt, err := armci.New(c)
		if err != nil {
			return err
		}
		u, err := ga.New[float64](rt, []int{10, 10})
		if err != nil {
			return err
		}
		step := 0
		state := []npy.Item{npy.Array("u", u), npy.Value("step", &step)}
		found, err := npy.Restore(rt, dir, state...)
		if err != nil {
			return err
		}
		if c.Rank() == 0 {
			fmt.Println(c.Size(), "ranks: found", found, "at step", step)
		}
		step += 100
		return npy.Checkpoint(rt, dir, state...)
	}
	if err := cmp.Or(comm.Run(2, run), comm.Run(3, run)); err != nil {
		log.Fatal(err)
	}
	h, err := npy.Stat(dir + "/latest/u.npy")
	fmt.Println(h.Type, h.Shape, err, os.RemoveAll(dir))
	// Output:
	// 2 ranks: found false at step 0
	// 3 ranks: found true at step 100
	// float64 [10 10] <nil> <nil>
}
