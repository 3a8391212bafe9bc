package strided

import "github.com/go-pgas/pgas/win"

// Most transfers are one run, or rows of one length. These functions recognise them for a few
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

// fold returns what the last axes of a block come to as rows, under both sets of strides, and how
// many axes are left before those. That is -1 if the block is not for a short path.
func fold(shape, here, there []int) (rows win.Rows, left int) {
	if here != nil && len(here) != len(shape) || there != nil && len(there) != len(shape) || shape == nil {
		return rows, -1
	}
	rows.Count, rows.Length = 1, 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		length, packed := shape[axis], rows.Count*rows.Length
		if length == 1 {
			continue
		}
		local, remote := strideOr(here, axis, packed), strideOr(there, axis, packed)
		switch {
		case !small(length, packed|local|remote):
			return rows, -1
		case rows.Count == 1 && local == packed && remote == packed:
			rows.Length *= length
		case rows.Count == 1:
			rows.Count, rows.LocalStride, rows.Stride = length, local, remote
		case local == rows.Count*rows.LocalStride && remote == rows.Count*rows.Stride:
			rows.Count *= length
		default:
			return rows, axis + 1
		}
	}
	return rows, 0
}

// repeats appends the axes that fold has left around a packed number of elements, innermost first.
// It returns nil if they are not for a short path.
func repeats(outer []win.Repeat, shape, here, there []int, packed int) []win.Repeat {
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if length := shape[axis]; !small(length, packed) {
			return nil
		} else if length > 1 {
			outer = append(outer, win.Repeat{Count: length, Stride: strideOr(there, axis, packed), LocalStride: strideOr(here, axis, packed)})
			packed *= length
		}
	}
	return outer
}

func strideOr(strides []int, axis, packed int) int {
	if strides == nil {
		return packed
	}
	return strides[axis]
}
