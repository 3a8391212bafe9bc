package shm

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/wait"
)

// patientTries is about as long as a receiver that is reading needs to make room. Waking its
// background service meanwhile would only take a core from one of the two.
const patientTries = 500

// Outbox is one rank's way into another's inbox.
type Outbox struct {
	Inbox         *Inbox
	Bell, Service *wait.Bell // the receiver's

	mu sync.Mutex // keeps the fragments of one message together
}

// progress is how far a message has gone.
type progress struct {
	head    fragment
	written int
	done    bool
	tries   int // since the last fragment
}

func begin(e mail.Envelope, data []byte) progress {
	return progress{head: fragment{context: e.Context, tag: int64(e.Tag), total: int64(len(data)), from: int32(e.From), kind: e.Kind}}
}

// advance writes the next fragment of data if there is room.
func (o *Outbox) advance(by *Locker, p *progress, data []byte) (written bool) {
	part := data[p.written:min(p.written+fragmentBytes, len(data))]
	if p.head.length = uint16(len(part)); !o.Inbox.tryWrite(by, p.head, part) {
		if p.tries++; p.tries > patientTries || by.Waiter.Crowded {
			o.Service.Ring() // the receiver may be computing
		}
		return false
	}
	o.Bell.Ring()
	p.written, p.tries = p.written+len(part), 0
	p.done = p.written == len(data)
	return true
}

// Send returns when all of data is in the inbox or has passed through it.
func (o *Outbox) Send(by *Locker, e mail.Envelope, data []byte) (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for p := begin(e, data); !p.done && err == nil; {
		err = by.Waiter.Retry(func() bool { return o.advance(by, &p, data) })
	}
	return err
}

// Parcel is a Send that has begun. Goroutines of the sender that wait anyway move it on, since one
// that did only that would need a core of its own.
type Parcel struct {
	out    *Outbox
	by     *Locker
	ended  chan struct{}
	sent   atomic.Bool
	helped atomic.Bool // since Finish last looked

	mu       sync.Mutex
	progress progress
	data     []byte // nil once it has ended
}

// Start begins a Send of data, which is not empty, and writes what there is room for. It returns nil
// if another message is on its way. Otherwise the outbox is the parcel's until that is sent or dropped.
func (o *Outbox) Start(by *Locker, e mail.Envelope, data []byte) *Parcel {
	if !o.mu.TryLock() {
		return nil
	}
	p := &Parcel{out: o, by: by, ended: make(chan struct{}), progress: begin(e, data), data: data}
	for range inboxBytes / fragmentBytes {
		if !p.advance() {
			break
		}
	}
	return p
}

// Sent reports whether all of the data has left.
func (p *Parcel) Sent() bool { return p.sent.Load() }

// Help writes a fragment if it can do so at once, and reports whether it did.
func (p *Parcel) Help() bool {
	p.helped.Store(true)
	return p.advance()
}

// Finish returns when the parcel is sent. It stands back for as long as others help.
func (p *Parcel) Finish() (err error) {
	const nap = 200 * time.Microsecond
	for !p.Sent() && err == nil {
		if !p.helped.Swap(false) {
			err = p.by.Waiter.Retry(func() bool { return p.Sent() || p.helped.Load() || p.advance() })
			continue
		}
		select {
		case <-p.ended:
		case <-time.After(nap):
		}
	}
	return err
}

// Drop gives up what is left to send, if anything, and frees the outbox.
func (p *Parcel) Drop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.data != nil {
		p.end()
	}
}

func (p *Parcel) advance() bool {
	if !p.mu.TryLock() {
		return false
	}
	defer p.mu.Unlock()
	if p.data == nil || !p.out.advance(p.by, &p.progress, p.data) {
		return false
	}
	if p.progress.done {
		p.sent.Store(true)
		p.end()
		p.by.Waiter.Bell.Ring()
	}
	return true
}

func (p *Parcel) end() {
	p.data = nil
	p.out.mu.Unlock()
	close(p.ended)
}
