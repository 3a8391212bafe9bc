// Command yardstick times the operations by which this library is compared with Global Arrays and
// ARMCI in C, on two ranks, and checks the values that each one moved.
//
//	pgas run -n 2 ./benchmarks/yardstick [NAME-PREFIX ...]
//
// In the one-sided cases rank 0 works on rank 1's memory while rank 1 waits in a barrier, and each
// operation includes its remote completion. The prefix Bare adds loops that do without the library.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/comm"
)

const (
	edge  = 1024 // of the square arrays, and the row length of the strided cases
	scale = 2.0
)

// bench is what all cases share.
type bench struct {
	rt    *armci.Runtime
	local []float64
}

func main() { comm.Main(run) }

func run(c *comm.Comm) error {
	if c.Size() != 2 {
		return errors.New("the yardstick needs two ranks: pgas run -n 2 ./benchmarks/yardstick")
	}
	rt, err := armci.New(c)
	if err != nil {
		return err
	}
	b := &bench{rt: rt, local: make([]float64, edge*edge)}
	groups := []func() ([]timing.Case, error){b.armciCases, b.arrayCases}
	if slices.ContainsFunc(os.Args[1:], func(prefix string) bool { return strings.HasPrefix(prefix, "Bare") }) {
		groups = append(groups, b.bareCases)
	}
	for _, group := range groups {
		cases, err := group()
		if err == nil {
			err = timing.Run(rt, os.Args[1:], cases...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// verb is one of the three ways to move data.
type verb string

const (
	put verb = "Put"
	get verb = "Get"
	acc verb = "Acc"
)

// The values that local and remote elements start with. They differ with position, and their sums
// are exact.
func localValue(i int) float64  { return float64(i%251 + 1) }
func remoteValue(i int) float64 { return float64(-(i % 241)) }

// movement is a one-sided case: it pairs local[here(k)] with remote element there(k), for k < n.
type movement struct {
	verb        verb
	n           int
	here, there func(k int) int
	origins     int // the ranks that do it
}

// expected returns both sides after the movement has been done so many times.
func (m movement) expected(times int) (local, remote []float64) {
	local, remote = make([]float64, edge*edge), make([]float64, edge*edge)
	for i := range local {
		local[i], remote[i] = localValue(i), remoteValue(i)
	}
	for k := range m.n {
		switch here, there := m.here(k), m.there(k); m.verb {
		case put:
			remote[there] = local[here]
		case get:
			local[here] = remote[there]
		case acc:
			remote[there] += float64(times*max(m.origins, 1)) * scale * local[here]
		}
	}
	return local, remote
}

// remoteSide is edge*edge elements that rank 0 can write and read whole.
type remoteSide struct{ write, read func([]float64) error }

// moving returns the case that times loop, and checks that it did m and nothing else.
func (b *bench) moving(name string, side remoteSide, m movement, loop timing.Loop) timing.Case {
	return timing.Case{
		Name: name, Loop: loop, Together: m.origins > 1,
		Prepare: func() error {
			local, remote := movement{}.expected(0)
			if copy(b.local, local); b.rt.Rank() != 0 {
				return nil
			}
			return side.write(remote)
		},
		Verify: func(times int) error {
			if b.rt.Rank() != 0 {
				return nil
			}
			local, remote := m.expected(times)
			got := make([]float64, len(remote))
			return errors.Join(side.read(got), same("remote", got, remote), same("local", b.local, local))
		},
	}
}

func same(what string, got, want []float64) error {
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("%s element %d is %v, not %v", what, i, got[i], want[i])
		}
	}
	return nil
}

func expect[T comparable](what string, got, want T, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("%s is %v, not %v", what, got, want)
	}
	return err
}
