package main

import (
	"fmt"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/strided"
)

const (
	edge  = 1024 // of the matrix on each side, whose top left corner moves
	scale = 2.0

	acc, put, get = "acc", "put", "get"
)

// bench moves blocks between a private matrix of rank 0 and a shared one of the target.
type bench struct {
	rt     *armci.Runtime
	op     string
	target int
	memory *armci.Allocation[float64]
	local  []float64
}

func newBench(rt *armci.Runtime, op string) (b *bench, err error) {
	b = &bench{rt: rt, op: op, target: rt.Size() - 1}
	if rt.Rank() == 0 {
		b.local = make([]float64, edge*edge)
	}
	n := 0
	if rt.Rank() == b.target {
		n = edge * edge
	}
	b.memory, err = armci.Malloc[float64](rt, n)
	return b, err
}

// microseconds times one size of block, to local and to remote completion.
func (b *bench) microseconds(rows, cols int) (local, remote float64, err error) {
	c := timing.Case{Prepare: b.reset, Verify: func(times int) error { return b.verify(rows, cols, times) }}
	c.Loop = b.loop(rows, cols, false)
	unfenced, err := c.Time(b.rt)
	if err != nil {
		return 0, 0, err
	}
	c.Loop = b.loop(rows, cols, true)
	fenced, err := c.Time(b.rt)
	return unfenced.Nanoseconds / 1000, fenced.Nanoseconds / 1000, err
}

func (b *bench) loop(rows, cols int, fence bool) timing.Loop {
	there, block, strides := b.memory.At(b.target), strided.Matrix(b.local, rows, cols, edge), []int{edge, 1}
	transfer := map[string]func() error{
		acc: func() error { return there.AccS(scale, block, strides) },
		put: func() error { return there.PutS(block, strides) },
		get: func() error { return there.GetS(block, strides) },
	}[b.op]
	return func(n int) (err error) {
		for ; n > 0 && err == nil; n-- {
			if err = transfer(); err == nil && fence {
				err = b.rt.Fence(b.target)
			}
		}
		return err
	}
}

// initial returns what element i starts as on each side. Sums of these are exact.
func initial(i int) (local, remote float64) { return float64(i%251 + 1), float64(-(i % 241)) }

func (b *bench) reset() error {
	for i := range b.local {
		b.local[i], _ = initial(i)
	}
	shared := b.memory.Local()
	for i := range shared {
		_, shared[i] = initial(i)
	}
	return nil
}

// verify checks the caller's side, inside the block and outside, after so many transfers.
func (b *bench) verify(rows, cols, times int) error {
	shared := b.memory.Local()
	for i := range edge * edge {
		local, remote := initial(i)
		switch {
		case i/edge >= rows || i%edge >= cols:
		case b.op == acc:
			remote += float64(times) * scale * local
		case b.op == put:
			remote = local
		default:
			local = remote
		}
		if i < len(b.local) && b.local[i] != local {
			return fmt.Errorf("local element %d is %v, not %v", i, b.local[i], local)
		}
		if i < len(shared) && shared[i] != remote {
			return fmt.Errorf("remote element %d is %v, not %v", i, shared[i], remote)
		}
	}
	return nil
}
