package win

import (
	"fmt"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/crossmem"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/pt2pt"
	"github.com/go-pgas/pgas/internal/shm"
)

// Window is memory that each rank of a group has opened to the others (MPI_Win). Offsets and
// lengths count elements of T. The zero value is like a window that has been freed.
type Window[T Element] struct{ window }

// window is the part of a Window that does not depend on its element type.
type window struct {
	targets []target
	locker  *shm.Locker
	home    job.Exposure
	group   *job.Group
	config
	flavour    Flavour
	listed     bool           // while FreeAll collects its windows
	control    *Window[int64] // nil if neither of the next two is needed
	epochs     *epochs        // nil if the window is always open
	dynamic    *dynamic       // nil for the other flavours
	whole      []byte         // all ranks' memory, if that is contiguous
	attributes attributes
	renamed    atomic.Pointer[string]
	unfenced   *guard.Debt
	flushes    guard.Guard // only counts, which costs its owner no atomic instruction
}

// target is how one rank's memory is reached.
type target struct {
	shm.Memory // Bytes is nil unless it is mapped
	peer       *pt2pt.Peer
	open       flag // an epoch allows access
	remote     bool // not mapped
	size       int
	key        uint64
	process    *crossmem.Process // reaches it, if it is remote but on this host
}

// As views a window's memory as elements of another type. The two are one window.
func As[U, T Element](w *Window[T]) *Window[U] { return (*Window[U])(w) }

func (w *window) own() *target { return &w.targets[w.group.Me()] }

// Local returns the caller's own part of the window, or nil once that is freed. The slice must not
// be used after the window is freed or the job ends; [Window.Borrow] rules that out.
func (w *Window[T]) Local() []T {
	if w.Freed() {
		return nil
	}
	return kernel.Cast[T](w.own().Bytes)
}

// Borrow lends the caller's own part of the window to use. Freeing the window meanwhile fails.
func (w *Window[T]) Borrow(use func(local []T) error) error {
	w.home.Lent.Add(1)
	defer w.home.Lent.Add(-1)
	defer w.home.Guard.Leave(w.home.Guard.Enter())
	if w.Freed() {
		return w.failed("Borrow", fault.Freed)
	}
	return use(kernel.Cast[T](w.own().Bytes))
}

// Stats counts what the calling rank has done with a window.
type Stats struct {
	Operations int // begun, whatever their size; a Borrow is one too
	Flushes    int
}

// Stats returns the caller's counts.
func (w *window) Stats() Stats {
	return Stats{Operations: w.home.Guard.Entered(), Flushes: w.flushes.Entered()}
}

// failed names the call and the window in err, unless that is nil.
func (w *window) failed(call string, err error) error {
	if err == nil {
		return nil
	}
	return w.blame(call, err)
}

func (w *window) blame(call string, err error) error {
	if w.Name() == "" {
		return fmt.Errorf("win.%s: %w", call, err)
	}
	return fmt.Errorf("win.%s on %q: %w", call, w.Name(), err)
}

// refused is failed for an operation.
func (w *window) refused(op Op, err error) error {
	if err == nil {
		return nil
	}
	return w.failed(op.call(), err)
}
