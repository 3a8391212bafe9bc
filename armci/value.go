package armci

// PutValue stores one element at p (ARMCI_PutValueDouble, ARMCI_NbPutValueDouble and their kin).
// Like any put, it does not wait for the target.
func (p Ptr[T]) PutValue(value T) error { return p.Put([]T{value}) }

// GetValue returns the element at p (ARMCI_GetValueDouble and its kin).
func (p Ptr[T]) GetValue() (T, error) {
	var value [1]T
	err := p.Get(value[:])
	return value[0], err
}
