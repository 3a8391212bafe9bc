package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// dialTick is the head start that an address has over the next one.
	dialTick = 100 * time.Millisecond
	// dialPatience is the number of ticks after which Dial gives up. Counting ticks leaves out the
	// time for which this process was stopped.
	dialPatience = 80
	// maxHandshakes bounds the handshakes with one address that keeps dropping them.
	maxHandshakes = 20
)

var (
	errNoConnection = errors.New("no answer")
	errNoHandshake  = errors.New("connected, but nothing answered the greeting")
	errNotTried     = errors.New("not tried in time")
)

// Dial implements [Link]. It races the rank's addresses, best guess first, and starts a handshake
// again if it is dropped. It returns [ErrUnreachable] as soon as every address has failed, as they
// do when the rank is dead, and otherwise after 8 s.
//
// The exception is a rank that may only be stopped or slow, whose kernel accepts a connection
// that nothing answers. Dial waits for such a connection, as long as ctx and that kernel live, if
// its IP address has led to a rank of this job before, or if none of the rank's other addresses
// was refused or answered by someone else.
func (t *TCP) Dial(ctx context.Context, rank int) (Conn, error) {
	addresses, err := t.addressesOf(rank)
	if err != nil {
		return nil, err
	}
	r := race{link: t, rank: rank}
	for _, address := range addresses {
		r.attempts = append(r.attempts, &attempt{address: address})
	}
	winner, err := r.run(ctx)
	if err != nil {
		return nil, err
	}
	t.proven.Store(winner.address.Addr(), true)
	s, err := t.detach(winner.conn, rank)
	if err != nil {
		return nil, err
	}
	if _, err = s.Write([]byte{proceed}, nil); err == nil { // an empty send buffer takes a byte
		err = t.poller.add(s, 0)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// An attempt is the try of one address.
type attempt struct {
	address   netip.AddrPort
	connected atomic.Bool  // a kernel has accepted a connection there
	conn      *net.TCPConn // set by the attempt's goroutine if it succeeds
	err       error        // set by the race when it learns of a failure
}

type outcome struct {
	attempt *attempt
	err     error
}

// A race is one Dial's attempts, in the order in which they start.
type race struct {
	link     *TCP
	rank     int
	attempts []*attempt
	started  int
}

func (r *race) run(ctx context.Context) (winner *attempt, err error) {
	racing, stop := context.WithCancel(ctx)
	var runners sync.WaitGroup
	defer func() {
		stop()
		runners.Wait()
		for _, a := range r.attempts {
			if a != winner && a.conn != nil {
				_ = a.conn.Close()
			}
		}
	}()
	outcomes := make(chan outcome, len(r.attempts))
	ticker := time.NewTicker(r.link.tick)
	defer ticker.Stop()

	for ticks, failed := 0, 0; failed < len(r.attempts) && (ticks < dialPatience || r.peerMayBeSlow()); {
		if r.started < len(r.attempts) {
			a := r.attempts[r.started]
			r.started++
			runners.Go(func() { outcomes <- outcome{a, r.try(racing, a)} })
		}
		select {
		case o := <-outcomes:
			if o.err == nil {
				return o.attempt, nil
			}
			o.attempt.err = o.err
			failed++
		case <-ticker.C:
			ticks++
		case <-ctx.Done():
		case <-r.link.open.Done():
		}
		if r.link.open.Err() != nil {
			return nil, net.ErrClosed
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("dialling rank %d: %w", r.rank, context.Cause(ctx))
		}
	}
	return nil, r.failure()
}

// peerMayBeSlow is the rule for waiting that Dial states.
func (r *race) peerMayBeSlow() bool {
	doubted := slices.ContainsFunc(r.attempts, func(a *attempt) bool {
		return a.err != nil && (a.connected.Load() || errors.Is(a.err, syscall.ECONNREFUSED))
	})
	return slices.ContainsFunc(r.attempts, func(a *attempt) bool {
		_, proven := r.link.proven.Load(a.address.Addr())
		return a.err == nil && a.connected.Load() && (proven || !doubted)
	})
}

// failure lists what became of each address.
func (r *race) failure() error {
	err := fmt.Errorf("%w %d", ErrUnreachable, r.rank)
	separator := ":"
	for i, a := range r.attempts {
		cause := a.err
		switch {
		case cause != nil:
		case a.connected.Load():
			cause = errNoHandshake
		case i < r.started:
			cause = errNoConnection
		default:
			cause = errNotTried
		}
		err = fmt.Errorf("%w%s %v: %w", err, separator, a.address, cause)
		separator = ";"
	}
	return err
}

// try repeats the handshake while it is dropped, which is safe because no request has been sent.
func (r *race) try(ctx context.Context, a *attempt) error {
	for handshakes := 1; ; handshakes++ {
		err := r.shakeHands(ctx, a)
		if !dropped(err) {
			return err
		}
		if handshakes == maxHandshakes {
			return fmt.Errorf("%d handshakes were dropped: %w", handshakes, err)
		}
		select {
		case <-time.After(time.Duration(handshakes-1) * r.link.tick / 5):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func dropped(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func (r *race) shakeHands(ctx context.Context, a *attempt) error {
	t := r.link
	dialer := net.Dialer{KeepAliveConfig: t.silence.keepAlive(), Control: t.tuner(a.address.Addr())}
	dialer.SetMultipathTCP(false)
	conn, err := dialer.DialTCP(ctx, "tcp", netip.AddrPort{}, a.address)
	if err != nil {
		if failure, ok := errors.AsType[*net.OpError](err); ok {
			return failure.Err // without the address, which the race adds
		}
		return err
	}
	a.connected.Store(true)
	hangUp := closerOf(conn)
	keep := context.AfterFunc(ctx, hangUp)
	err = introduce(conn, newGreeting(t.cfg.Rank, r.rank), t.cfg.Secret)
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		hangUp()
		return err
	}
	a.conn = conn
	return nil
}
