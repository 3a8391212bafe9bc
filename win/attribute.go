package win

import (
	"cmp"
	"slices"
	"sync"

	"github.com/go-pgas/pgas/internal/fault"
)

// Key names a value of type V that a library keeps with windows, on one rank
// (MPI_Win_create_keyval). Keys are told apart by their address; the zero value is ready for use.
type Key[V any] struct {
	// OnDelete, if set, is given a value that has been replaced or deleted, or whose window has
	// been freed. Its error is returned by the call that caused it.
	OnDelete func(V) error
}

// attributes are a window's values, oldest first.
type attributes struct {
	mu   sync.Mutex
	list []attribute
}

// attribute is a *keyed[V], for any V.
type attribute interface{ discard() error }

type keyed[V any] struct {
	key   *Key[V]
	value V
}

func (a *keyed[V]) discard() error {
	if a == nil || a.key.OnDelete == nil {
		return nil
	}
	return a.key.OnDelete(a.value)
}

// find returns k's attribute and its index, or nil. The caller holds the lock.
func (k *Key[V]) find(all *attributes) (*keyed[V], int) {
	for i, a := range all.list {
		if a, ok := a.(*keyed[V]); ok && a.key == k {
			return a, i
		}
	}
	return nil, 0
}

// Get returns the value that a window has for k (MPI_Win_get_attr).
func (k *Key[V]) Get(w Any) (value V, found bool) {
	all := &w.untyped().attributes
	all.mu.Lock()
	defer all.mu.Unlock()
	if a, _ := k.find(all); a != nil {
		return a.value, true
	}
	return value, false
}

// Set gives a window a value for k (MPI_Win_set_attr).
func (k *Key[V]) Set(w Any, value V) error {
	return w.untyped().failed("Key.Set", k.replace(w.untyped(), &keyed[V]{k, value}))
}

// Delete removes a window's value for k, if it has one (MPI_Win_delete_attr).
func (k *Key[V]) Delete(w Any) error {
	return w.untyped().failed("Key.Delete", k.replace(w.untyped(), nil))
}

func (k *Key[V]) replace(w *window, next *keyed[V]) error {
	all := &w.attributes
	all.mu.Lock()
	if w.Freed() {
		all.mu.Unlock()
		return fault.Freed
	}
	old, i := k.find(all)
	if old != nil {
		all.list = slices.Delete(all.list, i, i+1)
	}
	if next != nil {
		all.list = append(all.list, next)
	}
	all.mu.Unlock()
	return old.discard()
}

// clear discards all values, newest first.
func (all *attributes) clear() (err error) {
	all.mu.Lock()
	list := all.list
	all.list = nil
	all.mu.Unlock()
	for _, a := range slices.Backward(list) {
		err = cmp.Or(err, a.discard())
	}
	return err
}
