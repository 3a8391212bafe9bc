package mpi

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/wait"
)

// network is the [link.Link] of a [Session]: the table of its streams, which callers and the pump
// share. No stream's lock is taken while mu is held.
type network struct {
	size      int
	pumpBell  *wait.Bell
	pollBell  *wait.Bell
	woken     atomic.Bool
	hasOutput atomic.Bool

	mu       sync.Mutex // guards the rest
	streams  map[streamID]*stream
	accepted []*stream
	output   []*stream // those with something to send
	serial   uint32
	turn     int
	ended    error
}

func newNetwork() *network {
	return &network{pumpBell: newBell(), pollBell: newBell(), streams: map[streamID]*stream{}}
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
	s := &stream{streamID: id, network: n, bell: n.pollBell, credit: windowBytes, announced: !id.dialled}
	s.state.Store(uint32(link.Writable))
	s.interest.Store(uint32(link.Readable))
	if n.streams[id] = s; id.dialled {
		s.bell = newBell()
	} else {
		n.accepted = append(n.accepted, s)
	}
	return s
}

func (n *network) forget(s *stream) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.streams, s.streamID)
	n.accepted = slices.DeleteFunc(n.accepted, func(other *stream) bool { return other == s })
}

// Poll implements [link.Link].
func (n *network) Poll(ready []link.Conn, timeout time.Duration) []link.Conn {
	before := len(ready)
	look := func() bool {
		ready = n.appendReady(ready)
		return len(ready) > before
	}
	if timeout > 0 {
		sleep(n.pollBell, timeout, func() bool { return look() || n.woken.Swap(false) })
	} else if !look() {
		wait.Yield() // the pump may need this core
	}
	return ready
}

// appendReady starts at another stream each time, so that none is starved.
func (n *network) appendReady(ready []link.Conn) []link.Conn {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.turn++
	for i := 0; i < len(n.accepted) && len(ready) < cap(ready); i++ {
		if s := n.accepted[(n.turn+i)%len(n.accepted)]; s.satisfies(link.Interest(s.interest.Load())) {
			ready = append(ready, s)
		}
	}
	return ready
}

// Wake implements [link.Link].
func (n *network) Wake() {
	n.woken.Store(true)
	n.pollBell.Ring()
}

// Close implements [link.Link]. The pump goes on sending what was written until the session ends.
func (n *network) Close() error {
	for _, s := range n.stop(net.ErrClosed) {
		_ = s.Close() // never fails
	}
	n.Wake()
	return nil
}

// fail breaks every stream.
func (n *network) fail(cause error) {
	for _, s := range n.stop(cause) {
		s.end(cause)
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
	}
}
