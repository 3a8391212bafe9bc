package ga

// String identifies the array or patch as errors do, alike on all ranks.
func (a *Array[T]) String() string { return a.label }

// Overlaps reports whether two arrays or patches have an element in common.
func (a *Array[T]) Overlaps(b *Array[T]) bool {
	f, g := frameOf(a), frameOf(b)
	return a.memory != nil && f.overlaps(&g)
}
