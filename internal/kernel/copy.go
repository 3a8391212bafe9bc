package kernel

// Copy copies src to the start of dst, which must be long enough. The two may overlap.
func Copy(dst, src []byte) { copy(dst[:len(src):len(dst)], src) }

// CopyRows copies the runs in order, each as Copy does.
func CopyRows(dst, src []byte, r Rows) {
	if r.check(len(dst), len(src)) {
		copyGeneric(dst, src, r)
	}
}

func copyGeneric(dst, src []byte, r Rows) {
	for i := range r.Count {
		copy(row[byte](dst, src, &r, i))
	}
}

// Fill sets every element of dst to v.
func Fill[T Element](dst []T, v T) {
	for i := range dst {
		dst[i] = v
	}
}

// Name returns the instruction set in use: "AVX-512", "AVX2" or "generic".
func Name() string { return "generic" }
