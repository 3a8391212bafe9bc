package strided

import "github.com/go-pgas/pgas/win"

// Most transfers are one run, or rows of one length. These two functions recognise them for a few
// instructions an axis, and leave whatever is odd, empty or huge to the general path.

// small reports whether a length is positive, and it and n so small that their product is safe.
func small(length, n int) bool { return uint((length-1)|n) < 1<<30 }

// Contiguous returns the length of a block that is one run under both sets of strides, or else -1.
// Nil strides give -1 too.
func Contiguous(shape, here, there []int) (n int) {
	if len(here) != len(shape) || len(there) != len(shape) || shape == nil {
		return -1
	}
	n = 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if length := shape[axis]; length != 1 {
			if uint((length-1)|n) >= 1<<30 || here[axis] != n || there[axis] != n {
				return -1
			}
			n *= length
		}
	}
	return n
}

// fold returns a block as rows, if that is what its axes come to under both sets of strides.
func fold(shape, here, there []int) (rows win.Rows, ok bool) {
	if here != nil && len(here) != len(shape) || there != nil && len(there) != len(shape) || shape == nil {
		return rows, false
	}
	rows.Count, rows.Length = 1, 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		length, packed := shape[axis], rows.Count*rows.Length
		if length == 1 {
			continue
		}
		local, remote := packed, packed
		if here != nil {
			local = here[axis]
		}
		if there != nil {
			remote = there[axis]
		}
		switch {
		case !small(length, packed|local|remote):
			return rows, false
		case rows.Count == 1 && local == packed && remote == packed:
			rows.Length *= length
		case rows.Count == 1:
			rows.Count, rows.LocalStride, rows.Stride = length, local, remote
		case local == rows.Count*rows.LocalStride && remote == rows.Count*rows.Stride:
			rows.Count *= length
		default:
			return rows, false
		}
	}
	return rows, true
}
