package armci_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
)

const overlapLength = 1 << 20

// forms returns one accumulate and one get of all of data, in each non-blocking form.
func forms(memory *armci.Allocation[int64], data []int64) (accs, gets []func(*armci.Handle) error) {
	p, half := memory.At(1), len(data)/2
	block, strides := strided.Matrix(data, 2, half, half), []int{-half, 1}
	vector := armci.Vector[int64]{Allocation: memory, Rank: 1, Segments: []iov.Segment[int64]{{Offset: half, Local: data[:half]}, {Local: data[half:]}}}
	return []func(*armci.Handle) error{
			func(h *armci.Handle) error { return p.NbAcc(h, 1, data) },
			func(h *armci.Handle) error { return p.Add(half).NbAccS(h, 1, block, strides) },
			func(h *armci.Handle) error { return armci.NbAccV(h, 1, vector) },
		}, []func(*armci.Handle) error{
			func(h *armci.Handle) error { return p.NbGet(h, data) },
			func(h *armci.Handle) error { return p.Add(half).NbGetS(h, block, strides) },
			func(h *armci.Handle) error { return armci.NbGetV(h, vector) },
		}
}

func TestWritesArriveWhileTheOriginMakesNoCall(t *testing.T) {
	for _, n := range []int{4, overlapLength} {
		arrived := make(chan struct{})
		jobtest.Run(t, 2, func(r *jobtest.Rank) {
			rt := r.Runtime()
			memory := malloc[int64](r, rt, n)
			accs, _ := forms(memory, slices.Repeat([]int64{1}, n))
			for i, start := range accs {
				if r.Rank() == 1 {
					for _, last := range []int{n/2 - 1, n - 1} {
						r.NoError(memory.At(1).Add(last).WaitFor(int64(i + 1)))
					}
					arrived <- struct{}{}
					continue
				}
				var h armci.Handle
				r.NoError(start(&h))
				select {
				case <-arrived:
				case <-r.Context().Done():
				}
				r.NoError(h.Wait())
			}
		}, jobtest.Pt2pt.Options()...)
	}
}

func TestGetsReturnEarlyAndFinishWithNoCall(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		rt := r.Runtime()
		memory, data := malloc[int64](r, rt, overlapLength), make([]int64, overlapLength)
		sevens := slices.Repeat([]int64{7}, overlapLength)
		copy(memory.Local(), sevens)
		r.NoError(rt.Barrier())
		_, gets := forms(memory, data)
		for _, start := range gets[:len(gets)*(1-r.Rank())] {
			// doneAfter makes no call between starting a get and testing it once.
			doneAfter := func(pause func()) bool {
				var h armci.Handle
				clear(data)
				r.NoError(start(&h))
				pause()
				done, err := h.Test()
				r.NoError(err)
				r.NoError(h.Wait())
				r.True(slices.Equal(sevens, data))
				return done
			}
			for tries := 0; doneAfter(func() {}); tries++ {
				r.Less(tries, 50, "the get was always complete when the call returned")
				runtime.Gosched()
			}
			for pause := 20 * time.Millisecond; !doneAfter(func() { time.Sleep(pause) }); pause *= 2 {
				r.Less(pause, 10*time.Second, "the get makes no progress by itself")
			}
		}
		r.NoError(rt.Barrier())
	}, jobtest.Pt2pt.Options()...)
}
