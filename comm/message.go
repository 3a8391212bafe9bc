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
	ready  func() bool
	finish func() (Status, error) // nil once the result is known
	status Status
	err    error
}

// StartSend begins a [Send] (MPI_Isend).
func StartSend[T Element](c *Comm, data []T, to, tag int) *Request {
	const call = "comm.StartSend"
	sending, err := c.group().StartSend(to, tag, kernel.KindOf[T](), kernel.Bytes(data))
	if sending == nil {
		return &Request{err: fault.In(call, err)}
	}
	return &Request{ready: sending.Ready, finish: func() (Status, error) { return Status{}, fault.In(call, sending.Wait(call)) }}
}

// StartRecv begins a [Recv] (MPI_Irecv). Receives are matched in the order in which they began.
func StartRecv[T Element](c *Comm, buf []T, from, tag int) *Request {
	const call = "comm.StartRecv"
	receiving, err := c.group().StartReceive(from, tag)
	if err != nil {
		return &Request{err: fault.In(call, err)}
	}
	return &Request{
		ready:  receiving.Ready,
		finish: func() (Status, error) { return receive(call, receiving, kernel.KindOf[T](), kernel.Bytes(buf)) },
	}
}

// Wait returns when the message has been sent or received (MPI_Wait). Only a receive has a status.
// Waiting again gives the same result.
func (r *Request) Wait() (Status, error) {
	if r.finish != nil {
		r.status, r.err = r.finish()
		r.ready, r.finish = nil, nil
	}
	return r.status, r.err
}

// Ready reports whether Wait would return at once (MPI_Test).
func (r *Request) Ready() bool { return r.finish == nil || r.ready() }

// WaitAll waits for all requests and returns the first error (MPI_Waitall).
func WaitAll(requests ...*Request) (first error) {
	for _, r := range requests {
		if _, err := r.Wait(); first == nil {
			first = err
		}
	}
	return first
}
