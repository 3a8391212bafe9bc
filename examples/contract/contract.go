package main

import (
	"cmp"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/linalg"
	"github.com/go-pgas/pgas/internal/progress"
	"github.com/go-pgas/pgas/strided"
)

// The axes of the contraction.
const (
	i = iota
	j
	a
	b
	c
	d
)

// task is one tile on each axis, and the gets of its operands.
type task struct {
	lo, hi [6]int
	t, v   []float64
	gets   armci.Handle
}

func (k *task) box(axes ...int) (box ga.Box) {
	for _, axis := range axes {
		box.Lo, box.Hi = append(box.Lo, k.lo[axis]), append(box.Hi, k.hi[axis])
	}
	return box
}

// contract adds t[i,c,j,d] * v[a,c,b,d] to r[i,j,a,b]. It is collective.
func contract(r, t, v *ga.Array[float64], tile int, line *progress.Line) error {
	defer line.Clear()
	counter, err := ga.NewCounter(r.Runtime())
	if err != nil {
		return err
	}
	lengths, tasks := append(r.Shape(), v.Shape()[1], v.Shape()[3]), 1
	tiles := func(axis int) int { return (lengths[axis] + tile - 1) / tile }
	for axis := range lengths {
		tasks *= tiles(axis)
	}
	buffer := func(like *ga.Array[float64]) []float64 { // for its largest tile
		n := 1
		for _, length := range like.Shape() {
			n *= min(length, tile)
		}
		return make([]float64, n)
	}
	prefetch := func(k *task, number int) error {
		for axis := range lengths {
			k.lo[axis], number = number%tiles(axis)*tile, number/tiles(axis)
			k.hi[axis] = min(k.lo[axis]+tile, lengths[axis])
		}
		return cmp.Or(t.NbGet(&k.gets, k.box(i, c, j, d), k.t), v.NbGet(&k.gets, k.box(a, c, b, d), k.v))
	}

	this, ahead := &task{t: buffer(t), v: buffer(v)}, &task{t: buffer(t), v: buffer(v)}
	left, right, product, first := buffer(t), buffer(v), buffer(r), true
	for number, next := range counter.RangeAhead(tasks) {
		line.Show("task %d of %d", number+1, tasks)
		if first {
			first, err = false, prefetch(this, number)
		}
		if err == nil && next >= 0 {
			err = prefetch(ahead, next)
		}
		if err = cmp.Or(err, this.gets.Wait(), this.multiply(product, left, right)); err == nil {
			err = r.Acc(this.box(i, j, a, b), 1, product)
		}
		if err != nil {
			return err
		}
		this, ahead = ahead, this
	}
	return cmp.Or(counter.Err(), counter.Destroy())
}

// multiply sorts the tiles into the matrices left[ij,cd] and right[ab,cd], and multiplies them.
func (k *task) multiply(product, left, right []float64) error {
	tensor := func(data []float64, axes ...int) strided.Block[float64] {
		return strided.Block[float64]{Data: data, Shape: k.box(axes...).Shape()}
	}
	swapMiddle := []int{0, 2, 1, 3}
	ij, ab, cd := k.box(i, j).Len(), k.box(a, b).Len(), k.box(c, d).Len()
	return cmp.Or(
		linalg.Permute(1, tensor(k.t, i, c, j, d), swapMiddle, 0, tensor(left, i, j, c, d)),
		linalg.Permute(1, tensor(k.v, a, c, b, d), swapMiddle, 0, tensor(right, a, b, c, d)),
		linalg.LocalMatMul(linalg.NoTrans, linalg.Trans, 1,
			strided.Matrix(left, ij, cd, cd), strided.Matrix(right, ab, cd, cd), 0, strided.Matrix(product, ij, ab, ab)),
	)
}
