package ga

import (
	"iter"
	"sync/atomic"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/internal/fault"
)

// Counter hands out the numbers 0, 1, 2, ... to the ranks of a group, each number once, so that
// whoever is free takes the next task (NWChem's nxtask). It is safe from many goroutines.
type Counter struct {
	cell *Array[int64]
	err  atomic.Pointer[error]
}

// NewCounter makes a counter at 0. It is collective.
func NewCounter(rt *armci.Runtime) (*Counter, error) {
	cell, err := New[int64](rt, []int{1}, Name("counter"))
	if err != nil {
		return nil, err
	}
	return &Counter{cell: cell}, nil
}

// Next draws one number.
func (c *Counter) Next() (int, error) {
	n, err := c.cell.ReadInc([]int{0}, 1)
	return int(n), fault.In("ga.Counter", err)
}

// draw is Next for a loop over n tasks: it gives -1 when there are none left, or after an error.
func (c *Counter) draw(n int) int {
	task, err := c.Next()
	if err != nil {
		c.err.CompareAndSwap(nil, new(err))
	}
	if err != nil || task >= n {
		return -1
	}
	return task
}

// Range yields numbers until the counter reaches n. Check [Counter.Err] afterwards, and
// [Counter.Reset] the counter before the next loop.
func (c *Counter) Range(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for task := c.draw(n); task >= 0 && yield(task); {
			task = c.draw(n)
		}
	}
}

// RangeAhead is [Counter.Range] that also yields the caller's next task, or -1 with the last, so
// that its data can be fetched while this one is worked on.
func (c *Counter) RangeAhead(n int) iter.Seq2[int, int] {
	return func(yield func(task, next int) bool) {
		for task := c.draw(n); task >= 0; {
			next := c.draw(n)
			if !yield(task, next) {
				return
			}
			task = next
		}
	}
}

// Err returns the first error that ended a loop over the counter on this rank.
func (c *Counter) Err() error {
	if err := c.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Reset sets the counter to 0 once all ranks have finished drawing. It is collective, and completes
// the group's operations as a barrier does.
func (c *Counter) Reset() error { return c.cell.Fill(0) }

// Destroy frees the counter. It is collective.
func (c *Counter) Destroy() error { return c.cell.Destroy() }
