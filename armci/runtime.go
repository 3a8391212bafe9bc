package armci

import (
	"cmp"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/pt2pt"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// Runtime is ARMCI on one group of ranks. A job may have any number of them, each with its own
// settings.
type Runtime struct {
	comm     *comm.Comm
	peers    []*pt2pt.Peer // by rank, so that a fence with nothing to do is one load
	unfenced *guard.Debt
	methods  strided.Config
	*family
	parent   *Runtime // nil unless the runtime made its group, and so must free it
	children children

	// Only collectives touch the rest, and those are called one at a time.
	live   []*holding
	closed bool
}

// family is what a runtime shares with those on its sub-groups.
type family struct {
	settings  settings.ARMCI
	options   []win.Option // of every allocation's window
	allocated atomic.Int64 // bytes on this rank, counted only under ARMCI_SHM_LIMIT
}

// New starts a runtime on a group, with the ARMCI_* settings of the environment and the options
// (ARMCI_Init_mpi_comm). It is collective. Settings may differ from rank to rank, except
// ARMCI_USE_WIN_ALLOCATE and ARMCI_NONCOLLECTIVE_GROUPS.
func New(c *comm.Comm, options ...Option) (*Runtime, error) {
	overrides := make([]settings.Override, len(options))
	for i, option := range options {
		overrides[i] = settings.Override(option)
	}
	s, err := settings.LoadARMCI(os.Environ(), overrides...)
	call := comm.Call{
		Name:   "armci.New",
		Detail: fmt.Sprintf("ARMCI_USE_WIN_ALLOCATE=%t, ARMCI_NONCOLLECTIVE_GROUPS=%t", s.UseWinAllocate, s.NoncollectiveGroups),
	}
	if err != nil {
		call.Err = fault.Argument.Errorf("%w", err)
	} else if c.Rank() == 0 {
		call.Err = report(s)
	}
	if err := c.Agree(call); err != nil {
		return nil, err
	}
	return newRuntime(c, &family{settings: s, options: windowOptions(&s)}, nil), nil
}

func newRuntime(c *comm.Comm, f *family, parent *Runtime) *Runtime {
	s, group := &f.settings, (*job.Group)(c)
	rt := &Runtime{comm: c, peers: make([]*pt2pt.Peer, c.Size()), family: f, parent: parent, methods: strided.Config{
		Method: s.StridedMethod,
		Vector: iov.Config{Method: s.IOVMethod, Limit: s.BatchedLimit, Chunk: s.DatatypeChunk},
	}}
	rt.unfenced = &group.Owner().Unfenced
	for rank, member := range group.Members() {
		rt.peers[rank] = group.Owner().Endpoint.Peer(member)
	}
	return rt
}

func windowOptions(s *settings.ARMCI) []win.Option {
	options := []win.Option{win.AlwaysOpen()}
	if s.RMAAtomicity {
		options = append(options, win.Atomic())
	}
	if s.NoFlushLocal {
		options = append(options, win.Synchronous())
	}
	return options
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

// Close frees the allocations and mutexes that are left, and closes the runtimes on sub-groups
// (ARMCI_Finalize). On a sub-group it then frees the group (ARMCI_Group_free). It is collective. The
// end of the job makes it needless.
func (rt *Runtime) Close() error {
	const call = "armci.Close"
	if err := rt.checkOpen(); err != nil {
		return fault.In(call, err)
	}
	all := make([]Allocated, len(rt.live))
	for i, h := range rt.live {
		all[i] = h
	}
	if err := rt.FreeAll(comm.Call{Name: call}, all...); err != nil {
		return err
	}
	if err := rt.comm.Agree(comm.Call{Name: call, Err: rt.children.close()}); err != nil {
		return err
	}
	if rt.parent != nil {
		if err := rt.comm.Free(); err != nil {
			return fault.In(call, err)
		}
		rt.parent.children.remove(rt)
	}
	rt.closed = true
	return nil
}

func (rt *Runtime) checkOpen() error {
	if rt.Comm() == nil {
		return fault.Freed.Errorf("the runtime is nil, as it is for a rank that is not in its group")
	}
	if rt.closed {
		return fault.Freed.Errorf("the runtime is closed")
	}
	return nil
}

// Comm returns the runtime's group, for messages and reductions.
func (rt *Runtime) Comm() *comm.Comm {
	if rt == nil {
		return nil
	}
	return rt.comm
}

// Rank returns the caller's number in the group (armci_msg_me, GA_Nodeid).
func (rt *Runtime) Rank() int { return rt.Comm().Rank() }

// Size returns the number of ranks in the group (armci_msg_nproc, GA_Nnodes).
func (rt *Runtime) Size() int { return rt.Comm().Size() }

// Fence returns when the caller's operations on a rank, unwaited ones too, have taken effect and
// are visible to all (ARMCI_Fence, ARMCI_WaitProc).
func (rt *Runtime) Fence(rank int) error {
	if uint(rank) < uint(len(rt.peers)) && rt.peers[rank].Settled() {
		rt.unfenced.Pay()
		return nil
	}
	return fault.In("armci.Fence", win.Complete(rt.comm, rank))
}

// AllFence is Fence for all ranks at once (ARMCI_AllFence, ARMCI_WaitAll).
func (rt *Runtime) AllFence() error { return fault.In("armci.AllFence", win.CompleteAll(rt.comm)) }

// Barrier returns when all ranks have called it and all their operations have taken effect
// (ARMCI_Barrier, GA_Sync).
func (rt *Runtime) Barrier() error { return rt.Agree(comm.Call{Name: "armci.Barrier"}) }

// Agree is a Barrier in the name of a library's own collective call; see [comm.Comm.Agree].
func (rt *Runtime) Agree(call comm.Call) error {
	if rt.Comm() == nil {
		return fault.In(call.Name, rt.checkOpen())
	}
	if err := win.CompleteAll(rt.comm); err != nil || rt.closed {
		call.Err = cmp.Or(call.Err, err, rt.checkOpen())
	}
	return rt.comm.Agree(call)
}
