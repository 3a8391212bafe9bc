// Command rma times each flavour of window, each kind of synchronisation, mutexes and streams of
// non-blocking operations on two ranks, and checks what each left in the target.
//
//	pgas run -n 2 ./benchmarks/rma [NAME-PREFIX ...]
//
// benchmarks/peers/rma.c prints the same names for MPI, and benchmarks/compare runs both.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/win"
)

// length is the elements in each rank's window, and in a long transfer: 64 KiB.
const length = 8192

func main() { comm.Main(run) }

func run(c *comm.Comm) error {
	if c.Size() != 2 {
		return errors.New("this needs two ranks: pgas run -n 2 ./benchmarks/rma")
	}
	rt, err := armci.New(c)
	if err != nil {
		return err
	}
	var cases []timing.Case
	for _, f := range flavours(c) {
		more, err := f.cases(c)
		if err != nil {
			return err
		}
		cases = append(cases, more...)
	}
	more, err := synchronisationCases(rt)
	if err != nil {
		return err
	}
	return timing.Run(rt, os.Args[1:], append(cases, more...)...)
}

// site is a window, the caller's memory in it, and the offset of rank 1's.
type site struct {
	*win.Window[int64]
	own    []int64
	offset int
}

// Rank 1's elements start as zeros, and the operands are ones.
func ones(n int) []int64 { return slices.Repeat([]int64{1}, n) }

func stored(int) int      { return 1 }
func untouched(int) int   { return 0 }
func added(times int) int { return times }

// timed returns a case after which n elements of rank 1 hold want(times), and the others zero.
func (s site) timed(name string, n int, want func(times int) int, loop timing.Loop) timing.Case {
	return timing.Case{
		Name: name, Loop: loop,
		Prepare: func() error { clear(s.own); return nil },
		Verify: func(times int) error {
			for i := 0; i < length && s.Comm().Rank() == 1; i++ {
				if expected := int64(want(times)); i < n && s.own[i] != expected || i >= n && s.own[i] != 0 {
					return fmt.Errorf("element %d is %d after %d times", i, s.own[i], times)
				}
			}
			return nil
		},
	}
}

func together(c timing.Case) timing.Case {
	c.Together = true
	return c
}

// first returns the first error. Unlike cmp.Or, it costs nothing beside a ten-nanosecond operation.
func first(a, b error) error {
	if a != nil {
		return a
	}
	return b
}

func expect(got, want int64) error {
	if got != want {
		return fmt.Errorf("read %d, not %d", got, want)
	}
	return nil
}
