package boot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-pgas/pgas/internal/auth"
)

// A rank looks for rank 0 again after a pause that grows between these bounds.
const (
	firstRetry = 2 * time.Millisecond
	lastRetry  = 500 * time.Millisecond
)

// A guestSession is the end of a rendezvous on a rank other than 0.
type guestSession struct {
	membership
	spoke  *spoke
	failed error
}

// visitRendezvous finds rank 0 at place and waits until all ranks have come.
func visitRendezvous(ctx context.Context, place meetingPlace, purpose string, member membership) (Session, error) {
	s, secret, err := reachHost(ctx, place, purpose)
	if err != nil {
		return nil, err
	}
	g := &guestSession{membership: member, spoke: s}
	salt, err := g.exchange(ctx, message{kindHello, encodeInts(protocolVersion, g.rank, g.size)}, kindWelcome, 1)
	if err != nil {
		return nil, fmt.Errorf("waiting for the other ranks: %w", err)
	}
	g.secret = jobSecret(secret, salt[0])
	return g, nil
}

// reachHost keeps trying, since rank 0, its file or its DNS name may come late.
func reachHost(ctx context.Context, place meetingPlace, purpose string) (*spoke, []byte, error) {
	_, fixed := place.(*fixedPlace)
	var problem error
	for pause := firstRetry; ; pause = min(pause+pause/2, lastRetry) {
		found, err := place.find()
		for _, address := range found.Addresses {
			s, dialErr := dialHost(ctx, address, found.Secret, purpose)
			if dialErr == nil {
				return s, found.Secret, nil
			}
			err = errors.Join(err, fmt.Errorf("%s: %w", address, dialErr))
		}
		// A stale file is replaced when rank 0 starts; a wrong secret stays wrong.
		if fixed && errors.Is(err, auth.ErrRefused) {
			return nil, nil, badEnvironment("this rank's secret is not that of the job at %w", err)
		}
		if problem == nil || ctx.Err() == nil {
			problem = err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, nil, fmt.Errorf("looking for rank 0: %w: %w", context.Cause(ctx), problem)
		}
	}
}

func dialHost(ctx context.Context, address string, secret []byte, purpose string) (*spoke, error) {
	dialer := net.Dialer{Timeout: handshakeTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { closeQuietly(conn) })()
	s, err := authenticate(conn, secret, true, purpose)
	if err != nil {
		closeQuietly(conn)
		return nil, err
	}
	return s, nil
}

func (g *guestSession) Allgather(ctx context.Context, mine []byte) ([][]byte, error) {
	return g.exchange(ctx, message{kindData, mine}, kindData, g.size)
}

// exchange sends a request to rank 0 and reads n replies of the kind want. It
// hangs up on failure, which is how the other ranks learn of it.
func (g *guestSession) exchange(ctx context.Context, request message, want kind, n int) ([][]byte, error) {
	if g.failed != nil {
		return nil, g.failed
	}
	defer context.AfterFunc(ctx, func() { closeQuietly(g.spoke) })()
	// If this fails so will reading, but first comes any reason that rank 0 gave.
	_ = g.spoke.send(request.kind, request.body)
	var bodies [][]byte
	for range n {
		body, err := g.receive(want)
		if err != nil {
			if g.failed = err; ctx.Err() != nil {
				g.failed = context.Cause(ctx)
			}
			closeQuietly(g.spoke)
			return nil, g.failed
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}

func (g *guestSession) receive(want kind) ([]byte, error) {
	m, err := readMessage(g.spoke.in)
	var rank int
	switch {
	case errors.Is(err, errMalformed):
		return nil, err
	case errors.Is(err, net.ErrClosed):
		return nil, ErrClosed
	case err != nil:
		return nil, &PeerError{0}
	case m.kind == want:
		return m.body, nil
	case m.kind == kindLost && decodeInts(m.body, &rank):
		return nil, &PeerError{rank}
	case m.kind == kindRefused:
		return nil, fmt.Errorf("%w: %s", &PeerError{0}, m.body)
	}
	return nil, fmt.Errorf("%w: kind %d from rank 0", errMalformed, m.kind)
}

// Abort hangs up, as on rank 0.
func (g *guestSession) Abort(code int) {
	closeQuietly(g.spoke)
	YieldToFirstCause(code)
}

func (g *guestSession) Close() error {
	closeQuietly(g.spoke)
	return nil
}
