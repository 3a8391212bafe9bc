package boot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"
)

const (
	// acceptPause is the wait after a failed accept, as when descriptors run out.
	acceptPause = 50 * time.Millisecond
	// farewellTimeout bounds the telling of a failure to ranks that do not read.
	farewellTimeout = time.Second
)

// A hostSession is rank 0's end of a rendezvous.
type hostSession struct {
	membership
	life   context.Context // its end closes every connection
	end    context.CancelFunc
	inbox  chan delivery
	spokes map[int]*spoke // by rank
	ranks  map[*spoke]int
	failed error
}

// A delivery is a message from a peer, or the error that ended its connection.
type delivery struct {
	from *spoke
	message
	err error
}

// hostRendezvous waits at place until all the other ranks have come.
func hostRendezvous(ctx context.Context, place meetingPlace, purpose string, member membership) (Session, error) {
	listener, secret, err := place.open(ctx)
	if err != nil {
		return nil, err
	}
	h := &hostSession{membership: member, inbox: make(chan delivery), spokes: map[int]*spoke{}, ranks: map[*spoke]int{}}
	h.life, h.end = context.WithCancel(context.Background())
	go h.accept(listener, secret, purpose)
	err = h.admitAll(ctx)
	// Before any rank goes on: its next program may meet at the same place.
	closeQuietly(listener)
	salt := newSecret()
	if err == nil {
		err = h.broadcast(ctx, appendMessage(nil, kindWelcome, salt))
	}
	if err != nil {
		h.fail(err)
		h.end()
		return nil, err
	}
	h.secret = jobSecret(secret, salt)
	return h, nil
}

func (h *hostSession) accept(listener net.Listener, secret []byte, purpose string) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptPause)
		default:
			go h.listenTo(conn, secret, purpose)
		}
	}
}

// listenTo delivers a connection's messages, if it proves the secret.
func (h *hostSession) listenTo(conn net.Conn, secret []byte, purpose string) {
	defer closeQuietly(conn)
	defer context.AfterFunc(h.life, func() { closeQuietly(conn) })()
	from, err := authenticate(conn, secret, false, purpose)
	for err == nil {
		var m message
		m, err = readMessage(from.in)
		select {
		case h.inbox <- delivery{from, m, err}:
		case <-h.life.Done():
			return
		}
	}
}

// next returns the next message, or the loss of a rank that was admitted.
func (h *hostSession) next(ctx context.Context) (delivery, error) {
	for {
		select {
		case d := <-h.inbox:
			if d.err == nil {
				return d, nil
			}
			if rank, admitted := h.ranks[d.from]; admitted {
				return d, h.lost(rank)
			}
		case <-ctx.Done():
			return delivery{}, context.Cause(ctx)
		case <-h.life.Done():
			return delivery{}, ErrClosed
		}
	}
}

// lost explains a broken connection.
func (h *hostSession) lost(rank int) error {
	if h.life.Err() != nil {
		return ErrClosed
	}
	return &PeerError{rank}
}

func (h *hostSession) admitAll(ctx context.Context) error {
	for len(h.spokes) < h.size-1 {
		d, err := h.next(ctx)
		if errors.Is(err, ErrTimeout) {
			return fmt.Errorf("waiting for %s of %d: %w", h.missing(), h.size, err)
		} else if err != nil {
			return err
		}
		if err := h.admit(d); err != nil {
			_ = d.from.send(kindRefused, []byte(err.Error())) // or it learns from the hang-up
			return err
		}
	}
	return nil
}

// admit checks a hello. Its sender holds the secret, so a wrong one is a
// mistake in the job, not a stranger.
func (h *hostSession) admit(d delivery) error {
	var version, rank, size int
	_, known := h.ranks[d.from]
	switch {
	case known || d.kind != kindHello || !decodeInts(d.body, &version, &rank, &size):
		return fmt.Errorf("%w: no hello from %v", errMalformed, d.from.RemoteAddr())
	case version != protocolVersion:
		return badEnvironment("rank %d speaks version %d of the rendezvous and rank 0 version %d; build all ranks alike", rank, version, protocolVersion)
	case size != h.size || rank < 1 || rank >= size:
		return badEnvironment("rank %d was told of %d ranks and rank 0 of %d", rank, size, h.size)
	case h.spokes[rank] != nil:
		return badEnvironment("two processes are rank %d, at %v and %v", rank, h.spokes[rank].RemoteAddr(), d.from.RemoteAddr())
	}
	h.spokes[rank], h.ranks[d.from] = d.from, rank
	return nil
}

// missing names the first few ranks that have not come.
func (h *hostSession) missing() string {
	const shown = 8
	var names []string
	for rank := 1; rank < h.size && len(names) < shown; rank++ {
		if h.spokes[rank] == nil {
			names = append(names, fmt.Sprint("rank ", rank))
		}
	}
	text := strings.Join(names, ", ")
	if more := h.size - 1 - len(h.spokes) - len(names); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

func (h *hostSession) Allgather(ctx context.Context, mine []byte) ([][]byte, error) {
	if h.failed != nil {
		return nil, h.failed
	}
	all, err := h.gather(ctx, mine)
	if err == nil {
		var wire []byte
		for _, part := range all {
			wire = appendMessage(wire, kindData, part)
		}
		err = h.broadcast(ctx, wire)
	}
	if err != nil {
		h.fail(err)
		return nil, err
	}
	return all, nil
}

func (h *hostSession) gather(ctx context.Context, mine []byte) ([][]byte, error) {
	all, came := make([][]byte, h.size), make([]bool, h.size)
	all[0] = slices.Clone(mine)
	for waiting := h.size - 1; waiting > 0; {
		d, err := h.next(ctx)
		if err != nil {
			return nil, err
		}
		rank, admitted := h.ranks[d.from]
		switch {
		case !admitted:
			closeQuietly(d.from) // it came when the job was full
		case d.kind != kindData || came[rank]:
			return nil, fmt.Errorf("%w: kind %d from rank %d", errMalformed, d.kind, rank)
		default:
			all[rank], came[rank] = d.body, true
			waiting--
		}
	}
	return all, nil
}

func (h *hostSession) broadcast(ctx context.Context, wire []byte) error {
	defer context.AfterFunc(ctx, h.end)()
	for rank, s := range h.spokes {
		if _, err := s.Write(wire); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return h.lost(rank)
		}
	}
	return nil
}

// fail tells the other ranks why they wait in vain.
func (h *hostSession) fail(err error) {
	if h.failed = err; h.life.Err() != nil {
		return // the hang-up tells them
	}
	k, body := kindRefused, []byte(err.Error())
	if peer, ok := errors.AsType[*PeerError](err); ok {
		k, body = kindLost, encodeInts(peer.Rank)
	}
	deadline := time.Now().Add(farewellTimeout)
	for _, s := range h.spokes {
		if s.SetWriteDeadline(deadline) != nil || s.send(k, body) != nil {
			closeQuietly(s)
		}
	}
}

// Abort hangs up. The launchers that need a rendezvous watch only exit codes.
func (h *hostSession) Abort(code int) {
	h.end()
	YieldToFirstCause(code)
}

func (h *hostSession) Close() error {
	h.end()
	return nil
}
