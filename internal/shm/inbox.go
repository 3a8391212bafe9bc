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
	// patientTries is about as long as a receiver that is reading needs to make room. Waking its
	// background service meanwhile would only take a core from one of the two.
	patientTries = 500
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
		tries := 0
		err := by.Waiter.Retry(func() bool {
			written := o.Inbox.tryWrite(by, head, data[:head.length])
			if tries++; !written && (tries > patientTries || by.Waiter.Crowded) {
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
	first, second := in.payload(at, len(data))
	kernel.Copy(first, data[:len(first)])
	copy(second, data[len(first):])
	in.written.Store(at + span)
	return true
}

// payload returns the n bytes of the fragment at a position, in two parts if they wrap.
func (in *Inbox) payload(at uint64, n int) (first, second []byte) {
	first = in.ring[at%inboxBytes+fragmentHeader:]
	first = first[:min(n, len(first))]
	return first, in.ring[:n-len(first)]
}

func (in *Inbox) hasRoom(span uint64) bool {
	return in.written.Load()+span <= in.read.Load()+inboxBytes
}

// Empty reports whether everything written has been read.
func (in *Inbox) Empty() bool { return in.written.Load() == in.read.Load() }

