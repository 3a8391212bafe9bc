package mpi

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/wait"
)

// network is the [link.Driven] of a [Session]: the table of its streams, which callers and the pump
// share. No stream's lock is taken while mu is held.
type network struct {
	size      int
	pumpBell  *wait.Bell
	hasOutput atomic.Bool
	server    atomic.Pointer[func(link.Conn)]
	stirred   []*stream // accepted streams that may need serving; only the pump uses it

	mu      sync.Mutex // guards the rest
	streams map[streamID]*stream
	output  []*stream // those with something to send
	serial  uint32
	ended   error
}

func newNetwork() *network {
	return &network{pumpBell: newBell(), streams: map[streamID]*stream{}}
}

// Dial implements [link.Link]. It sends nothing: a stream's first frame opens it.
func (n *network) Dial(ctx context.Context, rank int) (link.Conn, error) {
	if rank < 0 || rank >= n.size {
		return nil, fmt.Errorf("%w %d in a job of %d", link.ErrUnreachable, rank, n.size)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.ended != nil {
		return nil, n.ended
	}
	n.serial++
	return n.add(streamID{peer: rank, serial: n.serial, dialled: true}), nil
}

// add makes a stream. The caller holds mu.
func (n *network) add(id streamID) *stream {
	s := &stream{streamID: id, network: n, bell: newBell(), interest: link.Readable, credit: windowBytes, announced: !id.dialled}
	s.state.Store(uint32(link.Writable))
	n.streams[id] = s
	return s
}

func (n *network) forget(s *stream) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.streams, s.streamID)
}

// Drive implements [link.Driven].
func (n *network) Drive(serve func(link.Conn)) {
	n.server.Store(&serve)
	n.pumpBell.Ring()
}

func (n *network) stir(s *stream) {
	if !s.dialled && !s.stirred {
		s.stirred, n.stirred = true, append(n.stirred, s)
	}
}

// serve gives each stream that is ready one turn, and reports whether there was any.
func (n *network) serve() (served bool) {
	server := n.server.Load()
	if server == nil {
		return false
	}
	n.stirred = slices.DeleteFunc(n.stirred, func(s *stream) bool {
		if s.stirred = s.satisfies(s.interest) && !s.isClosed(); s.stirred {
			(*server)(s)
			served = true
		}
		return !s.stirred
	})
	return served
}

// Close implements [link.Link]. The pump goes on sending what was written until the session ends.
func (n *network) Close() error {
	for _, s := range n.stop(net.ErrClosed) {
		_ = s.Close() // never fails
	}
	return nil
}

// fail breaks every stream. Only the pump calls it.
func (n *network) fail(cause error) {
	for _, s := range n.stop(cause) {
		s.end(cause)
		n.stir(s)
	}
}

// stop refuses new streams, and returns those that exist.
func (n *network) stop(cause error) []*stream {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.ended == nil {
		n.ended = cause
	}
	return slices.Collect(maps.Values(n.streams))
}

func (n *network) enqueue(s *stream) {
	n.mu.Lock()
	n.output = append(n.output, s)
	n.hasOutput.Store(true)
	n.mu.Unlock()
	n.pumpBell.Ring()
}

// takeOutput appends the streams that have been enqueued to list.
func (n *network) takeOutput(list []*stream) []*stream {
	if !n.hasOutput.Load() {
		return list
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	list = append(list, n.output...)
	clear(n.output)
	n.output = n.output[:0]
	n.hasOutput.Store(false)
	return list
}

// deliver gives a frame to its stream, or drops it if that has been closed here.
func (n *network) deliver(rank int, frame []byte) {
	h, err := decode(frame)
	if err != nil {
		n.fail(fmt.Errorf("from rank %d: %w", rank, err))
		return
	}
	id := streamID{peer: rank, serial: h.serial, dialled: h.flags&fromDialler == 0}
	n.mu.Lock()
	s := n.streams[id]
	if s == nil && h.flags&opens != 0 && n.ended == nil {
		s = n.add(id)
	}
	n.mu.Unlock()
	if s != nil {
		s.accept(h, frame[headerBytes:])
		n.stir(s)
	}
}
