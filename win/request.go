package win

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/pt2pt"
)

// Request is a set of non-blocking operations, on any windows and ranks (MPI_Request). The zero
// value is an empty set. Waiting empties it for reuse. It belongs to one goroutine at a time, and
// must not be copied while in use.
type Request pt2pt.Request

func (r *Request) set() *pt2pt.Request { return (*pt2pt.Request)(r) }

// Wait returns when the operations have finished with their buffers, with the first error that any
// of them met (MPI_Wait). Writes may still be on their way until a flush.
func (r *Request) Wait() error {
	if r == nil {
		return errNoRequest("win.Request.Wait")
	}
	return r.set().Wait()
}

// Test is Wait if that would not have to wait, and otherwise returns false (MPI_Test).
func (r *Request) Test() (done bool, err error) {
	if r == nil {
		return false, errNoRequest("win.Request.Test")
	}
	return r.set().Test()
}

func errNoRequest(call string) error {
	return fault.In(call, fault.Argument.Errorf("the request is nil: a flush or fence completes operations begun without one"))
}

// Keep returns err, and makes it the result of the next wait unless an error precedes it. Either
// may be nil.
func (r *Request) Keep(err error) error {
	if err != nil && r != nil {
		r.set().Fail(err)
	}
	return err
}
