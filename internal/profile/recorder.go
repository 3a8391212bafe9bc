// Package profile records what a rank's operations cost, for PGAS_STATS and PGAS_TRACE.
//
// Each rank keeps totals and, for a trace, a bounded list of events. When the job ends, rank 0
// takes the ranks' records one at a time into a [Report], so its memory holds only one of them.
// A rank that is not profiled has a nil [Recorder], which callers test for.
package profile

import (
	"bytes"
	"encoding/gob"
	"sync"
	"time"
)

// maxEvents is how many events of a rank a trace holds. Later ones count only in the totals.
const maxEvents = 250_000

// NoPeer is the peer of an operation that involves no rank in particular.
const NoPeer = -1

// Operation describes one call.
type Operation struct {
	Name   string
	Object string // the window or array, if it has a name
	Peer   int    // a job rank, or NoPeer
	Bytes  int
	Flow   Flow
}

// Flow says how an operation's bytes count in the traffic with its peer.
type Flow uint8

// The flows.
const (
	Uncounted Flow = iota
	ToPeer
	FromPeer
)

type total struct {
	Calls, Bytes int
	Time         time.Duration
}

type event struct {
	Operation
	Start, Time time.Duration
}

// record is all that a rank has to report.
type record struct {
	Began   time.Time
	Elapsed time.Duration
	Totals  map[string]*total
	To      map[int]int // bytes, by peer
	From    map[int]int
	Events  []event
	Dropped int
}

// Recorder collects one rank's operations. It is safe for concurrent use.
type Recorder struct {
	tracing bool
	began   time.Time

	mu     sync.Mutex
	record record
}

// NewRecorder returns a recorder that keeps totals and, if tracing, events.
func NewRecorder(tracing bool) *Recorder {
	now := time.Now()
	return &Recorder{tracing: tracing, began: now,
		record: record{Began: now, Totals: map[string]*total{}, To: map[int]int{}, From: map[int]int{}}}
}

// Span is an operation in progress.
type Span struct {
	recorder *Recorder
	event    event
}

// Begin starts the clock on an operation.
func (r *Recorder) Begin(op Operation) Span {
	return Span{r, event{Operation: op, Start: time.Since(r.began)}}
}

// End records the operation.
func (s Span) End() {
	r, e := s.recorder, s.event
	e.Time = time.Since(r.began) - e.Start
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.record.Totals[e.Name]
	if t == nil {
		t = &total{}
		r.record.Totals[e.Name] = t
	}
	t.Calls, t.Bytes, t.Time = t.Calls+1, t.Bytes+e.Bytes, t.Time+e.Time
	r.record.count(e.Flow, e.Peer, e.Bytes)
	switch {
	case !r.tracing:
	case len(r.record.Events) < maxEvents:
		r.record.Events = append(r.record.Events, e)
	default:
		r.record.Dropped++
	}
}

// Count adds to the traffic with a peer, for an operation that has several.
func (r *Recorder) Count(flow Flow, peer, bytes int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record.count(flow, peer, bytes)
}

func (r *record) count(flow Flow, peer, bytes int) {
	switch flow {
	case ToPeer:
		r.To[peer] += bytes
	case FromPeer:
		r.From[peer] += bytes
	}
}

// Encode returns what has been recorded, for [Report.Add].
func (r *Recorder) Encode() ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record.Elapsed = time.Since(r.began)
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(&r.record)
	return encoded.Bytes(), err
}
