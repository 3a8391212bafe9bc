package main

import "github.com/go-pgas/pgas/ga"

// rows is the bare form of a transfer: runs of one length, at places that were worked out
// beforehand, and a packed buffer.
type rows[T ga.Number] struct {
	memory, packed []T
	starts         []int
	length         int
}

// rowsOf returns the rows of a box in a local array of some shape.
func rowsOf[T ga.Number](shape []int, box ga.Box) *rows[T] {
	starts, size, last := []int{0}, 1, len(shape)-1
	for axis, length := range shape {
		var next []int
		for _, start := range starts {
			for i := box.Lo[axis]; i < box.Hi[axis] && (axis < last || i == box.Lo[axis]); i++ {
				next = append(next, start*length+i)
			}
		}
		starts, size = next, size*length
	}
	return rowsAt[T](size, starts, box.Hi[last]-box.Lo[last])
}

func rowsAt[T ga.Number](size int, starts []int, length int) *rows[T] {
	return &rows[T]{filled[T](size, 1), filled[T](len(starts)*length, 1), starts, length}
}

// scattered returns the rows of count runs that are spread over size elements.
func scattered[T ga.Number](size, count, length int) *rows[T] {
	starts := make([]int, count)
	for i := range starts {
		starts[i] = i * 7919 % (size / length) * length
	}
	return rowsAt[T](size, starts, length)
}

func (r *rows[T]) get() {
	packed, memory, n := r.packed, r.memory, r.length
	if n == 1 {
		for i, start := range r.starts {
			packed[i] = memory[start]
		}
		return
	}
	for i, start := range r.starts {
		copy(packed[i*n:][:n], memory[start:])
	}
}

func (r *rows[T]) put() {
	packed, memory, n := r.packed, r.memory, r.length
	if n == 1 {
		for i, start := range r.starts {
			memory[start] = packed[i]
		}
		return
	}
	for i, start := range r.starts {
		copy(memory[start:], packed[i*n:][:n])
	}
}

func (r *rows[T]) acc() {
	packed, memory, n := r.packed, r.memory, r.length
	for i, start := range r.starts {
		row := memory[start:][:n]
		for j, value := range packed[i*n:][:n] {
			row[j] += 2 * value
		}
	}
}

// The loops below are the bare forms of the collective mathematics.

func add[T ga.Number](dst, x, y []T) {
	for i := range dst {
		dst[i] = 2*x[i] + 3*y[i]
	}
}

func dot[T ga.Number](x, y []T) (sum T) {
	for i, value := range x {
		sum += value * y[i]
	}
	return sum
}

func sum[T ga.Number](x []T) (sum T) {
	for _, value := range x {
		sum += value
	}
	return sum
}

// transpose works in tiles, on a source of so many rows.
func transpose[T ga.Number](dst, src []T, rows int) {
	const tile = 16
	cols := len(src) / rows
	for top := 0; top < rows; top += tile {
		for j := range cols {
			for i := top; i < min(top+tile, rows); i++ {
				dst[j*rows+i] = src[i*cols+j]
			}
		}
	}
}
