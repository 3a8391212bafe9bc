package main

import (
	"fmt"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
)

// armciBench works on rank 1's part of one allocation.
type armciBench struct {
	*bench
	memory *armci.Allocation[float64]
	side   remoteSide
}

func (b *bench) armciCases() ([]timing.Case, error) {
	memory, err := armci.Malloc[float64](b.rt, edge*edge)
	if err != nil {
		return nil, err
	}
	word, err := armci.Malloc[int64](b.rt, 1)
	if err != nil {
		return nil, err
	}
	a := armciBench{b, memory, remoteSide{memory.At(1).Put, memory.At(1).Get}}
	var cases []timing.Case
	each := func(with func(verb) timing.Case) { cases = append(cases, with(put), with(get), with(acc)) }
	for _, bytes := range []int{8, 1024, 65536, 8388608} {
		each(func(v verb) timing.Case { return a.contiguous(v, bytes) })
	}
	for _, shape := range [][2]int{{1, 1}, {16, 16}, {1024, 1}, {128, 128}, {1024, 512}} {
		each(func(v verb) timing.Case { return a.strided("", v, shape[0], shape[1], 1) })
	}
	for _, shape := range [][2]int{{1024, 8}, {256, 512}} {
		each(func(v verb) timing.Case { return a.vector(v, shape[0], shape[1]) })
	}
	return append(cases,
		fetchAdd(word.At(1)),
		a.strided("Contended/", acc, 16, 16, 2),
		timing.Case{Name: "Barrier", Together: true, Loop: timing.Repeat(b.rt.Barrier)},
		timing.Case{Name: "MallocFree/1024B", Together: true, Loop: timing.Repeat(b.mallocFree)},
	), nil
}

func identity(k int) int { return k }

func (a armciBench) contiguous(v verb, bytes int) timing.Case {
	rt, remote, local := a.rt, a.memory.At(1), a.local[:bytes/8]
	loop := map[verb]timing.Loop{
		put: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				if err = remote.Put(local); err == nil {
					err = rt.Fence(1)
				}
			}
			return err
		},
		get: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				err = remote.Get(local)
			}
			return err
		},
		acc: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				if err = remote.Acc(scale, local); err == nil {
					err = rt.Fence(1)
				}
			}
			return err
		},
	}[v]
	return a.moving(fmt.Sprintf("%s/%dB", v, bytes), a.side, movement{verb: v, n: len(local), here: identity, there: identity}, loop)
}

func (a armciBench) strided(prefix string, v verb, rows, cols, origins int) timing.Case {
	rt, remote := a.rt, a.memory.At(1)
	local, strides := strided.Matrix(a.local, rows, cols, edge), []int{edge, 1}
	loop := map[verb]timing.Loop{
		put: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				if err = remote.PutS(local, strides); err == nil {
					err = rt.Fence(1)
				}
			}
			return err
		},
		get: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				err = remote.GetS(local, strides)
			}
			return err
		},
		acc: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				if err = remote.AccS(scale, local, strides); err == nil {
					err = rt.Fence(1)
				}
			}
			return err
		},
	}[v]
	place := func(k int) int { return k/cols*edge + k%cols }
	return a.moving(fmt.Sprintf("%s%sS/%dx%d", prefix, v, rows, cols), a.side, movement{v, rows * cols, place, place, origins}, loop)
}

// vector has segments that are packed locally and scattered, without overlap, over the remote side.
func (a armciBench) vector(v verb, count, bytes int) timing.Case {
	words := bytes / 8
	there := func(k int) int { return k/words*7919%(edge*edge/words)*words + k%words }
	list := armci.Vector[float64]{Allocation: a.memory, Rank: 1}
	for k := 0; k < count*words; k += words {
		list.Segments = append(list.Segments, iov.Segment[float64]{Offset: there(k), Local: a.local[k : k+words]})
	}
	operation := map[verb]func() error{
		put: func() error { return a.fenced(armci.PutV(list)) },
		get: func() error { return armci.GetV(list) },
		acc: func() error { return a.fenced(armci.AccV(scale, list)) },
	}[v]
	return a.moving(fmt.Sprintf("%sV/%dx%dB", v, count, bytes), a.side, movement{verb: v, n: count * words, here: identity, there: there}, timing.Repeat(operation))
}

// fenced completes an operation on rank 1 that has just returned err.
func (b *bench) fenced(err error) error {
	if err != nil {
		return err
	}
	return b.rt.Fence(1)
}

func fetchAdd(word armci.Ptr[int64]) timing.Case {
	return timing.Case{
		Name: "FetchAdd",
		Loop: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				_, err = word.FetchAdd(1)
			}
			return err
		},
		Verify: func(times int) error {
			got, err := word.FetchAdd(0)
			return expect("the word", got, int64(times), err)
		},
	}
}

func (b *bench) mallocFree() error {
	small, err := armci.Malloc[float64](b.rt, 1024/8)
	if err != nil {
		return err
	}
	return small.Free()
}
