package shm

import (
	"sync"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
)

// Postman moves messages from a rank's inbox to its mailbox.
type Postman struct {
	Inbox *Inbox
	Box   *mail.Box

	mu      sync.Mutex
	partial map[int32]arrival // by sender
}

// arrival is a message of which some fragments have come.
type arrival struct {
	receive *mail.Receive // that has claimed it
	placed  int           // bytes that are in the buffer of that receive
	held    []byte        // the bytes after those
}

// Collect empties the inbox, and reports whether there was anything in it.
func (p *Postman) Collect() bool { return p.CollectFor(nil, 0, nil) }

// CollectFor is Collect by a caller that waits for a receive of some kind of elements. If its
// message fits buf, that goes straight there, except for fragments which other goroutines collect
// meanwhile. Buf is not kept. It stops early when the receive is done.
func (p *Postman) CollectFor(r *mail.Receive, kind kernel.Kind, buf []byte) (progress bool) {
	in := p.Inbox
	if in.Empty() {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for !in.Empty() && (r == nil || !r.Done()) {
		head, data, next := in.peek()
		a, total := p.partial[head.from], int(head.total)
		if r != nil && a.receive == nil && head.kind == kind && total <= len(buf) && p.Box.Claim(r, head.envelope()) {
			a.receive = r
		}
		if r != nil && a.receive == r {
			kernel.Copy(a.place(buf, len(data)), data)
		} else {
			kernel.Copy(a.hold(total, len(data)), data)
		}
		p.keep(head, &a)
		in.pass(next) // only now, so that whoever finds the inbox empty also finds its messages delivered
	}
	return true
}

// place moves what is held to the receiver's buffer, and returns the next n bytes of that.
func (a *arrival) place(buf []byte, n int) []byte {
	a.placed += copy(buf[a.placed:], a.held) + n
	a.held = a.held[:0]
	return buf[a.placed-n : a.placed]
}

// hold returns room for the next n bytes of a message of total bytes.
func (a *arrival) hold(total, n int) []byte {
	if a.held == nil {
		a.held = mail.Buffer(total - a.placed)
	}
	a.held = a.held[:len(a.held)+n]
	return a.held[len(a.held)-n:]
}

func (f *fragment) envelope() mail.Envelope {
	return mail.Envelope{Context: f.context, From: int(f.from), Tag: int(f.tag), Kind: f.kind}
}

func (p *Postman) keep(head *fragment, a *arrival) {
	if a.placed+len(a.held) < int(head.total) {
		if p.partial == nil {
			p.partial = map[int32]arrival{}
		}
		p.partial[head.from] = *a
		return
	}
	delete(p.partial, head.from)
	if m := (mail.Message{Envelope: head.envelope(), Data: a.held}); a.receive == nil {
		p.Box.Deliver(m)
	} else {
		a.receive.Placed = a.placed
		p.Box.Complete(a.receive, m)
	}
}
