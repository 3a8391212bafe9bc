package link

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/go-pgas/pgas/internal/auth"
)

// closeLinger bounds how long closing a link waits for peers to acknowledge what was written.
const closeLinger = 2 * time.Second

// TCPConfig describes one rank's TCP link.
type TCPConfig struct {
	Rank, Size int
	// Secret is the job's secret, which both ends of every stream must prove.
	Secret []byte
	// SpansHosts makes the link reachable from other machines. Otherwise it listens on loopback.
	SpansHosts bool
	// Interface is the name or the subnet (CIDR) of the interface on which a link that spans
	// hosts listens. If it is empty, peers try every address.
	Interface string
	// Silence is the time within which Check reports a silent network; zero means
	// [DefaultSilence]. Kernels probe at most once a second, so an idle stream needs about 3 s.
	// Before Linux 6.15, silence that starts while the peer's window is full can take four minutes.
	Silence time.Duration
}

func (c *TCPConfig) validate() error {
	switch {
	case c.Size > math.MaxInt32:
		return fmt.Errorf("%w: %d ranks are more than %d", ErrConfig, c.Size, math.MaxInt32)
	case len(c.Secret) == 0:
		return fmt.Errorf("%w: %w", ErrConfig, auth.ErrNoSecret)
	case c.Silence < 0:
		return fmt.Errorf("%w: the limit on silence, %v, is negative", ErrConfig, c.Silence)
	}
	return c.checkRank(c.Rank)
}

func (c *TCPConfig) checkRank(rank int) error {
	if rank < 0 || rank >= c.Size {
		return fmt.Errorf("%w: rank %d is not in a job of %d", ErrConfig, rank, c.Size)
	}
	return nil
}

// TCP is the built-in [Link]. Its streams are of type [*Socket]. It accepts them and proves the
// secret in the background, with no call from its rank.
type TCP struct {
	cfg      TCPConfig
	silence  silenceLimit
	tick     time.Duration  // dialTick, except in tests
	local    []localAddress // empty unless the link spans hosts
	card     []byte
	listener *net.TCPListener
	lobby    lobby
	poller   *poller
	proven   sync.Map // the IP addresses (netip.Addr) that have led to a rank

	open          context.Context // ends when Close starts
	stop          context.CancelFunc
	lingering     context.Context // ends when closed sockets must stop waiting for their peers
	stopLingering context.CancelFunc
	background    sync.WaitGroup // goroutines, and sockets that hold a descriptor
	closeOnce     func() error

	mu      sync.Mutex // guards what follows
	peers   [][]byte
	sockets map[*Socket]struct{}
}

var _ Polled = (*TCP)(nil)

// ListenTCP opens a rank's link. Give its [TCP.Card] to the other ranks and theirs to
// [TCP.SetPeers] before dialling.
func ListenTCP(cfg TCPConfig) (*TCP, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	cfg.Secret = slices.Clone(cfg.Secret)
	t := &TCP{
		cfg:     cfg,
		silence: silenceLimit(cmp.Or(cfg.Silence, DefaultSilence)),
		tick:    dialTick,
		sockets: map[*Socket]struct{}{},
	}
	err := t.listen()
	if err != nil {
		return nil, err
	}
	if t.poller, err = newPoller(); err != nil {
		return nil, errors.Join(err, t.listener.Close())
	}
	t.open, t.stop = context.WithCancel(context.Background())
	t.lingering, t.stopLingering = context.WithCancel(context.Background())
	t.closeOnce = sync.OnceValue(t.close)
	t.background.Go(t.acceptAll)
	return t, nil
}

func (t *TCP) listen() (err error) {
	offered := []netip.Addr{loopback()}
	if t.cfg.SpansHosts {
		if t.local, err = localAddresses(); err != nil {
			return err
		}
		if offered, err = offeredAddresses(t.local, t.cfg.Interface); err != nil {
			return err
		}
	}
	address := ":0"
	if len(offered) == 1 {
		address = netip.AddrPortFrom(offered[0], 0).String()
	}
	config := net.ListenConfig{KeepAliveConfig: t.silence.keepAlive(), Control: t.tuner(offered[0])}
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", address)
	if err != nil {
		return fmt.Errorf("opening the TCP link: %w", err)
	}
	t.listener = listener.(*net.TCPListener)
	port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
	for _, ip := range offered {
		t.card = appendCard(t.card, netip.AddrPortFrom(ip, port))
	}
	return nil
}

// tuner returns the hook that sets a socket's options before it connects to or listens on ip.
// Package net adds TCP_NODELAY.
func (t *TCP) tuner(ip netip.Addr) func(_, _ string, raw syscall.RawConn) error {
	return func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { tune(int(fd), ip.IsLoopback(), t.silence.probeInterval()) })
	}
}

// Card returns this rank's addresses. Cards joined end to end make a card with the addresses of all.
func (t *TCP) Card() []byte { return slices.Clone(t.card) }

// SetPeers gives the link every rank's card, which it keeps and reads only when it dials that rank.
func (t *TCP) SetPeers(cards [][]byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.peers = cards
}

func (t *TCP) addressesOf(rank int) ([]netip.AddrPort, error) {
	if err := t.cfg.checkRank(rank); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if rank >= len(t.peers) {
		return nil, fmt.Errorf("%w: there is no card for rank %d", ErrConfig, rank)
	}
	addresses := parseCard(t.peers[rank])
	if addresses == nil {
		return nil, fmt.Errorf("%w: the card of rank %d is empty or malformed", ErrConfig, rank)
	}
	return dialOrder(addresses, t.local), nil
}

// Poll implements [Polled]. Several goroutines may poll at once, and may be given the same stream.
// Until a stream has been watched, a timeout of zero costs no system call. Once the link is
// closed, Poll returns at once.
func (t *TCP) Poll(ready []Conn, timeout time.Duration) []Conn { return t.poller.poll(ready, timeout) }

// Wake implements [Polled].
func (t *TCP) Wake() { t.poller.wake() }

// adopt makes the link answer for closing a socket, and reports whether it is still open to do so.
func (t *TCP) adopt(s *Socket) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open.Err() != nil {
		return false
	}
	t.sockets[s] = struct{}{}
	t.background.Add(1)
	return true
}

func (t *TCP) forget(s *Socket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.sockets, s)
	t.background.Done()
}

// Close implements [Link]. It waits up to 2 s for peers to acknowledge what was written, and
// leaves the rest for the kernel to send. No goroutine or descriptor outlives it.
func (t *TCP) Close() error { return t.closeOnce() }

func (t *TCP) close() error {
	t.mu.Lock()
	t.stop()
	sockets := slices.Collect(maps.Keys(t.sockets))
	t.mu.Unlock()

	err := t.listener.Close()
	for _, s := range sockets {
		_ = s.Close()
	}
	defer time.AfterFunc(closeLinger, t.stopLingering).Stop()
	t.background.Wait()
	return errors.Join(err, t.poller.close())
}
