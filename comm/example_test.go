package comm_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/go-pgas/pgas/comm"
)

func ExampleRun() {
	err := comm.Run(4, func(c *comm.Comm) error {
		sum, err := comm.Reduce(c, comm.Sum, c.Rank()+1)
		if c.Rank() == 0 {
			fmt.Println(c.Size(), "ranks add up to", sum)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: 4 ranks add up to 10
}

// A ring of messages. Since a send never waits for its receive, all ranks can send first.
func ExampleSend() {
	err := comm.Run(3, func(c *comm.Comm) error {
		const tag = 0
		if err := comm.Send(c, []float64{1.5 * float64(c.Rank())}, (c.Rank()+1)%c.Size(), tag); err != nil {
			return err
		}
		got := make([]float64, 1)
		status, err := comm.Recv(c, got, comm.AnyRank, tag)
		if c.Rank() == 0 {
			fmt.Println(got, "from rank", status.From)
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [3] from rank 2
}

func ExampleComm_Split() {
	err := comm.Run(6, func(c *comm.Comm) error {
		half, err := c.Split(c.Rank()%2, 0)
		if err != nil {
			return err
		}
		members, err := comm.Allgather(half, []int{c.Rank()})
		if c.Rank() == 1 {
			fmt.Println(members)
		}
		return errors.Join(err, half.Free())
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: [1 3 5]
}

// A step that fails on one rank fails on all, so that all take the same branch.
func ExampleComm_Agree() {
	err := comm.Run(3, func(c *comm.Comm) error {
		call := comm.Call{Name: "checkpoint"}
		if c.Rank() == 2 {
			call.Err = errors.New("the disk is full")
		}
		if err := c.Agree(call); c.Rank() == 0 {
			fmt.Println(err)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: checkpoint: on rank 2: the disk is full
}
