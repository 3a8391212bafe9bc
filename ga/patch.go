package ga

import "slices"

// Patch returns a view of a box of the array, indexed from 0 (the _patch calls of Global Arrays).
// It shares the array's elements and takes every call that an array does, except Destroy. If the
// box does not fit, every call on the view returns that error.
func (a *Array[T]) Patch(box Box) *Array[T] {
	patch := &Array[T]{dist: a.dist, rt: a.rt, name: a.name, label: a.label + " " + box.String(), isPatch: true}
	var w walk
	var packed [MaxDims]int
	if _, ok := a.aim(&w, &box, &packed); !ok {
		patch.broken = a.misfit(&box)
		return patch
	}
	patch.memory, patch.shape, patch.origin = a.memory, box.Shape(), slices.Clone(w.lo[:len(a.shape)])
	return patch
}

// Overlaps reports whether two arrays or patches have an element in common.
func (a *Array[T]) Overlaps(b *Array[T]) bool {
	f, g := frameOf(a), frameOf(b)
	return a.memory != nil && f.overlaps(&g)
}
