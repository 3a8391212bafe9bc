package armci_test

import (
	"cmp"
	"testing"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
)

// Everything that a call is given is declared where it is measured, so an argument that escapes
// counts too.
func blockingCalls(memory *armci.Allocation[float64], flag armci.Ptr[int32], array *ga.Array[float64]) map[string]func() error {
	p := memory.At(1)
	return map[string]func() error{
		"contiguous": func() error {
			var buf [16]float64
			return cmp.Or(p.Put(buf[:]), p.Get(buf[:]), p.Acc(2, buf[:]))
		},
		"strided": func() error {
			var buf [16]float64
			block, strides := strided.Matrix(buf[:], 4, 3, 4), []int{8, 1}
			return cmp.Or(p.PutS(block, strides), p.GetS(block, strides), p.AccS(2, block, strides))
		},
		"vector": func() error {
			var buf [16]float64
			v := armci.Vector[float64]{Allocation: memory, Rank: 1, Segments: []iov.Segment[float64]{{Offset: 9, Local: buf[:4]}, {Local: buf[8:]}}}
			return cmp.Or(armci.PutV(v), armci.GetV(v), armci.AccV(2, v, v))
		},
		"single values": func() error {
			_, getErr := p.GetValue()
			_, addErr := p.FetchAdd(1)
			return cmp.Or(getErr, addErr, p.PutValue(1))
		},
		"flag": func() error {
			var buf [16]float64
			return p.PutFlag(buf[:], flag, 1)
		},
		"box": func() error {
			var buf [36]float64
			box := ga.Box{Lo: []int{1, 1}, Hi: []int{7, 7}}
			return cmp.Or(array.Put(box, buf[:]), array.Get(box, buf[:]), array.Acc(box, 2, buf[:]))
		},
	}
}

func TestBlockingCallsOnSharedMemoryDoNotAllocate(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		for _, s := range []strided.Method{strided.Direct, strided.IOV} {
			for _, v := range []iov.Method{iov.Auto, iov.Direct, iov.Batched, iov.Conservative} {
				rt := r.Runtime(armci.StridedMethod(s), armci.VectorMethod(v))
				array, err := ga.New[float64](rt, []int{8, 8})
				r.NoError(err)
				for name, call := range blockingCalls(malloc[float64](r, rt, 64), malloc[int32](r, rt, 1).At(1), array) {
					if r.Rank() == 0 {
						allocations := testing.AllocsPerRun(200, func() { err = cmp.Or(err, call()) })
						r.NoError(err)
						r.Zero(allocations, "%s under %v and %v", name, s, v)
					}
				}
				r.NoError(rt.Close())
			}
		}
	}, jobtest.Shm.Options()...)
}

func malloc[T armci.Number](r *jobtest.Rank, rt *armci.Runtime, n int) *armci.Allocation[T] {
	memory, err := armci.Malloc[T](rt, n)
	r.NoError(err)
	return memory
}
