package shm

import (
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/kernel"
)

const (
	inboxBytes    = 256 << 10
	inboxSlots    = 512
	fragmentBytes = 32 << 10
)

// Inbox is where a host's ranks write messages for one of them. A long message goes in fragments,
// between which other senders get their turn. Each fragment has a slot, which the receiver watches,
// so a short message crosses between cores as one cache line. Longer data goes through a ring.
type Inbox struct {
	senders Lock
	// Under that lock: what has been written, and what had been read when a sender last lacked room.
	written, seen position
	_             [cacheLine - 32]byte

	readSlots, readBytes atomic.Uint64
	_                    [cacheLine - 16]byte

	slots [inboxSlots]notice
	ring  [inboxBytes]byte
}

// position counts the slots and the bytes of the ring that have ever been passed.
type position struct{ slots, bytes uint64 }

// notice is what a slot holds: one cache line.
type notice struct {
	number atomic.Uint64 // counted from 1, and stored last
	fragment
	short [cacheLine - 40]byte
}

// fragment describes a piece of a message.
type fragment struct {
	context    uint64
	tag, total int64
	from       int32
	length     uint16
	kind       kernel.Kind
}

// at returns the slot at a position, the place of its data if that has n bytes, and the next position.
func (in *Inbox) at(p position, n int) (s *notice, data []byte, next position) {
	s, next = &in.slots[p.slots%inboxSlots], position{p.slots + 1, p.bytes}
	if n <= len(s.short) {
		return s, s.short[:n], next
	}
	if left := inboxBytes - p.bytes%inboxBytes; left < uint64(n) {
		next.bytes += left // data never wraps
	}
	data = in.ring[next.bytes%inboxBytes:][:n]
	next.bytes += uint64(n+cacheLine-1) &^ (cacheLine - 1)
	return s, data, next
}

func (in *Inbox) tryWrite(by *Locker, head fragment, data []byte) bool {
	if !in.senders.Try(by) {
		return false
	}
	defer in.senders.Release()
	s, room, next := in.at(in.written, len(data))
	if !next.within(in.seen) {
		if in.seen = in.read(); !next.within(in.seen) {
			return false
		}
	}
	kernel.Copy(room, data)
	s.fragment, in.written = head, next
	s.number.Store(next.slots)
	return true
}

// within reports whether writing up to p overwrites only what has been read.
func (p position) within(read position) bool {
	return p.slots <= read.slots+inboxSlots && p.bytes <= read.bytes+inboxBytes
}

func (in *Inbox) read() position { return position{in.readSlots.Load(), in.readBytes.Load()} }

// Empty reports whether everything written has been read.
func (in *Inbox) Empty() bool {
	read := in.readSlots.Load()
	return in.slots[read%inboxSlots].number.Load() <= read
}

// peek returns the next fragment of an inbox that is not empty, its data, and the position to pass.
func (in *Inbox) peek() (head *fragment, data []byte, next position) {
	read := in.read()
	s, data, next := in.at(read, int(in.slots[read.slots%inboxSlots].length))
	return &s.fragment, data, next
}

func (in *Inbox) pass(next position) {
	if next.bytes != in.readBytes.Load() {
		in.readBytes.Store(next.bytes)
	}
	in.readSlots.Store(next.slots)
}
