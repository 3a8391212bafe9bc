// Package link carries ordered byte streams between ranks. The pt2pt engine is written once
// over its interfaces; TCP is the built-in implementation.
//
// A stream has a dialling end, which sends requests, and an accepting end, which answers them.
// Nothing here blocks unless it takes a timeout or a context, so that a waiting caller can poll.
package link

import (
	"context"
	"time"
)

// Interest says what a stream is being waited on for.
type Interest uint8

// The interests, which may be combined. A broken or closed stream satisfies both.
const (
	Readable Interest = 1 << iota
	Writable
)

// Link is one rank's connection to its job. It is also [Polled] or [Driven], which is how its
// accepted streams come to be served. Its methods are safe for concurrent use.
type Link interface {
	// Dial opens a stream to a rank.
	Dial(ctx context.Context, rank int) (Conn, error)
	// Close stops accepting and closes every stream.
	Close() error
}

// Polled is a link whose streams any goroutine can move by itself.
type Polled interface {
	Link
	// Poll appends the streams that satisfy their interest to ready, up to its capacity. It is
	// level-triggered, and a new stream is reported until it has been read once or is found idle.
	// With a timeout of zero it never sleeps and does not allocate.
	Poll(ready []Conn, timeout time.Duration) []Conn
	// Wake makes a sleeping Poll, or the next one to sleep, return at once.
	Wake()
}

// Driven is a link whose bytes are moved by a thread of its own.
type Driven interface {
	Link
	// Drive has that thread call serve for each accepted stream that satisfies its interest, and for
	// as long as it does. Only serve may change that interest.
	Drive(serve func(Conn))
}

// Conn is one end of a stream. One goroutine may read while another writes, and Close is safe
// at any time.
type Conn interface {
	// Peer returns the rank at the other end.
	Peer() int
	// Read fills head and then tail with what has arrived, which may be nothing. It returns
	// io.EOF once the peer has closed.
	Read(head, tail []byte) (int, error)
	// Write sends as much of head and then tail as fits, which may be nothing.
	Write(head, tail []byte) (int, error)
	// Watch sets what an accepted stream is reported or served for. It starts as Readable. A
	// dialled [Socket] may be watched too, and starts with no interest.
	Watch(Interest)
	// Await sleeps until a dialled stream satisfies the interest or the timeout passes.
	Await(Interest, time.Duration)
	// Check returns an error if the peer has closed or the network has gone silent. It reads
	// nothing.
	Check() error
	// Close ends the stream after what was written has been sent.
	Close() error
}
