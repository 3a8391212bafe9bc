package armci

import (
	"cmp"
	"container/list"
	"fmt"
	"os"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// Runtime is ARMCI on one group of ranks. A job may have any number of them, each with its own
// settings.
type Runtime struct {
	comm     *comm.Comm
	methods  strided.Config
	settings settings.ARMCI

	// Only collectives touch the rest, and those are called one at a time.
	live   list.List // of Allocated, oldest first
	closed bool
}

// New starts a runtime on a group, with the ARMCI_* settings of the environment and the options
// (ARMCI_Init_mpi_comm). It is collective.
func New(c *comm.Comm, options ...Option) (*Runtime, error) {
	overrides := make([]settings.Override, len(options))
	for i, option := range options {
		overrides[i] = settings.Override(option)
	}
	call := comm.Call{Name: "armci.New"}
	s, err := settings.LoadARMCI(os.Environ(), overrides...)
	if err != nil {
		call.Err = fault.Argument.Errorf("%w", err)
	} else if c.Rank() == 0 {
		call.Err = report(s)
	}
	if err := c.Agree(call); err != nil {
		return nil, err
	}
	return newRuntime(c, s), nil
}

func newRuntime(c *comm.Comm, s settings.ARMCI) *Runtime {
	return &Runtime{comm: c, settings: s, methods: strided.Config{
		Method: s.StridedMethod,
		Vector: iov.Config{Method: s.IOVMethod, Limit: s.BatchedLimit, Chunk: s.DatatypeChunk},
	}}
}

func report(s settings.ARMCI) error {
	for _, warning := range s.Warnings {
		fmt.Fprintln(os.Stderr, "pgas: warning:", warning)
	}
	if s.Verbose > 0 {
		return settings.Format(os.Stdout, s.Entries)
	}
	return nil
}

// Close frees the allocations that are left (ARMCI_Finalize). It is collective. The end of the job
// makes it needless.
func (rt *Runtime) Close() error {
	var all []Allocated
	for e := rt.live.Front(); e != nil; e = e.Next() {
		all = append(all, e.Value.(Allocated))
	}
	err := rt.FreeAll(comm.Call{Name: "armci.Close"}, all...)
	rt.closed = rt.closed || err == nil
	return err
}

func (rt *Runtime) checkOpen() error {
	if rt.closed {
		return fault.Freed.Errorf("the runtime is closed")
	}
	return nil
}

// Comm returns the runtime's group, for messages and reductions.
func (rt *Runtime) Comm() *comm.Comm { return rt.comm }

// Rank returns the caller's number in the group (armci_msg_me, GA_Nodeid).
func (rt *Runtime) Rank() int { return rt.comm.Rank() }

// Size returns the number of ranks in the group (armci_msg_nproc, GA_Nnodes).
func (rt *Runtime) Size() int { return rt.comm.Size() }

// Fence returns when the caller's operations on a rank, unwaited ones too, have taken effect and
// are visible to all (ARMCI_Fence).
func (rt *Runtime) Fence(rank int) error { return fault.In("armci.Fence", win.Complete(rt.comm, rank)) }

// AllFence is Fence for all ranks at once (ARMCI_AllFence).
func (rt *Runtime) AllFence() error { return fault.In("armci.AllFence", win.CompleteAll(rt.comm)) }

// Barrier returns when all ranks have called it and all their operations have taken effect
// (ARMCI_Barrier, GA_Sync).
func (rt *Runtime) Barrier() error { return rt.Agree(comm.Call{Name: "armci.Barrier"}) }

// Agree is a Barrier in the name of a library's own collective call; see [comm.Comm.Agree].
func (rt *Runtime) Agree(call comm.Call) error {
	if err := win.CompleteAll(rt.comm); err != nil || rt.closed {
		call.Err = cmp.Or(call.Err, err, rt.checkOpen())
	}
	return rt.comm.Agree(call)
}
