// Package mail matches arriving messages with receives, in the order of each.
package mail

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/wait"
)

// Any matches all ranks or tags in a receive.
const Any = -1

// Envelope says where a message comes from and which receives it matches.
type Envelope struct {
	Context uint64 // keeps the messages of different groups apart
	From    int    // a rank of the job
	Tag     int
	Kind    kernel.Kind
}

// Message is an envelope and its data.
type Message struct {
	Envelope
	Data []byte
}

// Receive is a claim on the first message that matches it.
type Receive struct {
	Message // the pattern at first, and the message once Done
	// Placed is how many bytes come before Data, and have gone straight to the receiver's buffer.
	Placed int
	done   atomic.Bool
}

// Done reports whether the message has come.
func (r *Receive) Done() bool { return r.done.Load() }

func (e Envelope) matches(pattern Envelope) bool {
	return (pattern.From == Any || pattern.From == e.From) && (pattern.Tag == Any || pattern.Tag == e.Tag)
}

// Box holds one rank's unreceived messages and unmatched receives.
type Box struct {
	bell *wait.Bell

	mu       sync.Mutex
	contexts map[uint64]*queues
}

type queues struct {
	messages []Message
	receives []*Receive
}

// NewBox returns a box that rings bell when a receive is done.
func NewBox(bell *wait.Bell) *Box { return &Box{bell: bell, contexts: map[uint64]*queues{}} }

func (b *Box) queuesOf(context uint64) *queues {
	q := b.contexts[context]
	if q == nil {
		q = new(queues)
		b.contexts[context] = q
	}
	return q
}

// Deliver hands in a message, and keeps its data.
func (b *Box) Deliver(m Message) { b.insert(m, false) }

// Return hands back a received message, ahead of all others.
func (b *Box) Return(m Message) { b.insert(m, true) }

func (b *Box) insert(m Message, first bool) {
	b.mu.Lock()
	q := b.queuesOf(m.Context)
	r, matched := takeFirst(&q.receives, func(r *Receive) bool { return m.matches(r.Envelope) })
	if !matched && first {
		q.messages = slices.Insert(q.messages, 0, m)
	} else if !matched {
		q.messages = append(q.messages, m)
	}
	b.mu.Unlock()
	if matched {
		b.Complete(r, m)
	}
}

// Claim reports whether r is the receive that a message on its way would match. If so, no other
// message can match r, and the caller must complete it.
func (b *Box) Claim(r *Receive, e Envelope) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	q, matches := b.queuesOf(e.Context), func(r *Receive) bool { return e.matches(r.Envelope) }
	if i := slices.IndexFunc(q.receives, matches); i < 0 || q.receives[i] != r {
		return false
	}
	takeFirst(&q.receives, matches)
	return true
}

// Complete gives a receive the message that it has matched.
func (b *Box) Complete(r *Receive, m Message) {
	r.Message = m
	r.done.Store(true)
	b.bell.Ring()
}

// Post starts a receive.
func (b *Box) Post(pattern Envelope) *Receive {
	r := &Receive{Message: Message{Envelope: pattern}}
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.queuesOf(pattern.Context)
	if m, matched := takeFirst(&q.messages, func(m Message) bool { return m.matches(pattern) }); matched {
		r.Message = m
		r.done.Store(true)
	} else {
		q.receives = append(q.receives, r)
	}
	return r
}

// Forget drops what is left of a context.
func (b *Box) Forget(context uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.contexts, context)
}

// takeFirst removes the first match from a queue, at a cost that grows only with its position.
func takeFirst[T any](queue *[]T, match func(T) bool) (found T, ok bool) {
	q := *queue
	i := slices.IndexFunc(q, match)
	if i < 0 {
		return found, false
	}
	found = q[i]
	copy(q[1:], q[:i])
	clear(q[:1])
	if *queue = q[1:]; len(q) == 1 {
		*queue = q[:0]
	}
	return found, true
}
