package profile

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/go-pgas/pgas/internal/fault"
)

// clockSlack is put before rank 0's start, since viewers drop events with negative times and other
// ranks may start sooner.
const clockSlack = time.Second

// PrepareTrace checks that a trace can be written to path, and returns a path that survives a
// change of directory. A file that is there keeps its contents for now. An empty path stays empty.
func PrepareTrace(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK, 0o666) // a FIFO must not block
	if err == nil {
		path, err = filepath.Abs(path)
		err = cmp.Or(file.Close(), err)
	}
	return path, traceError(err)
}

func traceError(err error) error {
	if err == nil {
		return nil
	}
	return fault.File.Errorf("PGAS_TRACE: %w", err)
}

// trace writes Chrome's Trace Event Format, in which each rank is a process.
type trace struct {
	file    *os.File
	out     *bufio.Writer
	err     error // the first
	origin  time.Time
	written bool // an event, so the next needs a comma
	lastID  int  // of a process or thread
	dropped int
}

type traceEvent struct {
	Name     string    `json:"name"`
	Phase    string    `json:"ph"`
	Process  int       `json:"pid"`
	Thread   int       `json:"tid"`
	Start    float64   `json:"ts"`
	Duration *float64  `json:"dur,omitempty"`
	Args     traceArgs `json:"args"`
}

type traceArgs struct {
	Name    string `json:"name,omitempty"`
	Array   string `json:"array,omitempty"`
	Peer    *int   `json:"peer,omitempty"`
	Bytes   int    `json:"bytes,omitempty"`
	Dropped int    `json:"dropped,omitempty"`
}

func createTrace(path string) *trace {
	t := &trace{}
	if t.file, t.err = os.Create(path); t.err == nil {
		t.out = bufio.NewWriter(t.file)
		fmt.Fprint(t.out, `{"displayTimeUnit":"ns","traceEvents":[`)
	}
	return t
}

func (t *trace) write(e traceEvent) {
	if t.err != nil {
		return
	}
	if t.written {
		fmt.Fprint(t.out, ",")
	}
	var text []byte
	text, t.err = json.Marshal(e)
	fmt.Fprintf(t.out, "\n%s", text) // Flush reports any failure
	t.written = true
}

func (t *trace) add(rank int, rec *record) {
	if t.origin.IsZero() {
		t.origin = rec.Began.Add(-clockSlack)
	}
	// Viewers treat the id 0 as the kernel's idle task, and want threads' ids to be unique.
	process, offset := t.lastID+1, max(rec.Began.Sub(t.origin), 0)
	t.write(traceEvent{Name: "process_name", Phase: "M", Process: process, Args: traceArgs{Name: fmt.Sprint("rank ", rank)}})
	slices.SortStableFunc(rec.Events, func(a, b event) int { return cmp.Compare(a.Start, b.Start) })
	var busy lanes
	var latest time.Duration
	for _, e := range rec.Events {
		duration, args := microseconds(e.Time), traceArgs{Array: e.Object, Bytes: e.Bytes}
		if e.Peer != NoPeer {
			args.Peer = &e.Peer
		}
		t.write(traceEvent{e.Name, "X", process, process + busy.place(e), microseconds(offset + e.Start), &duration, args})
		latest = max(latest, e.Start+e.Time)
	}
	t.lastID += max(len(busy), 1)
	if t.dropped += rec.Dropped; rec.Dropped > 0 {
		duration := microseconds(rec.Elapsed - latest)
		t.write(traceEvent{"not recorded", "X", process, process, microseconds(offset + latest), &duration, traceArgs{Dropped: rec.Dropped}})
	}
}

// lanes holds when each row of a rank's timeline is free again. Operations of several goroutines
// overlap, which those of one row may not.
type lanes []time.Duration

func (l *lanes) place(e event) int {
	lane := slices.IndexFunc(*l, func(free time.Duration) bool { return free <= e.Start })
	if lane < 0 {
		lane, *l = len(*l), append(*l, 0)
	}
	(*l)[lane] = e.Start + e.Time
	return lane
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func (t *trace) close() error {
	if t.file != nil {
		fmt.Fprintln(t.out, "\n]}")
		t.err = cmp.Or(t.err, t.out.Flush(), t.file.Close())
	}
	return traceError(t.err)
}
