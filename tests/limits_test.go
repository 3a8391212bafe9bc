package tests

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/ga/npy"
	"github.com/go-pgas/pgas/ga/sparse"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/internal/launch"
	"github.com/go-pgas/pgas/internal/race"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// passLimits goes past each limit that the manual states, where doing the work first would take
// gigabytes.
func passLimits(r *jobtest.Rank, args []string) {
	rt, w, element := r.Runtime(), openWindow(r, 1), datatype.Of[int64]()
	array := func(shape []int, options ...ga.Option) func() error {
		return func() error { return errorOf(ga.New[float64](rt, shape, options...)) }
	}
	put := func(t datatype.Type) error {
		return w.Transfer(win.Put, win.Origin[int64]{Data: []int64{1}}, win.Target{Type: &t})
	}
	header := filepath.Join(args[0], fmt.Sprint(r.Rank(), ".npy"))
	r.NoError(os.WriteFile(header, binary.LittleEndian.AppendUint32([]byte("\x93NUMPY\x02\x00"), math.MaxUint32), 0o600))
	r.NoError(os.Truncate(header, 1<<33))

	for _, k := range []struct {
		message string
		call    func() error
	}{
		{`2\^60`, array([]int{1 << 31, 1 << 31})},
		{`2\^60`, func() error { return put(datatype.Contiguous(1<<58, element)) }},
		{`runs`, func() error {
			return put(datatype.Indexed([]int{1, 1, 1}, []int{0, 2, 5}, datatype.Vector(1<<27, 1, 2, element)))
		}},
		{`7`, array(slices.Repeat([]int{16}, 8))},
		{`limit of 16777216`, array([]int{1<<24 + 1}, ga.BlockCyclic(1))},
		{`limit of 16777216`, array([]int{1 << 13, 1 << 12}, ga.Tiled(1, 1))},
		{`bytes wanted`, array([]int{1 << 22, 1 << 22})},
		{`bytes wanted`, array([]int{1 << 22, 1 << 22}, ga.BlockCyclic(1<<12, 1<<12))},
		{`bytes wanted`, func() error { return errorOf(armci.Malloc[float64](rt, 1<<50)) }},
		{`bytes wanted`, func() error { return errorOf(armci.NewMutexes(rt, 1<<45)) }},
		{`bytes wanted`, func() error { return errorOf(sparse.NewBuilder[float64](rt, 1<<45, 1<<45).Assemble()) }},
		{`limit of 1048576`, func() error { return errorOf(npy.Stat(header)) }},
		{`65536`, func() error {
			return errorOf(launch.Run(launch.Job{Ranks: 1<<16 + 1, Program: filepath.Join(args[0], "none")}))
		}},
	} {
		before, _ := usage(r)
		err := k.call()
		after, _ := usage(r)
		r.Error(err, k.message)
		r.Regexp(k.message, err.Error())
		r.Less(after-before, time.Second, "processor time before %v", err)
	}
	r.NoError(newArray(r, rt, 10, 10).Fill(1))
}

func TestLimitsRefuseQuicklyInLittleMemory(t *testing.T) {
	needLinux(t)
	if race.Enabled {
		t.Skip("the race detector does not fit under the cap")
	}
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		capped := []string{"sh", "-c", `ulimit -d 262144 && exec "$@"`, "sh"}
		launched{Ranks: 4, Mix: mix, Program: passLimits, Args: []string{t.TempDir()}, Wrapper: capped}.start(t).succeeds()
	})
}

// awkwardNumbers have sums and products that wrap around to small ones, in elements or in bytes.
func awkwardNumbers() []int {
	return []int{
		0, 1, 2, 3, 5, -1, -2, 1 << 31, 1 << 32, 1 << 60, 1 << 61, 1<<61 + 1, -1 << 61, 1 << 62, 1<<62 + 1,
		math.MaxInt/3 + 1, math.MaxInt - 1, math.MaxInt, math.MinInt, math.MinInt + 1,
	}
}

// fits reports, by exact arithmetic, whether rows lie within n elements.
func fits(n, offset, count, length, stride int) bool {
	last := big.NewInt(int64(count - 1))
	last.Mul(last, big.NewInt(int64(stride))).Add(last, big.NewInt(int64(offset)))
	starts := func(at int64) bool { return at >= 0 && at <= int64(n-length) }
	return count > 0 && length > 0 && starts(int64(offset)) && last.IsInt64() && starts(last.Int64())
}

func TestSizesThatOverflowAreRefused(t *testing.T) {
	const n = 16
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		rt, rng, numbers := r.Runtime(), gatest.Rand(r.Rank()), awkwardNumbers()
		memory, err := armci.Malloc[float64](rt, n)
		r.NoError(err)
		w, a, ones := memory.Window(), newArray(r, rt, 4, 4), slices.Repeat([]float64{1}, n)
		draw := func() int { return numbers[rng.IntN([]int{5, len(numbers)}[rng.IntN(2)])] }
		for range sized(2000, 50_000) {
			rank, offset, count, length, stride, localStride := rng.IntN(2), draw(), draw(), draw(), draw(), draw()
			if count == 0 || length == 0 {
				continue
			}
			op, p := []win.Op{win.Put, win.Get, win.ScaledSum}[rng.IntN(3)], memory.At(rank).Add(offset)
			block := strided.Matrix(ones, count, length, localStride)
			var errs []error
			if !fits(n, offset, count, length, stride) || !fits(n, 0, count, length, localStride) {
				var h armci.Handle
				strides := []int{stride, 1}
				errs = append(errs,
					w.DoRows(op, 2, ones, rank, offset, win.Rows{Count: count, Length: length, Stride: stride, LocalStride: localStride}),
					w.Transfer(op, win.Origin[float64]{Data: ones, Scale: 2, Type: new(datatype.Vector(count, length, localStride, datatype.Of[float64]()))},
						win.Target{Rank: rank, Offset: offset, Type: new(datatype.Vector(count, length, stride, datatype.Of[float64]()))}),
					p.PutS(block, strides), p.GetS(block, strides), p.AccS(2, block, strides),
					errors.Join(p.NbPutS(&h, block, strides), h.Wait()))
			}
			if !fits(n, offset, 1, 1, 0) {
				errs = append(errs, w.Do(op, 2, ones[:2], rank, offset), p.Put(ones[:1]), p.Get(ones[:1]), p.Acc(2, ones[:1]), errorOf(p.FetchAdd(1)),
					w.DoSegments(op, 2, []win.Segment[float64]{{Local: ones[:1]}, {Offset: offset, Local: ones[:2]}}, rank),
					w.DoPoints(op, 2, ones[:2], []win.Point{{}, {Rank: rank, Offset: offset}}))
			}
			if index := []int{offset, stride}; min(offset, stride) < 0 || max(offset, stride) > 3 {
				box := ga.Box{Lo: index, Hi: []int{offset + count, stride + length}}
				errs = append(errs, a.Put(box, ones), a.Get(box, ones), a.Acc(box, 2, ones), a.PutBlock(box, block), a.Patch(box).Err(),
					a.PutEvery(box, []int{count, length}, ones), a.Scatter(index, ones[:1]), a.Gather(index, ones[:1]), errorOf(a.ReadInc(index, 1)))
			}
			for i, err := range errs {
				r.True(errors.Is(err, comm.ErrRange) || errors.Is(err, comm.ErrArgument),
					"call %d: %v of %d rows of %d at %d, strides %d and %d: %v", i, op, count, length, offset, stride, localStride, err)
			}
		}
		r.Equal([]float64{0}, slices.Compact(slices.Concat(gatest.Contents(r, a), memory.Local())))
		r.Equal([]float64{1}, slices.Compact(ones))
	})
}
