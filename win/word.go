package win

import (
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/kernel"
)

// word is an atomic value whose Store only releases. A fence for each would double the cost of an
// epoch. Wherever a later load must not overtake the change, CompareAndSwap makes it.
type word struct{ value uint32 }

func (w *word) Load() uint32       { return atomic.LoadUint32(&w.value) }
func (w *word) Store(value uint32) { kernel.StoreRelease(&w.value, value) }

func (w *word) CompareAndSwap(old, value uint32) bool {
	return atomic.CompareAndSwapUint32(&w.value, old, value)
}

// flag is a word that holds a truth value.
type flag struct{ value uint32 }

func (f *flag) Load() bool { return atomic.LoadUint32(&f.value) != 0 }

func (f *flag) Store(set bool) {
	var value uint32
	if set {
		value = 1
	}
	kernel.StoreRelease(&f.value, value)
}

// Take clears f, and reports whether it was set.
func (f *flag) Take() bool { return atomic.CompareAndSwapUint32(&f.value, 1, 0) }
