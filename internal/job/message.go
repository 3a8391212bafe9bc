package job

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/profile"
	"github.com/go-pgas/pgas/internal/wait"
)

// inlineBytes is the longest message that a non-blocking send does not hand to a goroutine.
const inlineBytes = 32 << 10

// send returns when data has left, whether or not it has been received. The caller holds the
// rank's guard.
func (r *Rank) send(to int, e mail.Envelope, data []byte) error {
	e.From = r.id
	switch {
	case to == r.id:
		r.postman.Box.Deliver(mail.Message{Envelope: e, Data: append([]byte(nil), data...)})
		return nil
	case r.SharesHost(to):
		return r.neighbours[to].Send(&r.Locker, e, data)
	}
	return r.Endpoint.Peer(to).Stream().Send(e, data)
}

// awaitMessage waits for a receive. The caller holds the rank's guard.
func (r *Rank) awaitMessage(why wait.Reason, receive *mail.Receive) error {
	return r.Waiter.Until(why, func() bool {
		r.postman.Collect()
		return receive.Done()
	})
}

// Sending is a message on its way out.
type Sending struct {
	Done chan struct{}
	Err  error // valid once Done is closed
}

// sendQueues keeps the messages to each rank in order while some are sent in the background.
type sendQueues struct {
	any  atomic.Bool
	mu   sync.Mutex
	last map[int]*Sending // by job rank
}

func (q *sendQueues) lastTo(rank int) *Sending {
	if !q.any.Load() {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.last[rank]
}

func (q *sendQueues) start(rank int, send func() error) *Sending {
	s := &Sending{Done: make(chan struct{})}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.last == nil {
		q.last = map[int]*Sending{}
	}
	before := q.last[rank]
	q.last[rank] = s
	q.any.Store(true)
	go func() {
		if before != nil {
			<-before.Done
		}
		s.Err = send()
		close(s.Done)
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.last[rank] == s {
			delete(q.last, rank)
			q.any.Store(len(q.last) > 0)
		}
	}()
	return s
}

func (q *sendQueues) waitAll() {
	q.mu.Lock()
	pending := slices.Collect(maps.Values(q.last))
	q.mu.Unlock()
	for _, s := range pending {
		<-s.Done
	}
}

func (g *Group) checkAddress(member, tag int) error {
	switch {
	case g.state.Load() == groupFreed:
		return errGroupFreed()
	case tag < 0:
		return fault.Argument.Errorf("tag %d is negative", tag)
	}
	return g.Check(member)
}

// Send sends a message to a member.
func (g *Group) Send(to, tag int, kind kernel.Kind, data []byte) error {
	if err := g.checkAddress(to, tag); err != nil {
		return err
	}
	if before := g.rank.sends.lastTo(g.members[to]); before != nil {
		<-before.Done
	}
	return g.sendNow(to, tag, kind, data)
}

func (g *Group) sendNow(to, tag int, kind kernel.Kind, data []byte) error {
	if p := g.rank.Profile; p != nil {
		defer p.Begin(profile.Operation{Name: "Send", Peer: g.members[to], Bytes: len(data), Flow: profile.ToPeer}).End()
	}
	return g.rank.guarded(func() error {
		if err := g.rank.Waiter.Err(); err != nil {
			return err
		}
		return g.rank.send(g.members[to], mail.Envelope{Context: g.context, Tag: tag, Kind: kind}, data)
	})
}

// StartSend begins a Send. It returns no Sending if there is nothing left to wait for.
func (g *Group) StartSend(to, tag int, kind kernel.Kind, data []byte) (*Sending, error) {
	if err := g.checkAddress(to, tag); err != nil {
		return nil, err
	}
	if len(data) <= inlineBytes && g.rank.sends.lastTo(g.members[to]) == nil {
		return nil, g.sendNow(to, tag, kind, data)
	}
	return g.rank.sends.start(g.members[to], func() error { return g.sendNow(to, tag, kind, data) }), nil
}

// Receiving is a receive that has been posted.
type Receiving struct {
	group   *Group
	from    int
	receive *mail.Receive
}

// StartReceive claims the first message from a member with a tag, either of which may be mail.Any.
func (g *Group) StartReceive(from, tag int) (Receiving, error) {
	pattern := mail.Envelope{Context: g.context, From: from, Tag: tag}
	member := from
	if from == mail.Any {
		member = g.me
	}
	if tag == mail.Any {
		tag = 0
	}
	if err := g.checkAddress(member, tag); err != nil {
		return Receiving{}, err
	}
	if from != mail.Any {
		pattern.From = g.members[from]
	}
	return Receiving{g, from, g.rank.postman.Box.Post(pattern)}, nil
}

// Ready reports whether Wait would return at once.
func (r Receiving) Ready() bool {
	rank := r.group.rank
	return rank.guarded(func() error {
		rank.Endpoint.Poll()
		rank.postman.Collect()
		return rank.Waiter.Err()
	}) != nil || r.over()
}

// over reports whether the message has come, or never will because its group has been freed.
func (r Receiving) over() bool { return r.receive.Done() || r.group.state.Load() == groupFreed }

func (r Receiving) await(call string, kind kernel.Kind, buf []byte) (err error) {
	if p := r.group.rank.Profile; p != nil {
		defer p.Begin(profile.Operation{Name: "Wait for a message", Peer: profile.NoPeer}).End()
	}
	g, why := r.group, wait.Reason{Call: call}
	if r.from == mail.Any {
		why.Ranks = g.others()
	} else {
		why.Ranks = g.members[r.from : r.from+1]
	}
	// Each fragment begins a new wait, so that a long message does not outlast the spin.
	for err == nil && !r.over() {
		err = g.rank.Until(why, func() bool { return g.rank.postman.CollectFor(r.receive, kind, buf) || r.over() })
	}
	if err == nil && !r.receive.Done() {
		return errGroupFreed()
	}
	return err
}

// Wait copies the message to buf, and returns its sender, tag and bytes. A message that does not
// suit buf is left for another receive.
func (r Receiving) Wait(call string, kind kernel.Kind, buf []byte) (from, tag, n int, err error) {
	g := r.group
	if !r.receive.Done() {
		if err := r.await(call, kind, buf); err != nil {
			return 0, 0, 0, err
		}
	}
	m := r.receive.Message
	from = g.Position(m.From)
	switch {
	case m.Kind != kind:
		err = fault.Type.Errorf("rank %d sent %v with tag %d, not %v", from, m.Kind, m.Tag, kind)
	case len(m.Data) > len(buf):
		err = fault.Range.Errorf("rank %d sent %d elements with tag %d, and there is room for %d", from, len(m.Data)/kind.Size(), m.Tag, len(buf)/kind.Size())
	default:
		n, r.receive.Data = r.receive.Placed+len(m.Data), nil
		kernel.Copy(buf[r.receive.Placed:], m.Data)
		mail.Recycle(m.Data)
		return from, m.Tag, n, nil
	}
	return from, m.Tag, len(m.Data), errors.Join(err, g.rank.guarded(func() error {
		g.rank.postman.Box.Return(m) // which may ring the bell, in shared memory
		return nil
	}))
}
