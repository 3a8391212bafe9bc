package win_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

func TestANilRequestCannotBeWaitedFor(t *testing.T) {
	var implicit *win.Request
	require.ErrorIs(t, implicit.Wait(), comm.ErrArgument)
	_, err := implicit.Test()
	require.ErrorIs(t, err, comm.ErrArgument)
}

func TestDetachedMemoryCanBeCollected(t *testing.T) {
	jobtest.Run(t, 1, func(r *jobtest.Rank) {
		w, err := win.CreateDynamic[int64](r.Comm, win.AlwaysOpen())
		r.NoError(err)
		data := make([]int64, 1000)
		first := weak.Make(&data[0])
		address, err := w.Attach(data)
		r.NoError(err)
		r.NoError(w.Put([]int64{1}, 0, address))
		r.NoError(w.Detach(address))
		runtime.GC()
		r.Nil(first.Value())
		r.NoError(w.Free())
	})
}

func TestAWindowListedTwiceIsFreedOnce(t *testing.T) {
	jobtest.Run(t, 2, func(r *jobtest.Rank) {
		w, err := win.Allocate[int64](r.Comm, 1)
		r.NoError(err)
		r.NoError(win.FreeAll(r.Comm, comm.Call{Name: "test"}, w, win.As[byte](w)))
		r.True(w.Freed())
	})
}
