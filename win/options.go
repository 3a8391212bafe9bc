package win

import (
	"cmp"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/settings"
)

// Option changes how a window is made. It takes the place of an MPI_Info key.
type Option func(*config)

type config struct {
	call        comm.Call
	name        string
	engines     settings.Engines
	atomic      bool
	synchronous bool
	alwaysOpen  bool
	scattered   bool
}

// AlwaysOpen makes a window that is for ever in the epoch of [Window.LockAll], as ARMCI's are. It
// has no state of synchronisation, so it is cheaper to make, and it refuses every call that would
// begin or end an epoch. All ranks give the same choice.
func AlwaysOpen() Option { return func(c *config) { c.alwaysOpen = true } }

// Noncontiguous lets each rank of a shared window allocate its own part, which then starts on a
// cache line of its own (alloc_shared_noncontig). All ranks give the same choice.
func Noncontiguous() Option { return func(c *config) { c.scattered = true } }

// Name names the window in errors (MPI_Win_set_name).
func Name(name string) Option { return func(c *config) { c.name = name } }

// Engine limits the window's engines further than PGAS_ENGINE, whose values it takes. All ranks
// give the same choice.
func Engine(choice string) Option {
	return func(c *config) {
		engines, err := settings.ParseEngines(choice)
		if c.engines &= engines; err != nil {
			c.call.Err = cmp.Or(c.call.Err, fault.Argument.Errorf("%w", err))
		}
	}
}

// Atomic makes the caller's puts and gets atomic for each element, like [Replace] and [AtomicGet].
func Atomic() Option { return func(c *config) { c.atomic = true } }

// Synchronous makes the caller's blocking writes return only when they have taken effect.
func Synchronous() Option { return func(c *config) { c.synchronous = true } }

// For makes the window as a part of a library's own collective call, by whose name errors and
// mismatches are then reported.
func For(call comm.Call) Option {
	return func(c *config) {
		c.call = comm.Call{Name: call.Name, Detail: call.Detail, Err: cmp.Or(call.Err, c.call.Err)}
	}
}
