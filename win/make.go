package win

import (
	"cmp"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/settings"
)

// Allocate makes a window with n zeroed elements on the calling rank (MPI_Win_allocate). It is
// collective; n may differ from rank to rank, and be zero.
func Allocate[T Element](c *comm.Comm, n int, options ...Option) (*Window[T], error) {
	w := newWindow[T](c, Allocated, "win.Allocate", options)
	size, err := bytesIn[T](n)
	w.object(err)
	return w.unless(w.expose(job.Offer{Size: size}))
}

// Create makes a window over the caller's own data, which may be empty (MPI_Win_create). It is
// collective. Memory from [Alloc] or from another window is as fast as that of [Allocate]; any
// other is reached by system calls or by pt2pt.
func Create[T Element](c *comm.Comm, data []T, options ...Option) (*Window[T], error) {
	w := newWindow[T](c, Created, "win.Create", options)
	if data == nil {
		data = []T{}
	}
	return w.unless(w.expose(job.Offer{Existing: kernel.Bytes(data), Fallible: w.engines&settings.Pt2pt == 0}))
}

func bytesIn[T Element](n int) (int, error) {
	if n < 0 {
		return 0, fault.Argument.Errorf("a length of %d is negative", n)
	}
	if size, ok := plan.Product(n, kernel.SizeOf[T]()); ok {
		return size, nil
	}
	return 0, fault.NoMemory.Errorf("%d elements of %v are past the limit of 2^60 bytes", n, kernel.KindOf[T]())
}

// newWindow returns a window that has its options but no memory.
func newWindow[T Element](c *comm.Comm, flavour Flavour, call string, options []Option) *Window[T] {
	w := new(Window[T])
	w.join((*job.Group)(c))
	all := w.group.Owner().Settings.Engines
	w.flavour, w.call.Name, w.call.Detail, w.engines = flavour, call, kernel.KindOf[T]().String(), all
	for _, option := range options {
		option(&w.config)
	}
	if w.engines != all {
		w.call.Detail += ", engines " + w.engines.String()
	}
	if w.alwaysOpen && w.call.Name == call { // a library's own call implies it
		w.call.Detail += ", always open"
	}
	return w
}

func (w *window) join(g *job.Group) {
	rank := g.Owner()
	w.group, w.locker, w.unfenced, w.targets = g, &rank.Locker, &rank.Unfenced, make([]target, len(g.Members()))
	w.flushes.Open()
}

// object makes the window's creation fail on all ranks, unless err is nil.
func (c *config) object(err error) { c.call.Err = cmp.Or(c.call.Err, err) }

// unless returns w, or else the error that ended its creation.
func (w *Window[T]) unless(err error) (*Window[T], error) {
	if err != nil {
		return nil, err
	}
	return w, nil
}

// expose opens the offered memory and the window's control words, if it needs any. It is
// collective.
func (w *window) expose(offer job.Offer) error {
	if !w.alwaysOpen || w.dynamic != nil {
		offer.AnnexSize = w.addControl()
	}
	err := w.group.Expose(w.call, &w.home, offer, func(member int, s job.Share) error {
		if s.Annex {
			return w.control.take(member, &s)
		}
		return w.take(member, &s)
	})
	if err == nil && !w.alwaysOpen {
		w.epochs = newEpochs(w.control)
	}
	return err
}

// take picks the engine for a member's memory.
func (w *window) take(member int, s *job.Share) error {
	owner, rank := w.group.Owner(), w.group.Members()[member]
	t, own, useShm := &w.targets[member], member == w.group.Me(), w.engines&settings.Shm != 0
	t.Memory, t.size, t.key, t.peer = s.Memory, s.Size, s.Key, owner.Endpoint.Peer(rank)
	t.open.Store(w.alwaysOpen)
	if useShm && !own && s.Locks != nil && (!s.Mapped || w.dynamic != nil) {
		t.process = owner.Process(rank)
	}
	switch {
	case own || s.Mapped && useShm:
	case w.engines&settings.Pt2pt != 0 || t.process != nil:
		t.Bytes, t.remote = nil, true
	default:
		return w.unreachable(member)
	}
	return nil
}

// unreachable explains why a rank's memory, which is not mapped, cannot be reached without pt2pt.
func (w *window) unreachable(rank int) error {
	return fault.Engine.Errorf("rank %d from rank %d: shm: %s; pt2pt: not among the engines chosen", rank, w.group.Me(), w.whyNotShm(rank))
}

func (w *window) whyNotShm(rank int) string {
	switch {
	case w.engines&settings.Shm == 0:
		return "not among the engines chosen"
	case !w.group.Owner().SharesHost(w.group.Members()[rank]):
		return "it is on another host"
	}
	return "its memory is not from win.Alloc, and process_vm_readv and process_vm_writev are off or do not work"
}
