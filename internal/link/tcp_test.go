package link

import (
	"io"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	patience = 20 * time.Second
	moment   = 20 * time.Millisecond
	forever  = time.Duration(math.MaxInt64)
)

func config(rank int) TCPConfig { return TCPConfig{Rank: rank, Size: 3, Secret: []byte("secret")} }

func listen(t testing.TB, cfg TCPConfig) *TCP {
	t.Helper()
	l, err := ListenTCP(cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	return l
}

// dialCard dials rank 1 at the addresses of a card.
func dialCard(t testing.TB, from *TCP, card []byte) (Conn, error) {
	from.SetPeers([][]byte{1: card})
	return from.Dial(t.Context(), 1)
}

// accepted waits for the stream on which dialled writes a byte.
func accepted(t testing.TB, dialled Conn, to *TCP) *Socket {
	t.Helper()
	require.NoError(t, writeAll(dialled, []byte{42}))
	ready := to.Poll(make([]Conn, 0, 4), patience)
	require.Len(t, ready, 1)
	var got [1]byte
	require.NoError(t, readAll(ready[0], got[:]))
	require.EqualValues(t, 42, got[0])
	return ready[0].(*Socket)
}

func connect(t testing.TB, from, to *TCP) (dialler, acceptor *Socket) {
	t.Helper()
	from.SetPeers([][]byte{to.Card(), to.Card()})
	conn, err := from.Dial(t.Context(), to.cfg.Rank)
	require.NoError(t, err)
	return conn.(*Socket), accepted(t, conn, to)
}

// stream returns the ends of a stream from rank 0 to rank 1.
func stream(t testing.TB) (dialler, acceptor *Socket) {
	t.Helper()
	return connect(t, listen(t, config(0)), listen(t, config(1)))
}

func moveAll(c Conn, move func(head, tail []byte) (int, error), interest Interest, data []byte) error {
	for len(data) > 0 {
		n, err := move(data, nil)
		if err != nil {
			return err
		}
		if data = data[n:]; n == 0 {
			c.Await(interest, patience)
		}
	}
	return nil
}

func writeAll(c Conn, data []byte) error { return moveAll(c, c.Write, Writable, data) }
func readAll(c Conn, data []byte) error  { return moveAll(c, c.Read, Readable, data) }

// fill writes until the peer's window and the send buffer are full, and returns how much.
func fill(t testing.TB, c Conn) (total int) {
	t.Helper()
	block := make([]byte, 1<<20)
	for stalls := 0; stalls < 5; {
		n, err := c.Write(block, nil)
		require.NoError(t, err)
		if total += n; n == 0 {
			stalls++
			time.Sleep(moment)
		}
	}
	return total
}

// start runs f in the background, and returns a function that requires it to end.
func start(t testing.TB, f func()) (wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return func() {
		t.Helper()
		select {
		case <-done:
		case <-time.After(patience):
			require.FailNow(t, "a call did not return")
		}
	}
}

func TestBytesArriveInOrderHoweverTheyAreSplit(t *testing.T) {
	dialler, acceptor := stream(t)
	assert.Equal(t, 1, dialler.Peer())
	assert.Equal(t, 0, acceptor.Peer())
	sent, got := make([]byte, 16<<20), make([]byte, 16<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	split := func(move func(head, tail []byte) (int, error), seed uint64) func(data, _ []byte) (int, error) {
		random := rand.New(rand.NewPCG(seed, 0))
		return func(data, _ []byte) (int, error) {
			end := min(1+random.IntN(1<<random.IntN(23)), len(data))
			middle := random.IntN(end + 1)
			return move(data[:middle], data[middle:end])
		}
	}
	wait := start(t, func() { assert.NoError(t, moveAll(dialler, split(dialler.Write, 1), Writable, sent)) })
	require.NoError(t, moveAll(acceptor, split(acceptor.Read, 2), Readable, got))
	wait()
	assert.True(t, string(sent) == string(got))
}

func TestAHugeHeadIsNotOvertakenByItsTail(t *testing.T) {
	dialler, acceptor := stream(t)
	head := make([]byte, maxTransfer+1)
	for range 20 { // until the buffers have grown to take it all
		n, err := dialler.Write(head, []byte{1})
		require.NoError(t, err)
		got := make([]byte, n)
		require.NoError(t, readAll(acceptor, got))
		require.NotContains(t, string(got[:min(n, len(head))]), "\x01")
	}
}

func TestTheHotPathDoesNotAllocate(t *testing.T) {
	dialler, acceptor := stream(t)
	ready, moved := make([]Conn, 0, 4), 0
	allocations := testing.AllocsPerRun(100, func() {
		var head, tail [8]byte
		_, _ = dialler.Write(head[:], tail[:])
		_, _ = dialler.Write(head[:], nil)
		acceptor.link.Poll(ready, 0)
		acceptor.link.Poll(ready, patience)
		acceptor.Await(Readable, patience)
		n, _ := acceptor.Read(head[:], tail[:])
		m, _ := acceptor.Read(head[:], nil)
		_, _ = dialler.Read(head[:], nil)
		moved += n + m
	})
	assert.Zero(t, allocations)
	assert.Positive(t, moved)
}

func TestPollReportsTheInterestWatched(t *testing.T) {
	dialler, acceptor := stream(t)
	poll := func(timeout time.Duration) []Conn { return acceptor.link.Poll(make([]Conn, 0, 4), timeout) }
	only := []Conn{acceptor}
	assert.Empty(t, poll(moment))
	acceptor.Watch(Writable)
	assert.Equal(t, only, poll(0))
	acceptor.Watch(Readable)
	assert.Empty(t, poll(0))

	require.NoError(t, writeAll(dialler, []byte{1}))
	assert.Equal(t, only, poll(forever))
	assert.Equal(t, only, poll(0), "level-triggered")
	assert.Empty(t, acceptor.link.Poll(nil, 0), "no capacity")
	acceptor.Watch(Readable | Writable)
	assert.Equal(t, only, poll(0))
	acceptor.Watch(0)
	assert.Empty(t, poll(0))
	acceptor.Watch(Readable)
	assert.Equal(t, only, poll(0))

	require.NoError(t, writeAll(acceptor, []byte{1}))
	assert.Empty(t, dialler.link.Poll(make([]Conn, 0, 4), moment), "a dialled stream starts with no interest")
	dialler.Watch(Readable)
	assert.Equal(t, []Conn{dialler}, dialler.link.Poll(make([]Conn, 0, 4), forever))
	require.NoError(t, acceptor.Close())
	assert.Empty(t, poll(0))
}

func TestOnlyASleepingPollConsumesAWake(t *testing.T) {
	_, acceptor := stream(t)
	l, ready := acceptor.link, make([]Conn, 0, 1)
	l.Wake()
	l.Poll(ready, 0)
	start(t, func() { l.Poll(ready, forever) })()

	began := time.Now()
	l.Poll(ready, moment)
	assert.GreaterOrEqual(t, time.Since(began), moment, "the wake was used up")

	wait := start(t, func() { l.Poll(ready, forever) })
	time.Sleep(moment)
	l.Wake()
	wait()
}

func TestCloseWakesEverySleeper(t *testing.T) {
	for _, interest := range []Interest{Readable, Writable} {
		dialler, acceptor := stream(t)
		fill(t, dialler)
		waits := []func(){start(t, func() { dialler.Await(interest, forever) })}
		for range 4 {
			waits = append(waits, start(t, func() { dialler.link.Poll(make([]Conn, 0, 1), forever) }))
		}
		time.Sleep(moment)
		require.NoError(t, dialler.Close())
		waits[0]()
		require.NoError(t, acceptor.Close())
		require.NoError(t, dialler.link.Close())
		for _, wait := range waits {
			wait()
		}
	}
}

func TestCloseDeliversWhatWasWrittenDespiteUnreadInput(t *testing.T) {
	dialler, acceptor := stream(t)
	require.NoError(t, writeAll(acceptor, []byte("unread")))
	total := fill(t, dialler)
	require.NoError(t, dialler.Close())
	require.NoError(t, writeAll(acceptor, []byte("late")))
	time.Sleep(moment)
	require.NoError(t, readAll(acceptor, make([]byte, total)))
	require.ErrorIs(t, readAll(acceptor, make([]byte, 1)), io.EOF)
}

func TestEachEndLearnsOfAClose(t *testing.T) {
	dialler, acceptor := stream(t)
	require.NoError(t, dialler.Check())
	require.NoError(t, acceptor.Close())
	require.NoError(t, acceptor.Close())
	require.ErrorIs(t, readAll(dialler, make([]byte, 1)), io.EOF)
	require.ErrorIs(t, dialler.Check(), io.EOF)
	require.ErrorContains(t, writeAll(dialler, make([]byte, 16<<20)), "rank 1")
	require.Error(t, dialler.Check())

	require.ErrorIs(t, readAll(acceptor, make([]byte, 1)), net.ErrClosed)
	require.ErrorIs(t, writeAll(acceptor, make([]byte, 1)), net.ErrClosed)
	require.ErrorIs(t, acceptor.Check(), net.ErrClosed)
}

func TestCloseIsSafeAgainstCallsInProgress(t *testing.T) {
	from, to := listen(t, config(0)), listen(t, config(1))
	for range 20 {
		dialler, acceptor := connect(t, from, to)
		var users sync.WaitGroup
		users.Go(func() { assert.ErrorIs(t, readAll(dialler, make([]byte, 1)), net.ErrClosed) })
		users.Go(func() {
			err := error(nil)
			for err == nil {
				err = writeAll(dialler, []byte{1})
				runtime.Gosched()
			}
			assert.ErrorIs(t, err, net.ErrClosed)
		})
		users.Go(func() { assert.NoError(t, dialler.Close()) })
		start(t, users.Wait)()
		require.NoError(t, acceptor.Close())
	}
}

func TestAFullWindowIsNotSilence(t *testing.T) {
	t.Parallel()
	cfg := config(0)
	cfg.Silence = time.Second
	dialler, acceptor := connect(t, listen(t, cfg), listen(t, config(1)))
	total := fill(t, dialler)
	for end := time.Now().Add(4 * time.Second); time.Now().Before(end); time.Sleep(moment) {
		require.NoError(t, dialler.Check())
	}
	require.NoError(t, readAll(acceptor, make([]byte, total)))
}

func descriptors(t testing.TB) int {
	entries, err := os.ReadDir("/dev/fd")
	require.NoError(t, err)
	return len(entries)
}

func TestNothingOutlivesTheLink(t *testing.T) {
	open, goroutines := descriptors(t), runtime.NumGoroutine()
	for range 10 {
		dialler, acceptor := stream(t)
		stranger := dialRaw(t, acceptor.link)
		require.NoError(t, writeAll(dialler, []byte("unread")))
		require.NoError(t, acceptor.link.Close())
		require.NoError(t, dialler.link.Close())
		require.NoError(t, stranger.Close())
		_, err := dialler.link.Dial(t.Context(), 1)
		require.ErrorIs(t, err, net.ErrClosed)
	}
	assert.LessOrEqual(t, descriptors(t), open)
	for end := time.Now().Add(patience); runtime.NumGoroutine() > goroutines && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), goroutines)
}

func TestBadConfigurationIsRefused(t *testing.T) {
	secret := []byte("secret")
	for message, cfg := range map[string]TCPConfig{
		"rank 2 is not in a job of 2": {Rank: 2, Size: 2, Secret: secret},
		"secret is empty":             {Size: 2},
		"-1s, is negative":            {Size: 2, Secret: secret, Silence: -time.Second},
	} {
		_, err := ListenTCP(cfg)
		require.ErrorIs(t, err, ErrConfig)
		require.ErrorContains(t, err, message)
	}
	l := listen(t, config(0))
	l.SetPeers([][]byte{nil, l.Card()[:3]})
	for rank, message := range []string{"empty or malformed", "empty or malformed", "no card for rank 2", "not in a job of 3"} {
		_, err := l.Dial(t.Context(), rank)
		require.ErrorIs(t, err, ErrConfig)
		require.ErrorContains(t, err, message)
	}
}

func TestTheInterfaceSettingReachesTheListener(t *testing.T) {
	if _, err := net.Interfaces(); err != nil {
		t.Skip("interfaces cannot be listed, as under an emulator of another byte order:", err)
	}
	cfg := config(1)
	cfg.SpansHosts, cfg.Interface = true, "127.0.0.0/8"
	connect(t, listen(t, config(0)), listen(t, cfg))

	cfg.Interface = "nonesuch0"
	_, err := ListenTCP(cfg)
	require.ErrorIs(t, err, ErrConfig)
	require.ErrorContains(t, err, `PGAS_INTERFACE="nonesuch0"`)
}

// dialRaw connects to a link without a handshake.
func dialRaw(t testing.TB, to *TCP) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", parseCard(to.Card())[0].String())
	require.NoError(t, err)
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}
