package profile

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/fault"
)

// report returns what is printed for a job whose first ranks have these recorders.
func report(t *testing.T, size int, stats bool, path string, recorders ...*Recorder) string {
	r := NewReport(size, stats, path)
	for rank, recorder := range recorders {
		encoded, err := recorder.Encode()
		require.NoError(t, err)
		require.NoError(t, r.Add(rank, encoded))
	}
	var text strings.Builder
	require.NoError(t, r.Close(&text))
	return text.String()
}

func readTrace(t *testing.T, path string) []traceEvent {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var file struct{ TraceEvents []traceEvent }
	require.NoError(t, json.Unmarshal(text, &file))
	return file.TraceEvents
}

func TestStatisticsSumTheRanksAndFollowTheBytes(t *testing.T) {
	zero, one := NewRecorder(false), NewRecorder(false)
	zero.Begin(Operation{Name: "Put", Peer: 1, Bytes: 8, Flow: ToPeer}).End()
	one.Begin(Operation{Name: "Put", Peer: 0, Bytes: 100, Flow: ToPeer}).End()
	one.Begin(Operation{Name: "Get", Peer: 0, Bytes: 16, Flow: FromPeer}).End()
	one.Begin(Operation{Name: "Reduce", Peer: NoPeer, Bytes: 4}).End()
	one.Count(ToPeer, 1, 5)
	text := report(t, 2, true, "", zero, one)
	for _, line := range []string{`Put +2 +108 `, `Get +1 +16 .* 1$`, `Reduce +1 +4 `, `^ +0 +0 +24$`, `^ +1 +100 +5$`} {
		assert.Regexp(t, "(?m)"+line, text)
	}
	assert.Empty(t, one.record.Events)
}

func TestALargeJobsTrafficIsGrouped(t *testing.T) {
	zero := NewRecorder(false)
	zero.Count(FromPeer, 32, 7)
	zero.Count(FromPeer, 30, 2)
	text := report(t, 34, true, "", zero)
	assert.Regexp(t, `(?m)^ +30-32 +9( +0){11}\n +33( +0){12}$`, text)
}

func TestATraceKeepsNamesAsTextAndOverlapsApart(t *testing.T) {
	const name = "a\"},{\\\n</script>é"
	path, r := filepath.Join(t.TempDir(), "trace.json"), NewRecorder(true)
	r.record.Events = []event{
		{Operation{Name: "Get", Peer: NoPeer}, 2000, 1000},
		{Operation{Name: "Put", Object: name, Bytes: 8}, 1000, 5000},
		{Operation{Name: "Get"}, 6000, 1000},
	}
	assert.Empty(t, report(t, 2, false, path, r, NewRecorder(true)))
	events := readTrace(t, path)
	require.Len(t, events, 5)
	assert.Equal(t, "rank 1", events[4].Args.Name)
	assert.Equal(t, traceArgs{Array: name, Peer: new(0), Bytes: 8}, events[1].Args)
	assert.Equal(t, []float64{5, 1}, []float64{*events[1].Duration, events[2].Start - events[1].Start})
	assert.Nil(t, events[2].Args.Peer)
	assert.NotEqual(t, events[1].Thread, events[2].Thread)
	assert.Equal(t, events[1].Thread, events[3].Thread)
}

// The rules are the Trace Event Format's, and those of Perfetto's importer.
func TestATraceKeepsTheRulesOfItsFormat(t *testing.T) {
	const atOnce = 1500
	path, recorders := filepath.Join(t.TempDir(), "trace.json"), []*Recorder{NewRecorder(true), NewRecorder(true)}
	for _, r := range recorders {
		for i := range time.Duration(2 * atOnce) {
			r.record.Events = append(r.record.Events, event{Operation{Name: "Get"}, 10 * i, 10*atOnce - 5})
		}
	}
	report(t, 2, false, path, recorders...)
	named, owner, free := map[int]bool{}, map[int]int{}, map[int]float64{}
	for _, e := range readTrace(t, path) {
		require.Positive(t, e.Process)
		if e.Phase == "M" {
			require.Equal(t, "process_name", e.Name)
			named[e.Process] = true
			continue
		}
		require.Equal(t, "X", e.Phase)
		require.True(t, named[e.Process])
		require.Contains(t, []int{0, e.Process}, owner[e.Thread], "a thread belongs to one process")
		require.GreaterOrEqual(t, e.Start, free[e.Thread], "a thread's slices do not overlap")
		owner[e.Thread], free[e.Thread] = e.Process, e.Start+*e.Duration
	}
	require.Len(t, owner, 2*atOnce)
}

func TestATraceSaysWhatItDropped(t *testing.T) {
	path, r := filepath.Join(t.TempDir(), "trace.json"), NewRecorder(true)
	for range maxEvents + 3 {
		r.Begin(Operation{Name: "Put"}).End()
	}
	require.Len(t, r.record.Events, maxEvents)
	r.record.Events = r.record.Events[:1] // to keep the file small
	text := report(t, 1, true, path, r)
	assert.Contains(t, text, "3 later ones were dropped")
	assert.Regexp(t, `Put +250003 `, text)
	assert.Equal(t, 3, readTrace(t, path)[2].Args.Dropped)
}

func TestAnUnwritableTraceIsAnError(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{".", "no/such"} {
		_, err := PrepareTrace(path)
		assert.ErrorIs(t, err, fault.File)
		assert.ErrorIs(t, NewReport(1, false, path).Close(io.Discard), fault.File)
	}
	path, err := PrepareTrace("trace.json")
	require.NoError(t, err)
	assert.True(t, filepath.IsAbs(path))
}
