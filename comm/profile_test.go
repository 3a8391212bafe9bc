package comm_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/win"
)

func TestATraceHoldsEveryOperationOnceByEitherEngine(t *testing.T) {
	const ranks, name = 4, `the "fock" matrix`
	path := filepath.Join(t.TempDir(), "trace.json")
	require.NoError(t, comm.Run(ranks, func(c *comm.Comm) error {
		w, err := win.Allocate[int64](c, 3, win.AlwaysOpen(), win.Name(name)) // nobody writes the third
		if err != nil {
			return err
		}
		next, pair := (c.Rank()+1)%ranks, make([]int64, 2)
		_, addErr := w.FetchAdd(1, next, 0)
		_, swapErr := w.CompareAndSwap(0, 1, next, 0)
		var request win.Request // the get is a blocking one, but for the two ranks whose next is remote
		started := w.Start(&request, win.Get, win.Origin[int64]{Data: make([]int64, 1)}, win.Target{Rank: next, Offset: 2})
		return errors.Join(started, request.Wait(), addErr, swapErr, w.Put(pair, next, 0), w.Get(pair, next, 0), w.Accumulate(win.Sum, pair, next, 0),
			w.DoSegments(win.Put, 0, []win.Segment[int64]{{Local: pair}}, next),
			w.DoPoints(win.Get, 0, pair, []win.Point{{Rank: 0, Offset: 2}, {Rank: 3, Offset: 2}}), c.Barrier(), w.Free())
	}, comm.Hosts(2), comm.Set("PGAS_TRACE", path)))

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var trace struct {
		TraceEvents []struct {
			Name string
			Args struct {
				Array string
				Bytes int
			}
		}
	}
	require.NoError(t, json.Unmarshal(text, &trace))
	bytes, calls := map[string]int{}, map[string]int{}
	for _, e := range trace.TraceEvents {
		if calls[e.Name]++; e.Args.Array == name {
			bytes[e.Name] += e.Args.Bytes
		}
	}
	assert.Equal(t, map[string]int{"FetchAndOp": 32, "CompareAndSwap": 32, "Put": 64, "Get": 80, "Get (start)": 16, "Accumulate": 64, "Put segments": 64, "Get points": 64}, bytes)
	assert.Equal(t, ranks, calls["comm.Barrier"])
	assert.Equal(t, 2, calls["Wait for a request"])
}
