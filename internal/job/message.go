package job

import (
	"errors"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/profile"
	"github.com/go-pgas/pgas/internal/wait"
)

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

// workUntil waits until done, and meanwhile moves the rank's parcels on and collects its messages.
func (r *Rank) workUntil(why wait.Reason, collect, done func() bool) error {
	return r.guarded(func() error {
		return r.Waiter.WorkUntil(why, func() bool {
			helped := r.sends.help()
			return collect() || helped
		}, done)
	})
}

func (g *Group) checkAddress(member, tag int) error {
	switch {
	case g.state.Load() == groupFreed:
		return g.errFreed()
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
		_ = before.Wait("comm.Send") // its error is for its own sender, and would be this one's too
	}
	return g.sendNow(to, tag, kind, data)
}

func (g *Group) sendNow(to, tag int, kind kernel.Kind, data []byte) error {
	return g.sendBy(to, len(data), func() error { return g.rank.send(g.members[to], g.envelope(tag, kind), data) })
}

func (g *Group) envelope(tag int, kind kernel.Kind) mail.Envelope {
	return mail.Envelope{Context: g.context, From: g.rank.id, Tag: tag, Kind: kind}
}

// sendBy runs the sending of so many bytes to a member.
func (g *Group) sendBy(to, bytes int, send func() error) error {
	if p := g.rank.Profile; p != nil {
		defer p.Begin(profile.Operation{Name: "Send", Peer: g.members[to], Bytes: bytes, Flow: profile.ToPeer}).End()
	}
	return g.rank.whileAlive(send)
}

// whileAlive is guarded for work that must not begin once the job has failed.
func (r *Rank) whileAlive(work func() error) error {
	return r.guarded(func() error {
		if err := r.Waiter.Err(); err != nil {
			return err
		}
		return work()
	})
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
	err = g.rank.workUntil(why, func() bool { return g.rank.postman.CollectFor(r.receive, kind, buf) }, r.over)
	if err == nil && !r.receive.Done() {
		return g.errFreed()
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
