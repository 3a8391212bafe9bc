package link

import (
	"context"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/auth"
)

// testTick shortens Dial's patience to what a connection on a busy machine still meets.
const (
	testTick     = 10 * time.Millisecond
	pastPatience = 2 * dialPatience * testTick
)

func impatient(t *testing.T) *TCP {
	l := listen(t, config(0))
	l.tick = testTick
	return l
}

// serve runs handle for each connection to a new address, and returns its card.
func serve(t *testing.T, handle func(net.Conn)) []byte {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				handle(conn)
				_ = conn.Close()
			}()
		}
	}()
	return appendCard(nil, listener.Addr().(*net.TCPAddr).AddrPort())
}

func ignore(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

func answering(answer []byte) func(net.Conn) {
	return func(conn net.Conn) {
		_, _ = conn.Write(answer)
		ignore(conn)
	}
}

// forward joins conn to a link.
func forward(conn net.Conn, to *TCP) {
	onward, err := net.Dial("tcp", parseCard(to.Card())[0].String())
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(onward, conn)
		_ = onward.Close()
	}()
	_, _ = io.Copy(conn, onward)
}

// slowly stands for a link whose process is stopped for longer than Dial's patience.
func slowly(t *testing.T, to *TCP) []byte {
	return serve(t, func(conn net.Conn) {
		time.Sleep(pastPatience)
		forward(conn, to)
	})
}

func otherJob(t *testing.T) []byte {
	cfg := config(1)
	cfg.Secret = []byte("another")
	return listen(t, cfg).Card()
}

// deadRank returns an address that refuses: the port of a connection, which nobody else can take.
func deadRank(t *testing.T) []byte {
	return appendCard(nil, dialRaw(t, listen(t, config(2))).LocalAddr().(*net.TCPAddr).AddrPort())
}

func TestTheRightAddressIsFoundAmongWrongOnes(t *testing.T) {
	to := listen(t, config(1))
	conn, err := dialCard(t, listen(t, config(0)), slices.Concat(serve(t, ignore), otherJob(t), deadRank(t), to.Card()))
	require.NoError(t, err)
	assert.Equal(t, 0, accepted(t, conn, to).Peer())
}

func TestFailureListsEveryAddress(t *testing.T) {
	t.Parallel()
	cards := map[string][]byte{
		"connected, but nothing answered the greeting": serve(t, ignore),
		"something other than a rank answered":         serve(t, answering([]byte("HTTP/1.1 400\r\n"))),
		"rank 2 answered in place of rank 1":           listen(t, config(2)).Card(),
		"connect: connection refused":                  deadRank(t),
		auth.ErrRefused.Error():                        otherJob(t),
	}
	var all []byte
	for _, card := range cards {
		all = append(all, card...)
	}
	from := listen(t, config(0))
	from.tick = 2 * testTick
	_, err := dialCard(t, from, all)
	require.ErrorIs(t, err, ErrUnreachable)
	require.ErrorContains(t, err, "cannot reach rank 1: ")
	for cause, card := range cards {
		require.ErrorContains(t, err, parseCard(card)[0].String()+": "+cause)
	}
}

func TestADeadRankFailsWithoutWaiting(t *testing.T) {
	from := listen(t, config(0))
	from.tick = forever
	start(t, func() {
		_, err := dialCard(t, from, slices.Concat(deadRank(t), deadRank(t)))
		assert.ErrorIs(t, err, ErrUnreachable)
	})()
}

func TestAnotherVersionOrByteOrderIsRefusedByName(t *testing.T) {
	newer, swapped := newGreeting(1, 0), newGreeting(1, 0)
	newer.Version = 7
	swapped.ByteOrder = littleEndian + bigEndian - swapped.ByteOrder
	for message, g := range map[string]greeting{
		"wire version 7": newer,
		"its data byte order is " + byteOrderName(swapped.ByteOrder): swapped,
	} {
		l := listen(t, config(0))
		_, err := dialCard(t, l, serve(t, answering(g.encode())))
		require.ErrorIs(t, err, ErrIncompatible)
		require.ErrorContains(t, err, message)

		conn := dialRaw(t, l)
		_, err = conn.Write(g.encode())
		require.NoError(t, err)
		answer, err := io.ReadAll(conn)
		require.NoError(t, err)
		assert.Equal(t, newGreeting(0, 1).encode(), answer, "an acceptor says what it has, and closes")
	}
}

func TestTheGreetingHasOneLayoutEverywhere(t *testing.T) {
	g := greeting{Version: 1, ByteOrder: bigEndian, From: 0x01020304, To: 5}
	assert.Equal(t, "pgas\x00\x01\x00\x02\x01\x02\x03\x04\x00\x00\x00\x05", string(g.encode()))
}

func TestASlowRankIsNotAFailure(t *testing.T) {
	t.Parallel()
	for name, card := range map[string]func(t *testing.T, from, to *TCP) []byte{
		"its only address": func(t *testing.T, _, to *TCP) []byte { return slowly(t, to) },
		"every address":    func(t *testing.T, _, to *TCP) []byte { return slices.Concat(slowly(t, to), slowly(t, to)) },
		"a proven address": func(t *testing.T, from, to *TCP) []byte {
			connect(t, from, to)
			return slices.Concat(deadRank(t), slowly(t, to))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			from, to := impatient(t), listen(t, config(1))
			conn, err := dialCard(t, from, card(t, from, to))
			require.NoError(t, err)
			accepted(t, conn, to)
			assert.Empty(t, to.Poll(make([]Conn, 0, 4), moment), "a losing attempt became a stream")
		})
	}
}

func TestWaitingEndsWithTheContextOrTheLink(t *testing.T) {
	from := impatient(t)
	from.SetPeers([][]byte{1: serve(t, ignore)})
	ctx, cancel := context.WithTimeout(t.Context(), moment)
	defer cancel()
	_, err := from.Dial(ctx, 1)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	time.AfterFunc(moment, func() { _ = from.Close() })
	_, err = from.Dial(t.Context(), 1)
	require.ErrorIs(t, err, net.ErrClosed)
}

func TestADroppedHandshakeIsRepeated(t *testing.T) {
	to := listen(t, config(1))
	var calls atomic.Int32
	conn, err := dialCard(t, listen(t, config(0)), serve(t, func(conn net.Conn) {
		switch calls.Add(1) {
		case 1:
		case 2:
			_, _ = identify(conn, &to.cfg)
		default:
			forward(conn, to)
		}
	}))
	require.NoError(t, err)
	accepted(t, conn, to)
	assert.EqualValues(t, 3, calls.Load())
}

func TestAnAddressThatAlwaysDropsFails(t *testing.T) {
	_, err := dialCard(t, impatient(t), serve(t, func(net.Conn) {}))
	require.ErrorIs(t, err, ErrUnreachable)
	require.ErrorContains(t, err, "handshakes were dropped")
}

func TestStrangersGetNothingAndDisturbNothing(t *testing.T) {
	from, to := listen(t, config(0)), listen(t, config(1))
	var silent []net.Conn
	for range lobbySize + 20 {
		silent = append(silent, dialRaw(t, to))
	}
	garbage := dialRaw(t, to)
	_, err := garbage.Write([]byte("GET / HTTP/1.1\r\n\r\n"))
	require.NoError(t, err)
	require.ErrorIs(t, introduce(dialRaw(t, to), newGreeting(0, 1), []byte("wrong")), auth.ErrRefused)
	require.ErrorIs(t, introduce(dialRaw(t, to), newGreeting(3, 1), to.cfg.Secret), io.EOF, "no such rank")

	connect(t, from, to)
	assert.Empty(t, to.Poll(make([]Conn, 0, 4), moment))
	for _, conn := range append(silent[:20], garbage) {
		n, err := conn.Read(make([]byte, 1))
		assert.Zero(t, n)
		assert.True(t, dropped(err), "%v", err)
	}
}

func TestManyRanksDialOneAtOnce(t *testing.T) {
	const streams = 3 * lobbySize
	from, to := listen(t, config(0)), listen(t, config(1))
	var diallers sync.WaitGroup
	for range streams {
		diallers.Go(func() {
			if conn, err := dialCard(t, from, to.Card()); assert.NoError(t, err) {
				assert.NoError(t, writeAll(conn, []byte{1}))
			}
		})
	}
	diallers.Wait()
	seen := map[Conn]bool{}
	for end := time.Now().Add(patience); len(seen) < streams && time.Now().Before(end); {
		for _, conn := range to.Poll(make([]Conn, 0, 8), moment) {
			seen[conn] = true // unread, so Poll must take them in turn
		}
	}
	assert.Len(t, seen, streams)
}

func machine() []localAddress {
	return []localAddress{
		{Prefix: netip.MustParsePrefix("127.0.0.1/8"), name: "lo"},
		{Prefix: netip.MustParsePrefix("10.1.0.5/16"), name: "ib0"},
		{Prefix: netip.MustParsePrefix("172.17.0.1/16"), name: "docker0"},
		{Prefix: netip.MustParsePrefix("fd00::5/64"), name: "ib0"},
	}
}

func TestTheInterfaceSettingChoosesAnAddress(t *testing.T) {
	for setting, want := range map[string][]string{
		"":           {"10.1.0.5", "172.17.0.1", "fd00::5"},
		" IB0\r\n":   {"10.1.0.5"},
		"10.0.0.0/8": {"10.1.0.5"},
		"FD00::/16":  {"fd00::5"},
		"lo":         {"127.0.0.1"},
	} {
		offered, err := offeredAddresses(machine(), setting)
		require.NoError(t, err)
		var got []string
		for _, address := range offered {
			got = append(got, address.String())
		}
		assert.Equal(t, want, got, setting)
	}
	_, err := offeredAddresses(machine(), "192.168.0.0/16")
	require.ErrorContains(t, err, "ib0 10.1.0.5/16")
	offered, err := offeredAddresses(machine()[:1], "")
	require.NoError(t, err)
	assert.Equal(t, []netip.Addr{loopback()}, offered)
}

func TestNearAddressesAreDialledFirst(t *testing.T) {
	far, bridge := netip.MustParseAddrPort("192.0.2.1:9"), netip.MustParseAddrPort("172.17.0.1:9")
	near, own := netip.MustParseAddrPort("[fd00::6]:9"), netip.MustParseAddrPort("10.1.0.5:9")
	assert.Equal(t, []netip.AddrPort{near, far}, dialOrder([]netip.AddrPort{far, bridge, near}, machine()))
	assert.Equal(t, []netip.AddrPort{own, bridge}, dialOrder([]netip.AddrPort{own, bridge}, machine()))
}

func TestALinkThatDoesNotSpanHostsListensOnLoopback(t *testing.T) {
	assert.True(t, listen(t, config(0)).listener.Addr().(*net.TCPAddr).IP.IsLoopback())
}

func FuzzCard(f *testing.F) {
	f.Add(appendCard(appendCard(nil, netip.MustParseAddrPort("10.0.0.1:80")), netip.MustParseAddrPort("[fd00::1]:1")))
	f.Add([]byte{255, 1})
	f.Fuzz(func(t *testing.T, card []byte) {
		var again []byte
		for _, address := range parseCard(card) {
			again = appendCard(again, address)
		}
		if again != nil {
			assert.Equal(t, card, again)
		}
	})
}
