package linalg

import (
	"cmp"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
)

// collective is a call on matrices, from the checking of its arguments to its end. It keeps the
// first fault that it finds, and still meets the other ranks, so that they fail too.
type collective struct {
	comm.Call
	rt *armci.Runtime
}

func begin(name string) collective { return collective{Call: comm.Call{Name: name}} }

func (c *collective) fail(err error) { c.Err = cmp.Or(c.Err, err) }

// note adds to what the ranks must agree on.
func (c *collective) note(argument string) {
	if c.Detail != "" {
		c.Detail += ", " + argument
	} else {
		c.Detail = argument
	}
}

// admitArray checks that an argument is a live array on the call's runtime.
func admitArray[T Float](c *collective, name string, a *ga.Array[T]) (ok bool) {
	if a == nil {
		c.fail(fault.Argument.Errorf("%s is nil", name))
		return false
	}
	c.rt = cmp.Or(c.rt, a.Runtime())
	c.note(a.String())
	err := fault.In(name, a.Err())
	if err == nil && a.Runtime() != c.rt {
		err = fault.Argument.Errorf("%s (%v) is on another runtime than the other arguments", name, a)
	}
	c.fail(err)
	return err == nil
}

// admit is admitArray for a matrix. It returns the shape, which has two axes whatever is wrong.
func admit[T Float](c *collective, name string, a *ga.Array[T]) []int {
	if admitArray(c, name, a) {
		shape := a.Shape()
		if len(shape) == 2 {
			return shape
		}
		c.fail(fault.Argument.Errorf("%s (%v) has shape %s, but a matrix has two axes", name, a, fault.Ints(shape)))
	}
	return []int{0, 0}
}

// admitColumns is admit that takes a vector as a matrix of one column.
func admitColumns[T Float](c *collective, name string, a *ga.Array[T]) []int {
	if a == nil || len(a.Shape()) != 1 {
		return admit(c, name, a)
	}
	admitArray(c, name, a)
	return append(a.Shape(), 1)
}

// admitSquare is admit for a square matrix, and returns its order.
func admitSquare[T Float](c *collective, name string, a *ga.Array[T]) int {
	shape := admit(c, name, a)
	if shape[0] != shape[1] {
		c.fail(fault.Argument.Errorf("%s (%v) is %d x %d, not square", name, a, shape[0], shape[1]))
	}
	return shape[0]
}

// admitOrder is admit for a matrix that must be n x n.
func admitOrder[T Float](c *collective, name string, a *ga.Array[T], n int) {
	if shape := admit(c, name, a); shape[0] != n || shape[1] != n {
		c.fail(fault.Argument.Errorf("%s (%v) is %d x %d, not %d x %d", name, a, shape[0], shape[1], n, n))
	}
}

// agree completes the group's operations, and returns an error on all ranks if any has one.
func (c *collective) agree(err error) error {
	if c.fail(err); c.rt == nil {
		return fault.In(c.Name, c.Err)
	}
	return c.rt.Agree(c.Call)
}

// run does the caller's share of the work between two synchronisations: the first so that it sees
// all earlier operations, the second so that all see its result, or its error.
func (c *collective) run(work func() error) error {
	if err := c.agree(nil); err != nil {
		return err
	}
	return c.agree(work())
}

// teamOf returns the ranks that see the same copy of an array as the caller. Between them they must
// write all of it.
func teamOf[T Float](a *ga.Array[T]) job.Team {
	return (*job.Group)(a.Runtime().Comm()).Team(a.Mirrored())
}

// shareOf returns the caller's part of a matrix, in the grid that gives parts the least perimeter.
func shareOf(t job.Team, m, n int) (rows, cols span) {
	down := t.Size
	perimeter := func(down int) int { return ceilDiv(m, down) + ceilDiv(n, t.Size/down) }
	for d := t.Size - 1; d >= 1; d-- {
		if t.Size%d == 0 && perimeter(d) < perimeter(down) {
			down = d
		}
	}
	across := t.Size / down
	return span{0, m}.part(t.Seat/across, down), span{0, n}.part(t.Seat%across, across)
}
