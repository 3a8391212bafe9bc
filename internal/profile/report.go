package profile

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"io"
)

// Report puts together the records of a job's ranks.
type Report struct {
	stats *stats // nil unless asked for, as is the trace
	trace *trace
}

// NewReport starts a report on a job of size ranks. It makes the trace file, unless its path is empty.
func NewReport(size int, withStats bool, tracePath string) *Report {
	r := &Report{}
	if withStats {
		r.stats = newStats(size)
	}
	if tracePath != "" {
		r.trace = createTrace(tracePath)
	}
	return r
}

// Add takes what a rank's [Recorder.Encode] returned.
func (r *Report) Add(rank int, encoded []byte) error {
	var rec record
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&rec); err != nil {
		return fmt.Errorf("the profile of rank %d: %w", rank, err)
	}
	if r.stats != nil {
		r.stats.add(rank, &rec)
	}
	if r.trace != nil {
		r.trace.add(rank, &rec)
	}
	return nil
}

// Close finishes the trace, and prints the statistics and what the trace lacks in one write.
func (r *Report) Close(w io.Writer) (err error) {
	var text bytes.Buffer
	if r.stats != nil {
		r.stats.print(&text)
	}
	if t := r.trace; t != nil {
		if err = t.close(); err == nil && t.dropped > 0 {
			fmt.Fprintf(&text, "pgas: warning: the trace holds each rank's first %d operations; %d later ones were dropped\n", maxEvents, t.dropped)
		}
	}
	_, _ = text.WriteTo(w) // there is nowhere to report a failure of standard error
	return err
}
