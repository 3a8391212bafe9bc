package comm

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
)

// Wildcards for a receive.
const (
	AnyRank = mail.Any
	AnyTag  = mail.Any
)

// Status describes a received message.
type Status struct {
	From, Tag int
	Count     int // of elements
}

// Send sends data to a rank, with a tag that is not negative (MPI_Send). It never waits for the
// matching receive: the receiver holds a message in memory until it asks for it. Messages from one
// rank to another arrive in order.
func Send[T Element](c *Comm, data []T, to, tag int) error {
	return fault.In("comm.Send", c.group().Send(to, tag, kernel.KindOf[T](), kernel.Bytes(data)))
}

// Recv waits for the first message from a rank with a tag, and copies it to the start of buf
// (MPI_Recv). A message that is too long or of another type is an error and stays to be received.
func Recv[T Element](c *Comm, buf []T, from, tag int) (Status, error) {
	receiving, err := c.group().StartReceive(from, tag)
	if err != nil {
		return Status{}, fault.In("comm.Recv", err)
	}
	return receive("comm.Recv", receiving, kernel.KindOf[T](), kernel.Bytes(buf))
}

func receive(call string, r job.Receiving, kind kernel.Kind, buf []byte) (Status, error) {
	from, tag, n, err := r.Wait(call, kind, buf)
	return Status{from, tag, n / kind.Size()}, fault.In(call, err)
}

// Request is a message in progress, for one goroutine to wait for. Its slice must be left alone
// until then.
type Request struct {
	// At most one of these two is set, and neither once the result is known.
	sending   *job.Sending
	receiving job.Receiving

	kind   kernel.Kind
	buf    []byte
	status Status
	err    error
}

const startSend, startRecv = "comm.StartSend", "comm.StartRecv"

// StartSend begins a [Send] (MPI_Isend).
func StartSend[T Element](c *Comm, data []T, to, tag int) *Request {
	sending, err := c.group().StartSend(to, tag, kernel.KindOf[T](), kernel.Bytes(data))
	return &Request{sending: sending, err: fault.In(startSend, err)}
}

// StartRecv begins a [Recv] (MPI_Irecv). Receives are matched in the order in which they began.
func StartRecv[T Element](c *Comm, buf []T, from, tag int) *Request {
	receiving, err := c.group().StartReceive(from, tag)
	return &Request{receiving: receiving, kind: kernel.KindOf[T](), buf: kernel.Bytes(buf), err: fault.In(startRecv, err)}
}

// Wait returns when the message has been sent or received (MPI_Wait). Only a receive has a status.
// Waiting again gives the same result.
func (r *Request) Wait() (Status, error) {
	switch {
	case r.sending != nil:
		*r = Request{err: fault.In(startSend, r.sending.Wait(startSend))}
	case r.receiving != job.Receiving{}:
		status, err := receive(startRecv, r.receiving, r.kind, r.buf)
		*r = Request{status: status, err: err}
	}
	return r.status, r.err
}

// Ready reports whether Wait would return at once (MPI_Test).
func (r *Request) Ready() bool {
	if r.sending != nil {
		return r.sending.Ready()
	}
	return r.receiving == job.Receiving{} || r.receiving.Ready()
}

// WaitAll waits for all requests and returns the first error (MPI_Waitall).
func WaitAll(requests ...*Request) (first error) {
	for _, r := range requests {
		if _, err := r.Wait(); first == nil {
			first = err
		}
	}
	return first
}
