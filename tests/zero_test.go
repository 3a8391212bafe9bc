package tests

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/iov"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// callAll calls each method of a value with zero arguments, and returns by name the errors of those
// that have one.
func callAll(t *testing.T, value any) map[string]error {
	errs := map[string]error{}
	for method, bound := range reflect.ValueOf(value).Methods() {
		var in []reflect.Value
		for parameter := range bound.Type().Ins() {
			if parameter.Kind() == reflect.Pointer {
				in = append(in, reflect.New(parameter.Elem()))
			} else {
				in = append(in, reflect.Zero(parameter))
			}
		}
		call := bound.Call
		if bound.Type().IsVariadic() {
			call = bound.CallSlice
		}
		assert.NotPanics(t, func() {
			if out := call(in); len(out) > 0 && out[len(out)-1].Type() == reflect.TypeFor[error]() {
				errs[method.Name], _ = reflect.TypeAssert[error](out[len(out)-1])
			}
		}, "%T.%s", value, method.Name)
	}
	return errs
}

func TestZeroHandlesRefuseEveryCall(t *testing.T) {
	allocation := new(armci.Allocation[float64])
	for _, value := range []any{
		new(win.Window[int]), new(win.Mutexes), new(win.Buffer[int]),
		allocation, (*armci.Allocation[int32])(nil), armci.As[int32](allocation), allocation.At(0), new(armci.Mutexes),
		new(iov.Transfer[int]), new(strided.Transfer[int]),
	} {
		for name, err := range callAll(t, value) {
			assert.True(t, errors.Is(err, comm.ErrFreed) || errors.Is(err, comm.ErrArgument) || name == "Idle", "%T.%s: %v", value, name, err)
		}
	}
	require.ErrorIs(t, armci.PutV(armci.Vector[float64]{Allocation: allocation}), comm.ErrFreed)
	require.ErrorIs(t, new(win.Key[int]).Set(new(win.Window[int]), 1), comm.ErrFreed)
	require.ErrorIs(t, iov.Points[int](nil, nil, win.Put, 0, nil, nil), comm.ErrArgument)
}

// A split gives these to the ranks that it leaves out.
func TestAbsentGroupsRefuseCollectivesAndMessages(t *testing.T) {
	failure := func(_ any, err error) error { return err }
	data := []int{1}
	for _, c := range []*comm.Comm{nil, new(comm.Comm)} {
		require.Equal(t, []int{-1, 0, -1}, []int{c.Rank(), c.Size(), c.Translate(0, c)})
		for i, err := range []error{
			c.Barrier(), c.Free(), failure(c.Duplicate()), failure(c.Group(nil)), failure(armci.New(c)),
			comm.Broadcast(c, data, 0), comm.Allreduce(c, comm.Sum, data), comm.AllgatherInto(c, data, data),
			failure(comm.Allgather(c, data)), failure(comm.AllgatherRagged(c, data)),
			comm.Send(c, data, 0, 0), failure(comm.Recv(c, data, comm.AnyRank, 0)), comm.WaitAll(comm.StartSend(c, data, 0, 0)),
		} {
			require.ErrorIs(t, err, comm.ErrFreed, "call %d", i)
			require.ErrorContains(t, err, "the group is nil")
		}
	}
	for _, rt := range []*armci.Runtime{nil, new(armci.Runtime)} {
		require.Equal(t, []int{-1, 0}, []int{rt.Rank(), rt.Size()})
		for _, err := range []error{
			rt.Barrier(), rt.MessageBarrier(), rt.Close(), failure(rt.Split(0, 0)), failure(rt.Group(nil)),
			failure(armci.Malloc[int32](rt, 1)), failure(armci.NewMutexes(rt, 1)), failure(ga.New[int32](rt, data)),
		} {
			require.ErrorContains(t, err, "the runtime is nil")
		}
	}
}

func TestZeroValuesThatAreEmptyWork(t *testing.T) {
	for _, value := range []any{new(win.Request), datatype.Type{}, new(datatype.Packer)} {
		for name, err := range callAll(t, value) {
			assert.NoError(t, err, "%T.%s", value, name)
		}
	}
}

func TestTransfersWithNoConfigTakeTheDefault(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		w, err := win.Allocate[int](r.Comm, 4, win.AlwaysOpen())
		r.NoError(err)
		peer, ones := 1-r.Rank(), slices.Repeat([]int{1}, 2)
		vector := iov.Transfer[int]{Window: w, Op: win.Sum, Rank: peer}
		segments := []iov.Segment[int]{{Offset: 0, Local: ones[:1]}, {Offset: 1, Local: ones[:1]}}
		column := strided.Transfer[int]{Window: w, Op: win.Sum, Rank: peer}
		r.NoError(errors.Join(
			vector.Do(segments), vector.Start(nil, segments),
			column.Do(&strided.Block[int]{Data: ones, Shape: []int{2}}, []int{2}), column.Start(nil, ones, []int{2}, nil, []int{2}),
			iov.Points(nil, w, win.Sum, 0, ones[:1], []win.Point{{Rank: peer, Offset: 3}}),
			w.FlushAll(), r.Barrier()))
		r.Equal([]int{4, 2, 2, 1}, w.Local())
	})
}
