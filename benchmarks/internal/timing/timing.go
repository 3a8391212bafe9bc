// Package timing times operations for the benchmark programs.
package timing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
)

const (
	samples    = 5
	sampleTime = 20 * time.Millisecond
)

// Loop does an operation n times.
type Loop func(n int) error

// Repeat is the loop of an operation that takes long beside a call.
func Repeat(operation func() error) Loop {
	return func(n int) (err error) {
		for ; n > 0 && err == nil; n-- {
			err = operation()
		}
		return err
	}
}

// Result is the median of several samples.
type Result struct {
	Repeats     int // in one sample
	Total       int // in all of them, those that sized the sample included
	Nanoseconds float64
}

// measure doubles the repeat count until a sample is long enough, and returns the median sample.
// If c is not nil, all of its ranks run the loop and the slowest counts.
func measure(c *comm.Comm, loop Loop, least time.Duration) (Result, error) {
	result := Result{Repeats: 1}
	var times []float64
	for sized := false; len(times) < samples; {
		start := time.Now()
		err := loop(result.Repeats)
		took := int64(time.Since(start))
		if result.Total += result.Repeats; err == nil && c != nil {
			took, err = comm.Reduce(c, comm.Max, took)
		}
		switch {
		case err != nil:
			return result, err
		case sized:
			times = append(times, float64(took)/float64(result.Repeats))
		case time.Duration(took) < least:
			result.Repeats *= 2
		default:
			sized = true
		}
	}
	slices.Sort(times)
	result.Nanoseconds = times[samples/2]
	return result, nil
}

// Case is an operation to time.
type Case struct {
	Name     string
	Together bool // all ranks run it; otherwise rank 0 does, while the others wait
	// Sample, unless it is zero, replaces the least length of a sample.
	Sample time.Duration
	// Prepare, if there is one, runs on all ranks beforehand.
	Prepare func() error
	Loop    Loop
	// Verify, if there is one, runs on all ranks afterwards, with how often the operation was done.
	Verify func(total int) error
}

// Picked reports whether a name starts with one of the prefixes, or there are none.
func Picked(name string, prefixes []string) bool {
	return len(prefixes) == 0 || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) })
}

// Run times the cases that the prefixes pick, and rank 0 prints them in Go's benchmark format.
func Run(rt *armci.Runtime, prefixes []string, cases ...Case) error {
	for _, c := range cases {
		if !Picked(c.Name, prefixes) {
			continue
		}
		result, err := c.Time(rt)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		if rt.Rank() == 0 {
			fmt.Printf("Benchmark%s\t%d\t%.1f ns/op\n", c.Name, result.Repeats, result.Nanoseconds)
		}
	}
	return nil
}

// Time prepares, measures and verifies a case. It is collective; only rank 0 is sure of the time.
func (c Case) Time(rt *armci.Runtime) (result Result, err error) {
	total, least := make([]int, 1), cmp.Or(c.Sample, sampleTime)
	steps := []func() error{
		c.Prepare,
		func() (err error) {
			if c.Together {
				result, err = measure(rt.Comm(), c.Loop, least)
			} else if rt.Rank() == 0 {
				result, err = measure(nil, c.Loop, least)
			}
			total[0] = result.Total
			return err
		},
		func() error { return comm.Broadcast(rt.Comm(), total, 0) },
	}
	if c.Verify != nil {
		steps = append(steps, func() error { return c.Verify(total[0]) })
	}
	for _, step := range steps {
		if step != nil {
			err = step()
		}
		if err == nil {
			err = rt.Barrier()
		}
		if err != nil {
			return result, err
		}
	}
	return result, nil
}
