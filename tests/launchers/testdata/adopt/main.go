// Adopt is an MPI program that runs jobs on halves of its ranks, between MPI calls of its own.
// Given an argument, it initialises MPI without threads.
package main

/*
#include <mpi.h>

static int start(int threads) {
	int provided, rank;
	MPI_Init_thread(NULL, NULL, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	return rank;
}
static int world(void) { return MPI_Comm_c2f(MPI_COMM_WORLD); }
static int null(void) { return MPI_Comm_c2f(MPI_COMM_NULL); }
static int half(int rank) {
	MPI_Comm comm;
	MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &comm);
	return MPI_Comm_c2f(comm);
}
static int sum(int handle, int value) {
	MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_Comm_f2c(handle));
	return value;
}
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/win"
)

func main() {
	runtime.LockOSThread() // one thread initialises and finalises MPI
	nothing := func(*comm.Comm) error { return nil }
	fmt.Println("early:", comm.Adopt(0, nothing))
	if len(os.Args) > 1 {
		C.start(0)
		fmt.Println("single:", comm.Adopt(int(C.world()), nothing))
		C.MPI_Finalize()
		return
	}
	rank := C.start(1)
	half := C.half(rank)
	fmt.Println("null:", comm.Adopt(int(C.null()), nothing))

	err := comm.Adopt(int(C.world()), func(c *comm.Comm) error {
		if c.Rank() == 2 {
			return errors.New("out of luck")
		}
		return c.Barrier()
	})
	fmt.Println("failed:", err)
	var options []comm.Option
	if rank == 1 {
		options = append(options, comm.Engine("carrier pigeon"))
	}
	fmt.Println("refused:", errors.Is(comm.Adopt(int(C.world()), nothing, options...), comm.ErrArgument))

	for _, link := range []string{"auto", "tcp", "mpi"} {
		err := comm.Adopt(int(half), func(c *comm.Comm) error {
			total, err := accumulate(c, int64(rank))
			fmt.Println("sums:", total, C.sum(half, rank))
			return err
		}, comm.Set("PGAS_LINK", link))
		fmt.Println("ended:", err)
	}
	fmt.Println("after:", C.sum(C.world(), 1))
	C.MPI_Finalize()
}

func accumulate(c *comm.Comm, value int64) (int64, error) {
	w, err := win.Allocate[int64](c, 1, win.AlwaysOpen())
	if err != nil {
		return 0, err
	}
	total := make([]int64, 1)
	err = errors.Join(w.Accumulate(win.Sum, []int64{value}, 0, 0), w.FlushAll(), c.Barrier(), w.Get(total, 0, 0), w.Free())
	return total[0], err
}
