package main

import (
	"cmp"
	"fmt"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
)

func armciGroups() []group {
	groups := []group{
		{"ARMCI/Run/int32", remotely(runs[int32])},
		{"ARMCI/Run/float64", remotely(runs[float64])},
		{"ARMCI/Run/complex128", remotely(runs[complex128])},
		{"ARMCI/Run/Atomicity", remotely(runs[float64], armci.Set("ARMCI_RMA_ATOMICITY", "1"))},
		{"ARMCI/Strided/DIRECT", remotely(blocks)},
		{"ARMCI/Word", remotely(words)},
		{"ARMCI/Service", services},
	}
	for _, method := range []iov.Method{iov.Auto, iov.Direct, iov.Batched, iov.Conservative} {
		groups = append(groups,
			group{"ARMCI/Strided/IOV/" + method.String(), remotely(blocks, armci.StridedMethod(strided.IOV), armci.VectorMethod(method))},
			group{"ARMCI/Vector/" + method.String(), remotely(vectors, armci.VectorMethod(method))})
	}
	return groups
}

// remote is the memory of the last rank, under a runtime with settings of its own.
type remote[T ga.Number] struct {
	*survey
	armci.Ptr[T]
	memory  *armci.Allocation[T]
	runtime *armci.Runtime
	pending armci.Handle
}

func (r *remote[T]) fenced(err error) error { return cmp.Or(err, r.runtime.Fence(r.Rank())) }
func (r *remote[T]) waited(err error) error { return cmp.Or(err, r.pending.Wait()) }

func remotely[T ga.Number](cases func(*remote[T]), options ...armci.Option) func(*survey) {
	return func(s *survey) {
		rt, err := armci.New(s.rt.Comm(), options...)
		if !s.Keep(err) {
			return
		}
		if memory, err := armci.Malloc[T](rt, edge*edge); s.Keep(err) {
			cases(&remote[T]{survey: s, Ptr: memory.At(rt.Size() - 1), memory: memory, runtime: rt})
		}
		s.Keep(rt.Close())
	}
}

// runs times contiguous transfers of odd lengths, which start off a cache line.
func runs[T ga.Number](r *remote[T]) {
	p := r.Add(1)
	for _, n := range []int{3, 1001, 500_001} {
		bare := rowsAt[T](n+1, []int{1}, n)
		buf := bare.packed
		r.alone(fmt.Sprint("Get/", n), func() error { return p.Get(buf) }, bare.get)
		r.alone(fmt.Sprint("Put/", n), func() error { return r.fenced(p.Put(buf)) }, bare.put)
		r.alone(fmt.Sprint("Acc/", n), func() error { return r.fenced(p.Acc(2, buf)) }, bare.acc)
		r.alone(fmt.Sprint("NbGet/", n), func() error { return r.waited(p.NbGet(&r.pending, buf)) }, bare.get)
		r.alone(fmt.Sprint("NbPut/", n), func() error { return r.fenced(p.NbPut(nil, buf)) }, bare.put)
		r.alone(fmt.Sprint("NbAcc/", n), func() error { return r.fenced(p.NbAcc(nil, 2, buf)) }, bare.acc)
	}
}

func blocks(r *remote[float64]) {
	for _, c := range []struct {
		name            string
		within, strides []int
		side            int
	}{
		{"37x37", square(), []int{edge, 1}, 37},
		{"5x5x5x5", []int{30, 30, 30, 30}, []int{27_000, 900, 30, 1}, 5},
	} {
		box := middle(c.within, c.side)
		bare := rowsOf[float64](c.within, box)
		p, local := r.Add(bare.starts[0]), strided.Block[float64]{Data: bare.packed, Shape: box.Shape()}
		r.alone("GetS/"+c.name, func() error { return p.GetS(local, c.strides) }, bare.get)
		r.alone("PutS/"+c.name, func() error { return r.fenced(p.PutS(local, c.strides)) }, bare.put)
		r.alone("AccS/"+c.name, func() error { return r.fenced(p.AccS(2, local, c.strides)) }, bare.acc)
		r.alone("NbGetS/"+c.name, func() error { return r.waited(p.NbGetS(&r.pending, local, c.strides)) }, bare.get)
	}
}

func vectors(r *remote[float64]) {
	const count = 300
	for _, length := range []int{3, 101} {
		bare := scattered[float64](edge*edge, count, length)
		list := armci.Vector[float64]{Allocation: r.memory, Rank: r.Rank()}
		for i, start := range bare.starts {
			list.Segments = append(list.Segments, iov.Segment[float64]{Offset: start, Local: bare.packed[i*length:][:length]})
		}
		name := fmt.Sprintf("/%dx%d", count, length)
		r.alone("GetV"+name, func() error { return armci.GetV(list) }, bare.get)
		r.alone("PutV"+name, func() error { return r.fenced(armci.PutV(list)) }, bare.put)
		r.alone("AccV"+name, func() error { return r.fenced(armci.AccV(2, list)) }, bare.acc)
		r.alone("NbGetV"+name, func() error { return r.waited(armci.NbGetV(&r.pending, list)) }, bare.get)
	}
}

func words(r *remote[int32]) {
	flag, data := r.Add(100), make([]int32, 3)
	r.alone("GetValue", func() error { return failure(r.GetValue()) }, nothing)
	r.alone("PutValue", func() error { return r.fenced(r.PutValue(1)) }, nothing)
	r.alone("FetchAdd", func() error { return failure(r.FetchAdd(1)) }, nothing)
	r.alone("Swap", func() error { return failure(r.Swap(1)) }, nothing)
	r.alone("CompareAndSwap", func() error { return failure(r.CompareAndSwap(1, 1)) }, nothing)
	r.alone("PutFlag", func() error { return r.fenced(r.PutFlag(data, flag, 1)) }, nothing)
	r.alone("AllFence", r.runtime.AllFence, nothing)
}

func services(s *survey) {
	rt, record := s.rt, make([]float64, 8)
	s.together("MessageBarrier", rt.MessageBarrier, nothing)
	s.collective("Select", func() error { _, _, err := armci.Select(rt, comm.Max, rt.Rank(), record, true); return err }, nothing)
	s.collective("SplitClose", func() error {
		half, err := rt.Split(rt.Rank()%2, 0)
		if err != nil {
			return err
		}
		return half.Close()
	}, nil)
	if mutexes, err := armci.NewMutexes(rt, 1); s.Keep(err) {
		s.alone("LockUnlock", func() error { return cmp.Or(mutexes.Lock(1, 0), mutexes.Unlock(1, 0)) }, nil)
		s.Keep(mutexes.Destroy())
	}
}
