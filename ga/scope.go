package ga

import (
	"cmp"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
)

// Scope owns temporary arrays, and keeps the first error of the work on them. It belongs to one
// goroutine.
type Scope struct {
	rt     *armci.Runtime
	arrays []armci.Allocated
	err    error
}

// NewScope returns an empty scope on the runtime's group.
func NewScope(rt *armci.Runtime) *Scope { return &Scope{rt: rt} }

// Temp is [New] for an array that lasts until the scope is closed. If it cannot be made, the scope
// keeps the error, and every call on the array returns it.
func Temp[T Number](s *Scope, shape []int, options ...Option) *Array[T] {
	a, err := New[T](s.rt, shape, options...)
	return adopt(s, a, err)
}

// TempLike is [Array.Duplicate] in the manner of [Temp]. The model must be on the scope's runtime.
func TempLike[T Number](s *Scope, model *Array[T]) *Array[T] {
	if model == nil || model.rt != s.rt {
		model = &Array[T]{rt: s.rt, broken: cmp.Or(model.Err(), fault.Argument.Errorf("%v is not on the scope's runtime", model))}
	}
	a, err := model.Duplicate()
	return adopt(s, a, err)
}

func adopt[T Number](s *Scope, a *Array[T], err error) *Array[T] {
	if s.Keep(err); err != nil {
		return &Array[T]{rt: s.rt, dist: new(distribution), broken: err}
	}
	s.arrays = append(s.arrays, a.memory)
	return a
}

// Keep notes err unless the scope has an error already, and reports whether it still has none.
func (s *Scope) Keep(err error) (ok bool) {
	s.err = cmp.Or(s.err, err)
	return s.err == nil
}

// Err returns the first error that the scope has kept.
func (s *Scope) Err() error { return s.err }

// Close destroys the temporaries that are left, all in one collective, and returns the first error.
// The scope is then as new.
func (s *Scope) Close() error {
	call := comm.Call{Name: "ga.Scope.Close"}
	if s.rt == nil {
		return fault.In(call.Name, errNoRuntime())
	}
	err := s.rt.FreeAll(call, s.arrays...)
	if err == nil {
		s.arrays = nil
	}
	err, s.err = cmp.Or(s.err, err), nil
	return err
}
