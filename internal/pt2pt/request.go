package pt2pt

import (
	"cmp"
	"sync"

	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/profile"
	"github.com/go-pgas/pgas/internal/shm"
)

// inlineBytes is the largest non-blocking operation that the caller sends itself. Larger ones
// could keep it waiting for the network, so they join the stream's backlog.
const inlineBytes = 64 << 10

// Request is a set of non-blocking operations. Its zero value is empty. Waiting empties it.
type Request struct {
	mu    sync.Mutex
	marks []mark
	err   error
}

// mark is how far a stream must get for a request's operations on it to be complete.
type mark struct {
	stream      *Stream
	reply, task uint64
}

// task is an operation in a stream's backlog.
type task struct {
	run     func() error
	request *Request
}

// Fail makes err the result of r's next wait, unless an error precedes it.
func (r *Request) Fail(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = cmp.Or(r.err, err)
}

func (r *Request) add(m mark) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.marks) - 1; last >= 0 && r.marks[last].stream == m.stream {
		r.marks[last] = mark{m.stream, max(m.reply, r.marks[last].reply), max(m.task, r.marks[last].task)}
	} else {
		r.marks = append(r.marks, m)
	}
}

func (r *Request) marked() []mark {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.marks
}

// Wait returns when the operations have finished with their local memory.
func (r *Request) Wait() error {
	marks := r.marked()
	if len(marks) > 0 {
		if recorder := marks[0].stream.peer.endpoint.profile; recorder != nil {
			defer recorder.Begin(profile.Operation{Name: "Wait for a request", Peer: profile.NoPeer}).End()
		}
	}
	return r.await(marks)
}

// Finish is Wait as a part of a blocking call, whose own time in a profile includes it.
func (r *Request) Finish() error { return r.await(r.marked()) }

func (r *Request) await(marks []mark) error {
	for _, m := range marks {
		if m.stream.confirmed.Load() < m.reply {
			r.Fail(m.stream.pushWaiting())
		}
	}
	for _, m := range marks {
		if m.stream.finished.Load() < m.task {
			m.stream.runBacklog()
		}
		if err := m.stream.awaitConfirmed(m.reply); err != nil {
			r.Fail(err)
		}
	}
	return r.reset()
}

// Test is Wait if that would not have to wait, and otherwise returns false.
func (r *Request) Test() (bool, error) {
	for _, m := range r.marked() {
		s := m.stream
		if s.confirmed.Load() < m.reply {
			s.tend()
			s.peer.endpoint.Poll()
		}
		if (s.confirmed.Load() < m.reply || s.finished.Load() < m.task) && s.waiter().Err() == nil {
			return false, nil
		}
	}
	return true, r.Finish()
}

func (r *Request) reset() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.err
	r.marks, r.err = r.marks[:0], nil
	return err
}

// refuse reports a non-blocking operation's error to its request, or else to the next fence.
func (s *Stream) refuse(r *Request, err error) {
	if r != nil {
		r.Fail(err)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = cmp.Or(s.refusal, err)
}

// Start begins what [Stream.Transfer] does, as a part of r, which may be nil. It keeps local, but
// neither plan. If then is not nil, it is called when local has been read or filled.
func (s *Stream) Start(r *Request, a Access, target *plan.Plan, local []byte, origin *plan.Plan, then func()) error {
	if s.hasTasks.Load() || target.Size() > inlineBytes || target.Listed() > maxRuns || a.Update.Op == shm.AtomicGet {
		there, here := target.Clone(), origin.Clone()
		s.enqueue(r, func() error { return andThen(s.transfer(a, &there, local, &here), then) })
		return nil
	}
	if a.Update.Op != shm.Get {
		return andThen(s.transfer(a, target, local, origin), then)
	}
	answer := &reply{data: local, request: r, then: then}
	if b, ok := origin.Block(); ok && b.Count == 1 {
		answer.data = local[b.Offset:][:b.Bytes]
	} else {
		answer.layout = new(origin.Clone())
	}
	return s.startRead(r, a, target, answer)
}

// StartFetch begins what [Stream.Fetch] does, in the manner of Start.
func (s *Stream) StartFetch(r *Request, a Access, target *plan.Plan, operand, old []byte, then func()) {
	there := target.Clone()
	s.enqueue(r, func() error { return andThen(s.fetchPacked(a, &there, operand, old), then) })
}

func andThen(err error, then func()) error {
	if err == nil && then != nil {
		then()
	}
	return err
}

func (s *Stream) startRead(r *Request, a Access, target *plan.Plan, answer *reply) error {
	if err := s.lock(); err != nil {
		return err
	}
	defer s.sending.Unlock()
	there := target.Walk(a.Base)
	s.describe(a.header(verbTransfer), a.Base, target, &there, plan.Limit)
	return s.expectFor(r, answer)
}

// expectFor makes the reply to the last request a part of r. The caller holds sending.
func (s *Stream) expectFor(r *Request, answer *reply) error {
	r.add(mark{stream: s, reply: s.issued})
	s.peer.endpoint.armTimer()
	// A lone read leaves at once, to overlap with what the caller does next.
	if expected := s.expect(answer); expected > 1 && expected < maxExpected {
		return s.pushSoon()
	} else if err := s.push(); expected == 1 || err != nil {
		return err
	}
	return s.awaitConfirmed(s.issued - maxExpected/2)
}

// enqueue adds to the backlog, which a goroutine works off unless a caller needs it done first.
func (s *Stream) enqueue(r *Request, run func() error) {
	s.mu.Lock()
	s.backlog = append(s.backlog, task{run, r})
	s.queued++
	number, full := s.queued, len(s.backlog) >= maxExpected
	idle := !s.hasTasks.Swap(true)
	s.shutGateLocked()
	s.mu.Unlock()
	r.add(mark{stream: s, task: number})
	if full {
		s.runBacklog()
	} else if idle {
		s.peer.endpoint.spawn(func() {
			for s.hasTasks.Load() {
				s.runBacklog()
			}
		})
	}
}

// runBacklog returns when the tasks that were queued before it have run.
func (s *Stream) runBacklog() {
	if !s.hasTasks.Load() {
		return
	}
	s.mu.Lock()
	goal := s.queued
	s.mu.Unlock()
	s.working.Lock()
	defer s.working.Unlock()
	for s.finished.Load() < goal {
		s.mu.Lock()
		next := s.backlog[0]
		s.mu.Unlock()
		if err := next.run(); err != nil {
			s.refuse(next.request, err)
		}
		s.mu.Lock()
		s.backlog[0] = task{}
		s.backlog = s.backlog[1:]
		s.hasTasks.Store(s.finished.Add(1) < s.queued)
		s.settleLocked()
		s.mu.Unlock()
	}
}
