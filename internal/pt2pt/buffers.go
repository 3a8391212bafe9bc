package pt2pt

import (
	"slices"

	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/race"
)

const (
	// firstBufferBytes is all that a stream costs until it carries something larger.
	firstBufferBytes = 4 << 10
	// chunkBytes are staged at a time: enough to amortise a system call, and still in cache.
	chunkBytes = 256 << 10
	// directBytes is the shortest run that is worth a system call of its own to save a copy.
	directBytes = 32 << 10
)

// port is a connection. Slices given to an interface method move to the heap, so callers' memory
// goes only to a socket, whose methods can be called directly.
type port struct {
	conn   link.Conn
	socket *link.Socket // conn, if it is one
	moved  int          // bytes so far, by which progress is judged
}

func newPort(conn link.Conn) port {
	socket, _ := conn.(*link.Socket)
	return port{conn: conn, socket: socket}
}

// outlet is the sending half of a connection. None of its methods blocks.
type outlet struct {
	port
	buf  []byte
	sent int
}

func (o *outlet) pending() int { return len(o.buf) - o.sent }

// extend adds n bytes to the buffer, for the caller to fill.
func (o *outlet) extend(n int) []byte {
	end := len(o.buf) + n
	o.buf = slices.Grow(o.buf, n)[:end]
	return o.buf[end-n:]
}

// flush sends what it can of the buffer.
func (o *outlet) flush() error {
	if o.pending() == 0 {
		return nil
	}
	race.Sync()
	n, err := o.conn.Write(o.buf[o.sent:], nil)
	o.wrote(n)
	return err
}

// wrote accounts for n bytes sent, and returns how many of them came after the buffer.
func (o *outlet) wrote(n int) (beyond int) {
	o.moved += n
	beyond = max(n-o.pending(), 0)
	if o.sent += n - beyond; o.pending() == 0 {
		o.buf, o.sent = o.buf[:0], 0
	}
	return beyond
}

// send takes the next n bytes of data, into the buffer or the connection, until the connection
// is full. It returns how many it took.
func (o *outlet) send(at *plan.Cursor, data []byte, n int) (int, error) {
	left := n
	for left > 0 {
		if offset, span := at.Span(); o.socket != nil && min(span, left) >= directBytes {
			wrote, err := o.socket.Write(o.buf[o.sent:], data[offset:][:min(span, left)])
			taken := o.wrote(wrote)
			at.Skip(taken)
			if left -= taken; taken == 0 || err != nil {
				return n - left, err
			}
			continue
		}
		if len(o.buf) >= chunkBytes {
			if err := o.flush(); o.pending() > 0 || err != nil {
				return n - left, err
			}
		}
		piece := o.extend(min(left, chunkBytes))
		at.Pack(piece, data)
		left -= len(piece)
	}
	return n, nil
}

// intake is the receiving half of a connection. None of its methods blocks.
type intake struct {
	port
	buf        []byte
	start, end int
}

func (in *intake) buffered() []byte { return in.buf[in.start:in.end] }

// take consumes n buffered bytes, which stay valid until the next fill.
func (in *intake) take(n int) []byte {
	in.start += n
	return in.buf[in.start-n : in.start]
}

// fill reads once, with room for want buffered bytes in all, and reports whether any came.
func (in *intake) fill(want int) (bool, error) {
	held := in.buffered()
	if in.end == len(in.buf) { // the last read filled the buffer: traffic calls for a larger one
		want = max(want, firstBufferBytes, min(2*len(in.buf), chunkBytes))
	}
	if want > len(in.buf) {
		in.buf = make([]byte, want)
		in.start, in.end = 0, copy(in.buf, held)
	} else if len(held) == 0 || in.start+want > len(in.buf) || in.end == len(in.buf) {
		in.start, in.end = 0, copy(in.buf, held)
	}
	if in.end == len(in.buf) {
		return false, nil
	}
	n, err := in.conn.Read(in.buf[in.end:], nil)
	in.end += n
	in.moved += n
	return n > 0, err
}

// receive copies what has arrived, up to n bytes, to the next bytes of data, and returns how many.
func (in *intake) receive(at *plan.Cursor, data []byte, n int) (int, error) {
	left := n
	for left > 0 {
		if held := min(len(in.buffered()), left); held > 0 {
			at.Unpack(data, in.take(held))
			left -= held
		} else if offset, span := at.Span(); in.socket != nil && min(span, left) >= directBytes {
			got, err := in.socket.Read(data[offset:][:min(span, left)], nil)
			in.moved += got
			at.Skip(got)
			if left -= got; got == 0 || err != nil {
				return n - left, err
			}
		} else if more, err := in.fill(min(left, chunkBytes)); !more || err != nil {
			return n - left, err
		}
	}
	return n, nil
}
