package ga

// Patch returns a view of a box of the array, indexed from 0 (the _patch calls of Global Arrays).
// It shares the array's elements and takes every call that an array does, except Destroy. If the
// box does not fit, every call on the view returns that error.
func (a *Array[T]) Patch(box Box) *Array[T] {
	patch := *a
	patch.isPatch, patch.label = true, a.label+" "+box.String()
	var w walk
	var packed [MaxDims]int
	if _, ok := a.aim(&w, &box, &packed); !ok {
		patch.shape, patch.origin, patch.memory, patch.broken = nil, nil, nil, a.misfit(&box)
		return &patch
	}
	patch.shape, patch.origin = box.Shape(), append([]int(nil), w.lo[:len(a.shape)]...)
	return &patch
}
