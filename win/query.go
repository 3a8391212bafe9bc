package win

import (
	"strconv"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/kernel"
)

// Flavour says which call made a window (MPI_WIN_CREATE_FLAVOR).
type Flavour uint8

// The flavours.
const (
	Allocated Flavour = iota // by [Allocate]
	Created                  // by [Create]
	Shared                   // by [AllocateShared]
	Dynamic                  // by [CreateDynamic]
)

func (f Flavour) String() string {
	if f > Dynamic {
		return "Flavour(" + strconv.Itoa(int(f)) + ")"
	}
	return [...]string{"allocated", "created", "shared", "dynamic"}[f]
}

// Model says how a window's memory relates to its owner's loads and stores (MPI_WIN_MODEL).
type Model string

// Unified means that there is one copy of the memory (MPI_WIN_UNIFIED). Every window has it.
const Unified Model = "unified"

// Info describes a window as the calling rank made it (MPI_Win_get_info, and MPI_Win_get_attr with
// the predefined keys). [Window.Local] is its base.
type Info struct {
	Flavour Flavour
	Model   Model
	Bytes   int    // of the caller's own part; 0 if the window is dynamic
	Unit    int    // the bytes in one step of an offset
	Engines string // those allowed, spelt as PGAS_ENGINE

	Atomic, Synchronous, AlwaysOpen, Noncontiguous bool // which options were given
}

// Info describes the window.
func (w *Window[T]) Info() Info {
	if w.group == nil {
		return Info{}
	}
	return Info{
		Flavour: w.flavour, Model: Unified, Bytes: w.bytesOn(w.group.Me()), Unit: kernel.SizeOf[T](), Engines: w.engines.String(),
		Atomic: w.atomic, Synchronous: w.synchronous, AlwaysOpen: w.alwaysOpen, Noncontiguous: w.scattered,
	}
}

// Comm returns the window's group (MPI_Win_get_group).
func (w *window) Comm() *comm.Comm { return (*comm.Comm)(w.group) }

// Name returns the window's name on the calling rank (MPI_Win_get_name).
func (w *window) Name() string {
	if name := w.renamed.Load(); name != nil {
		return *name
	}
	return w.name
}

// SetName changes that name (MPI_Win_set_name).
func (w *window) SetName(name string) { w.renamed.Store(&name) }

// Freed reports whether the window has been freed, or the job has ended.
func (w *window) Freed() bool { return w.group == nil || w.home.Guard.Closed() }

// Serial numbers the windows of a group in order of creation, alike on all ranks.
func (w *window) Serial() int { return w.home.Serial }

// Len returns how many elements a rank has in the window. That is 0 if there is no such rank, or
// the window is dynamic.
func (w *Window[T]) Len(rank int) int { return w.bytesOn(rank) / kernel.SizeOf[T]() }

func (w *window) bytesOn(rank int) int {
	if uint(rank) >= uint(len(w.targets)) || w.dynamic != nil {
		return 0
	}
	return w.targets[rank].size
}

// Remote reports whether a rank's part of the window is not mapped, so that operations on it may
// go by pt2pt.
func (w *window) Remote(rank int) bool {
	return uint(rank) < uint(len(w.targets)) && w.targets[rank].remote
}
