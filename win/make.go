package win

import (
	"cmp"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/internal/shm"
)

// Allocate makes a window with n zeroed elements on the calling rank (MPI_Win_allocate). It is
// collective; n may differ from rank to rank, and be zero.
func Allocate[T Element](c *comm.Comm, n int, options ...Option) (*Window[T], error) {
	w := newWindow[T](c, "win.Allocate", options)
	size, err := bytesIn[T](n)
	w.object(err)
	return w.made(w.expose(job.Offer{Size: size}))
}

// Create makes a window over the caller's own data, which may be empty (MPI_Win_create). It is
// collective. Memory from [Alloc] is as fast as that of [Allocate]; any other is reached by system
// calls or by pt2pt.
func Create[T Element](c *comm.Comm, data []T, options ...Option) (*Window[T], error) {
	w := newWindow[T](c, "win.Create", options)
	if data == nil {
		data = []T{}
	}
	return w.made(w.expose(job.Offer{Existing: kernel.Bytes(data), Fallible: w.engines&settings.Pt2pt == 0}))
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
func newWindow[T Element](c *comm.Comm, call string, options []Option) *Window[T] {
	w := new(Window[T])
	w.group = (*job.Group)(c)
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
	return w, nil
}

// expose opens the offered memory and picks an engine for each target.
func (w *window) expose(offer job.Offer) error {
	endpoint := w.group.Owner().Endpoint
	return w.group.Expose(w.call, &w.home, offer, func(member int, s job.Share) error {
		t := &w.targets[member]
		t.Memory, t.size, t.key, t.peer = s.Memory, s.Size, s.Key, endpoint.Peer(w.group.Members()[member])
		if w.alwaysOpen {
			t.open.Store(true)
		}
		switch {
		case member == w.group.Me() || s.Mapped && w.engines&settings.Shm != 0:
		case w.engines&settings.Pt2pt != 0:
			t.Memory, t.remote = shm.Memory{}, true
		default:
			return fault.Engine.Errorf("rank %d from rank %d: shm: %s; pt2pt: not among the engines chosen", member, w.group.Me(), whyNotShm(s, w.engines))
		}
		return nil
	})
}

func whyNotShm(s job.Share, engines settings.Engines) string {
	switch {
	case engines&settings.Shm == 0:
		return "not among the engines chosen"
	case s.Locks == nil:
		return "it is on another host"
	}
	return "its memory is not shared"
}
