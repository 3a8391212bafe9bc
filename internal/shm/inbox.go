package shm

import (
	"sync"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/wait"
)

const (
	inboxBytes     = 256 << 10
	fragmentBytes  = 32 << 10
	fragmentHeader = 32
)

// Inbox is a ring into which a host's ranks write messages for one of them. A long message goes
// in fragments, between which other senders get their turn.
type Inbox struct {
	senders Lock
	written atomic.Uint64
	_       [cacheLine - 8]byte
	read    atomic.Uint64
	_       [cacheLine - 8]byte
	ring    [inboxBytes]byte
}

// fragment heads each piece of a message. Pieces start on cache lines, so it never wraps.
type fragment struct {
	context    uint64
	tag, total int64
	from       int32
	length     uint16
	kind       kernel.Kind
}

func fragmentSpan(length int) uint64 {
	return uint64(fragmentHeader+length+cacheLine-1) &^ (cacheLine - 1)
}

// Outbox is one rank's way into another's inbox.
type Outbox struct {
	Inbox         *Inbox
	Bell, Service *wait.Bell // the receiver's

	mu sync.Mutex // keeps the fragments of one message together
}

// Send returns when all of data is in the inbox or has passed through it.
func (o *Outbox) Send(by *Locker, e mail.Envelope, data []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	head := fragment{context: e.Context, tag: int64(e.Tag), total: int64(len(data)), from: int32(e.From), kind: e.Kind}
	for first := true; first || len(data) > 0; first = false {
		head.length = uint16(min(len(data), fragmentBytes))
		err := by.Waiter.Retry(func() bool {
			written := o.Inbox.tryWrite(by, head, data[:head.length])
			if !written {
				o.Service.Ring() // the receiver may be computing
			}
			return written
		})
		if err != nil {
			return err
		}
		o.Bell.Ring()
		data = data[head.length:]
	}
	return nil
}

func (in *Inbox) tryWrite(by *Locker, head fragment, data []byte) bool {
	span := fragmentSpan(len(data))
	if !in.hasRoom(span) || !in.senders.Try(by) {
		return false
	}
	defer in.senders.Release()
	if !in.hasRoom(span) {
		return false
	}
	at := in.written.Load()
	*view[fragment](in.ring[at%inboxBytes:]) = head
	n := copy(in.ring[at%inboxBytes+fragmentHeader:], data)
	copy(in.ring[:], data[n:])
	in.written.Store(at + span)
	return true
}

func (in *Inbox) hasRoom(span uint64) bool {
	return in.written.Load()+span <= in.read.Load()+inboxBytes
}

// Empty reports whether everything written has been read.
func (in *Inbox) Empty() bool { return in.written.Load() == in.read.Load() }

// Postman moves messages from a rank's inbox to its mailbox.
type Postman struct {
	Inbox *Inbox
	Box   *mail.Box

	mu      sync.Mutex
	partial map[int32][]byte // by sender
}

// Collect empties the inbox.
func (p *Postman) Collect() {
	in := p.Inbox
	if in.Empty() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for !in.Empty() {
		at := in.read.Load()
		head := *view[fragment](in.ring[at%inboxBytes:])
		data, resumed := p.partial[head.from]
		if !resumed {
			data = mail.Buffer(int(head.total))
		}
		part := data[len(data):][:head.length]
		n := copy(part, in.ring[at%inboxBytes+fragmentHeader:])
		copy(part[n:], in.ring[:])
		p.keep(head, data[:len(data)+len(part)])
		// Only now, so that whoever finds the inbox empty also finds its messages delivered.
		in.read.Store(at + fragmentSpan(len(part)))
	}
}

func (p *Postman) keep(head fragment, data []byte) {
	if len(data) < int(head.total) {
		if p.partial == nil {
			p.partial = map[int32][]byte{}
		}
		p.partial[head.from] = data
		return
	}
	delete(p.partial, head.from)
	p.Box.Deliver(mail.Message{
		Envelope: mail.Envelope{Context: head.context, From: int(head.from), Tag: int(head.tag), Kind: head.kind},
		Data:     data,
	})
}
