package ga

// String identifies the array or patch as errors do, alike on all ranks.
func (a *Array[T]) String() string { return a.label }

// Overlaps reports whether two arrays or patches have an element in common.
func (a *Array[T]) Overlaps(b *Array[T]) bool {
	if a.memory == nil || a.memory != b.memory {
		return false
	}
	for axis, lo := range a.origin {
		if max(lo, b.origin[axis]) >= min(lo+a.shape[axis], b.origin[axis]+b.shape[axis]) {
			return false
		}
	}
	return true
}
