package win

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/pt2pt"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/internal/shm"
)

// Window is memory that each rank of a group has opened to the others (MPI_Win). Offsets and
// lengths count elements of T.
type Window[T Element] struct{ window }

// window is the part of a Window that does not depend on its element type.
type window struct {
	targets []target
	locker  *shm.Locker
	home    job.Exposure
	group   *job.Group
	traits
	epoch
	flushes atomic.Int64
}

// target is how one rank's memory is reached.
type target struct {
	shm.Memory // Bytes is nil unless it is mapped
	peer       *pt2pt.Peer
	open       atomic.Bool // an epoch allows access
	remote     bool        // reached by pt2pt
	size       int
	key        uint64
}

// Allocate makes a window with n zeroed elements on the calling rank (MPI_Win_allocate). It is
// collective; n may differ from rank to rank, and be zero.
func Allocate[T Element](c *comm.Comm, n int, options ...Option) (*Window[T], error) {
	cfg := configure(c, "win.Allocate", kernel.KindOf[T](), options)
	size, ok := plan.Product(max(n, 0), kernel.SizeOf[T]())
	if n < 0 {
		cfg.call.Err = cmp.Or(cfg.call.Err, fault.Argument.Errorf("a length of %d is negative", n))
	} else if !ok {
		cfg.call.Err = cmp.Or(cfg.call.Err, fault.NoMemory.Errorf("%d elements of %v are past the limit of 2^60 bytes", n, kernel.KindOf[T]()))
	}
	w := new(Window[T])
	if err := w.expose(c, cfg, job.Offer{Size: size}); err != nil {
		return nil, err
	}
	return w, nil
}

func configure(c *comm.Comm, call string, kind kernel.Kind, options []Option) *config {
	cfg := &config{call: comm.Call{Name: call, Detail: kind.String()}, engines: (*job.Group)(c).Owner().Settings.Engines}
	for _, option := range options {
		option(cfg)
	}
	if cfg.engines != settings.AllEngines {
		cfg.call.Detail += ", engines " + cfg.engines.String()
	}
	return cfg
}

// expose opens the offered memory and picks an engine for each target.
func (w *window) expose(c *comm.Comm, cfg *config, offer job.Offer) error {
	w.group, w.traits = (*job.Group)(c), cfg.traits
	rank := w.group.Owner()
	w.locker, w.targets = &rank.Locker, make([]target, c.Size())
	offer.Fallible = offer.Fallible || cfg.engines&settings.Pt2pt == 0 && offer.Existing != nil
	return w.group.Expose(cfg.call, &w.home, offer, func(member int, s job.Share) error {
		t := &w.targets[member]
		t.Memory, t.size, t.key, t.peer = s.Memory, s.Size, s.Key, rank.Endpoint.Peer(w.group.Members()[member])
		switch {
		case member == w.group.Me() || s.Mapped && cfg.engines&settings.Shm != 0:
		case cfg.engines&settings.Pt2pt != 0:
			t.Memory, t.remote = shm.Memory{}, true
		default:
			return fault.Engine.Errorf("rank %d from rank %d: shm: %s; pt2pt: not among the engines chosen", member, w.group.Me(), whyNotShm(s, cfg.engines))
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

// As views a window's memory as elements of another type. The two are one window.
func As[U, T Element](w *Window[T]) *Window[U] { return (*Window[U])(w) }

// Comm returns the window's group (MPI_Win_get_group).
func (w *window) Comm() *comm.Comm { return (*comm.Comm)(w.group) }

// Name returns the name that the window was given (MPI_Win_get_name).
func (w *window) Name() string { return w.name }

// Freed reports whether the window has been freed, or the job has ended.
func (w *window) Freed() bool { return w.home.Guard.Closed() }

// Serial numbers the windows of a group in order of creation, alike on all ranks.
func (w *window) Serial() int { return w.home.Serial }

// Len returns how many elements a rank has in the window, which is 0 if there is no such rank.
func (w *Window[T]) Len(rank int) int {
	if uint(rank) >= uint(len(w.targets)) {
		return 0
	}
	return w.targets[rank].size / kernel.SizeOf[T]()
}

// Remote reports whether a rank's part of the window is reached by pt2pt.
func (w *window) Remote(rank int) bool {
	return uint(rank) < uint(len(w.targets)) && w.targets[rank].remote
}

// Local returns the caller's own part of the window, or nil once that is freed. The slice must not
// be used after the window is freed or the job ends; [Window.Borrow] rules that out.
func (w *Window[T]) Local() []T {
	if w.home.Guard.Closed() {
		return nil
	}
	return kernel.Cast[T](w.home.Memory.Bytes)
}

// Borrow lends the caller's own part of the window to use. Freeing the window meanwhile fails.
func (w *Window[T]) Borrow(use func(local []T) error) error {
	w.home.Lent.Add(1)
	defer w.home.Lent.Add(-1)
	defer w.home.Guard.Leave(w.home.Guard.Enter())
	if w.home.Guard.Closed() {
		return w.failed("Borrow", fault.Freed)
	}
	return use(kernel.Cast[T](w.home.Memory.Bytes))
}

// Stats counts what the calling rank has done with a window.
type Stats struct {
	Operations int // begun, whatever their size; a Borrow is one too
	Flushes    int
}

// Stats returns the caller's counts.
func (w *window) Stats() Stats {
	return Stats{Operations: w.home.Guard.Entered(), Flushes: int(w.flushes.Load())}
}

// Free completes all ranks' operations on the window and releases it (MPI_Win_free). It is
// collective. Later operations return [comm.ErrFreed].
func (w *window) Free() error {
	if w.home.Guard.Closed() {
		return w.failed("Free", fault.Freed)
	}
	return w.group.Withdraw(comm.Call{Name: "win.Free"}, &w.home)
}

// Any is a window of any element type.
type Any interface{ untyped() *window }

func (w *window) untyped() *window { return w }

// FreeAll frees windows of the group c in one collective, as a part of call. Windows that are
// freed already are passed over.
func FreeAll(c *comm.Comm, call comm.Call, windows ...Any) error {
	homes := make([]*job.Exposure, 0, 8)
	for _, window := range windows {
		switch w := window.untyped(); {
		case w.Comm() != c:
			call.Err = cmp.Or(call.Err, w.failed("FreeAll", fault.Argument.Errorf("it belongs to another group")))
		case !w.home.Guard.Closed():
			homes = append(homes, &w.home)
		}
	}
	return (*job.Group)(c).Withdraw(call, homes...)
}

// failed names the call and the window in err, unless that is nil.
func (w *window) failed(call string, err error) error {
	switch {
	case err == nil:
		return nil
	case w.name == "":
		return fmt.Errorf("win.%s: %w", call, err)
	}
	return fmt.Errorf("win.%s on %q: %w", call, w.name, err)
}
