package iov_test

import (
	"fmt"
	"log"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/win"
)

// The methods store the same values, by different numbers of operations and flushes.
func ExampleTransfer() {
	segments := []iov.Segment[int32]{
		{Offset: 0, Local: []int32{1, 1, 1}},
		{Offset: 2, Local: []int32{2, 2}}, // overlaps the first, and wins
		{Offset: 5, Local: []int32{3}},
	}
	err := comm.Run(1, func(c *comm.Comm) error {
		for _, method := range []iov.Method{iov.Direct, iov.Batched, iov.Conservative} {
			w, err := win.Allocate[int32](c, 6, win.AlwaysOpen())
			if err != nil {
				return err
			}
			put := iov.Transfer[int32]{Config: &iov.Config{Method: method}, Window: w, Op: win.Put, Rank: 0}
			if err := put.Do(segments); err != nil {
				return err
			}
			fmt.Println(method, w.Local(), w.Stats().Operations, w.Stats().Flushes)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// DIRECT [1 1 2 2 0 3] 1 0
	// BATCHED [1 1 2 2 0 3] 3 0
	// CONSRV [1 1 2 2 0 3] 3 3
}
