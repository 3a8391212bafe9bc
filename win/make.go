package win

import (
	"cmp"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/crossmem"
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
	return w.made(w.expose(job.Offer{Size: size}, nil))
}

// Create makes a window over the caller's own data, which may be empty (MPI_Win_create). It is
// collective. Memory from [Alloc] is as fast as that of [Allocate]; any other is reached by system
// calls or by pt2pt.
func Create[T Element](c *comm.Comm, data []T, options ...Option) (*Window[T], error) {
	w := newWindow[T](c, Created, "win.Create", options)
	if data == nil {
		data = []T{}
	}
	return w.made(w.exposeExisting(kernel.Bytes(data)))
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
	w.group, w.flavour = (*job.Group)(c), flavour
	w.flushes.Open()
	rank := w.group.Owner()
	w.locker, w.targets = &rank.Locker, make([]target, c.Size())
	w.call.Name, w.call.Detail, w.engines = call, kernel.KindOf[T]().String(), rank.Settings.Engines
	for _, option := range options {
		option(&w.config)
	}
	if w.engines != rank.Settings.Engines {
		w.call.Detail += ", engines " + w.engines.String()
	}
	if w.alwaysOpen && w.call.Name == call { // a library's own call implies it
		w.call.Detail += ", always open"
	}
	return w
}

// object makes the window's creation fail on all ranks, unless err is nil.
func (c *config) object(err error) { c.call.Err = cmp.Or(c.call.Err, err) }

// made completes a window whose memory has been exposed, unless that failed.
func (w *Window[T]) made(err error) (*Window[T], error) {
	if err != nil {
		return nil, err
	}
	if !w.alwaysOpen || w.dynamic != nil {
		if err := w.addControl(); err != nil {
			return nil, cmp.Or(w.group.Withdraw(w.call, &w.home), err)
		}
	}
	return w, nil
}

// exposeExisting is expose for memory that may be ordinary Go memory.
func (w *window) exposeExisting(memory []byte) error {
	var mine crossmem.Card
	if w.group.Owner().Settings.CrossMemory {
		mine = w.token.Card()
	}
	cards := make([]int64, len(mine)*len(w.targets))
	if err := w.group.Allgather(w.call, kernel.Mixed, kernel.Bytes(mine[:]), kernel.Bytes(cards)); err != nil {
		return err
	}
	if mine == (crossmem.Card{}) || w.engines&settings.Shm == 0 {
		cards = nil
	}
	return w.expose(job.Offer{Existing: memory, Fallible: w.engines&settings.Pt2pt == 0}, cards)
}

// expose opens the offered memory and picks an engine for each target. It probes the processes
// whose memory may not be mappable, if it is given their cards.
func (w *window) expose(offer job.Offer, cards []int64) error {
	endpoint := w.group.Owner().Endpoint
	return w.group.Expose(w.call, &w.home, offer, func(member int, s job.Share) error {
		t, own := &w.targets[member], member == w.group.Me()
		t.Memory, t.size, t.key, t.peer = s.Memory, s.Size, s.Key, endpoint.Peer(w.group.Members()[member])
		if w.alwaysOpen {
			t.open.Store(true)
		}
		if cards != nil && !own && s.Locks != nil && (!s.Mapped || w.dynamic != nil) {
			t.process = crossmem.Probe(crossmem.Card(cards[member*len(crossmem.Card{}):]))
		}
		switch {
		case own || s.Mapped && w.engines&settings.Shm != 0:
		case w.engines&settings.Pt2pt != 0 || t.process != nil:
			t.Bytes, t.remote = nil, true
		default:
			return w.unreachable(member)
		}
		return nil
	})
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
