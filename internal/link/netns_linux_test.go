//go:build netns

// These tests need root, iproute2 and nftables: go test -tags netns ./internal/link

package link

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// isolated reports whether this process has a network namespace made for the test. If not, it runs
// the test in a process that has.
func isolated(t *testing.T) bool {
	const marker = "PGAS_TEST_ISOLATED"
	if os.Getenv(marker) == t.Name() {
		return true
	}
	t.Parallel()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=40s", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), marker+"="+t.Name())
	child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET}
	output, err := child.CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
	return false
}

// A farHost is a second network namespace, held by a thread that runs the functions sent to it.
type farHost chan func()

func (h farHost) run(f func()) {
	done := make(chan struct{})
	h <- func() {
		defer close(done)
		f()
	}
	<-done
}

func shell(t *testing.T, script string, arguments ...string) {
	output, err := exec.Command("sh", append([]string{"-ec", script, "sh"}, arguments...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// drop makes the far host discard the packets that match, in both directions.
func (h farHost) drop(t *testing.T, match string) {
	h.run(func() {
		shell(t, `for hook in input output; do nft add rule inet t $hook $1 drop; done`, match)
	})
}

// twoHosts joins two links by a fast network, 10.1/16, and a slow one, 10.2/16. Both hosts have the
// same bridge address, and the far one also has an address with no route to it.
func twoHosts(t *testing.T, silence time.Duration) (from, to *TCP, far farHost) {
	far = make(farHost)
	go func() {
		runtime.LockOSThread() // and never unlocked, so that the thread ends with its namespace
		for f := range far {
			f()
		}
	}()
	t.Cleanup(func() { close(far) })
	var thread int
	var err error
	far.run(func() { thread, err = unix.Gettid(), unix.Unshare(unix.CLONE_NEWNET) })
	require.NoError(t, err)
	shell(t, `for name in slow fast; do ip link add name x$name type veth peer name x$name netns $1; done`, strconv.Itoa(thread))
	join := func(rank int, extra string) *TCP {
		shell(t, `ip link set lo up; ip link set xfast mtu 9000 up; ip link set xslow up
			ip address add 172.17.0.1/16 dev xfast; `+extra+`
			ip address add 10.1.0.$1/16 dev xfast; ip address add 10.2.0.$1/16 dev xslow
			nft add table inet t
			for hook in input output; do nft add chain inet t $hook "{ type filter hook $hook priority 0; }"; done`,
			strconv.Itoa(rank+1))
		cfg := config(rank)
		cfg.SpansHosts, cfg.Silence = true, silence
		return listen(t, cfg)
	}
	from = join(0, "")
	far.run(func() { to = join(1, "ip address add 10.9.0.2/16 dev xfast") })
	return from, to, far
}

func remote(t *testing.T, s *Socket) string {
	address, err := unix.Getpeername(s.fd)
	require.NoError(t, err)
	return fmt.Sprint(address.(*unix.SockaddrInet4).Addr)
}

func TestNetnsTheBestWorkingNetworkIsFound(t *testing.T) {
	if !isolated(t) {
		return
	}
	from, to, far := twoHosts(t, 0)
	dialler, _ := connect(t, from, to)
	assert.Equal(t, "[10 1 0 2]", remote(t, dialler))
	far.drop(t, "ip saddr 10.1.0.0/16")
	dialler, _ = connect(t, from, to)
	assert.Equal(t, "[10 2 0 2]", remote(t, dialler))

	far.drop(t, "ip saddr 10.2.0.0/16")
	began := time.Now()
	_, err := from.Dial(t.Context(), 1)
	t.Log(time.Since(began), err)
	require.ErrorIs(t, err, ErrUnreachable)
	require.ErrorIs(t, err, errNoConnection)
	require.ErrorIs(t, err, unix.ENETUNREACH)
	assert.Less(t, time.Since(began), 10*time.Second)
}

func TestNetnsSilenceIsAnErrorWithinTheLimit(t *testing.T) {
	if !isolated(t) {
		return
	}
	const silence = 4 * time.Second
	from, to, far := twoHosts(t, silence)
	idle, idleAcceptor := connect(t, from, to)
	sending, _ := connect(t, from, to)
	full, _ := connect(t, from, to)
	fill(t, full)
	streams := map[string]*Socket{"idle": idle, "accepted": idleAcceptor, "sending": sending, "full": full}
	for end := time.Now().Add(2 * silence); time.Now().Before(end); time.Sleep(moment) {
		for name, s := range streams {
			require.NoError(t, s.Check(), name)
		}
	}

	far.run(func() { shell(t, `nft add rule inet t input drop`) })
	shell(t, `nft add rule inet t input drop`)
	began := time.Now()
	require.NoError(t, writeAll(sending, []byte{1}))
	if _, err := unix.GetsockoptInt(full.fd, unix.IPPROTO_TCP, unix.TCP_RTO_MAX_MS); err != nil {
		delete(streams, "full") // this kernel probes a full window too rarely
	}
	for ; len(streams) > 0; time.Sleep(moment) {
		require.Less(t, time.Since(began), silence, "still unnoticed: %v", streams)
		for name, s := range streams {
			if err := s.Check(); err != nil {
				t.Log(name, time.Since(began), err)
				require.ErrorIs(t, err, ErrSilent)
				delete(streams, name)
			}
		}
	}
	// With no call of Check, the kernel ends an idle stream.
	require.ErrorIs(t, readAll(idle, make([]byte, 1)), ErrSilent)
}
