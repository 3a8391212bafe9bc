package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/ga"
)

const (
	sampleTime = time.Millisecond
	// A case is marked if it takes more than this many times its bare loop, plus a fixed cost.
	fairRatio, fairNanoseconds = 2, 50
)

// survey times the cases of one group. Its scope keeps the first error, after which it times nothing.
type survey struct {
	*ga.Scope
	rt       *armci.Runtime
	group    string
	prefixes []string
}

// alone times a one-sided call of rank 0. Bare is nil if no plain loop does the like.
func (s *survey) alone(name string, call func() error, bare func()) {
	s.compare(name, false, call, between(nil, bare, nil))
}

// together times a call of all ranks that synchronises them once.
func (s *survey) together(name string, call func() error, bare func()) {
	s.compare(name, true, call, between(nil, bare, s.rt.Barrier))
}

// collective times a call on arrays, which synchronises the ranks before and after its work.
func (s *survey) collective(name string, call func() error, bare func()) {
	s.compare(name, true, call, between(s.rt.Barrier, bare, s.rt.Barrier))
}

func between(before func() error, work func(), after func() error) func() error {
	if work == nil {
		return nil
	}
	return func() (err error) {
		if before != nil {
			err = before()
		}
		if work(); after != nil {
			err = cmp.Or(err, after())
		}
		return err
	}
}

func (s *survey) compare(name string, together bool, call, bare func() error) {
	if name = s.group + "/" + name; !timing.Picked(name, s.prefixes) {
		return
	}
	ours := s.measure(name, together, call)
	line := fmt.Sprintf("%-44s %12.1f", name, ours)
	if bare != nil {
		least := s.measure(name, together, bare)
		if line += fmt.Sprintf(" %12.1f %6.2f", least, ours/least); ours > fairRatio*least+fairNanoseconds {
			line += " *"
		}
	}
	if s.Err() == nil && s.rt.Rank() == 0 {
		fmt.Println(line)
	}
}

func (s *survey) measure(name string, together bool, call func() error) (nanoseconds float64) {
	if s.Err() != nil {
		return 0
	}
	warm := func() error { // so that the first touch of memory does not size the samples
		if together || s.rt.Rank() == 0 {
			return call()
		}
		return nil
	}
	result, err := timing.Case{Together: together, Sample: sampleTime, Prepare: warm, Loop: timing.Repeat(call)}.Time(s.rt)
	if err != nil {
		s.Keep(fmt.Errorf("%s: %w", name, err))
	}
	return result.Nanoseconds
}

// share returns a rank's part of n elements.
func (s *survey) share(n int) int { return n / s.rt.Size() }

// nothing is the bare loop of a call that moves no data.
func nothing() {}

// failure drops a call's result.
func failure[T any](_ T, err error) error { return err }

// filled returns n copies of a value, in memory that has been touched.
func filled[T ga.Number](n int, value T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value
	}
	return values
}

// array returns a temporary array of ones.
func array[T ga.Number](s *survey, shape []int, options ...ga.Option) *ga.Array[T] {
	a := ga.Temp[T](s.Scope, shape, options...)
	s.Keep(a.Fill(1))
	return a
}
