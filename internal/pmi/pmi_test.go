package pmi

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]message{
		"cmd=barrier_out\n":                           {"cmd": "barrier_out"},
		"rc=0  cmd=put_result \r\n":                   {"cmd": "put_result", "rc": "0"},
		"cmd=get_result value=a b=c\n":                {"cmd": "get_result", "value": "a b=c"},
		"cmd=get_result rc=-1 msg=no such key\n":      {"cmd": "get_result", "rc": "-1", "msg": "no"},
		"cmd=my_kvsname kvsname=ƒf1ND8nb extra=1=2\n": {"cmd": "my_kvsname", "kvsname": "ƒf1ND8nb", "extra": "1=2"},
	} {
		got, err := parse(line)
		require.NoError(t, err, line)
		assert.Equal(t, want, got)
	}
	for _, line := range []string{"", "\n", "cmd=\n", "hello\n", "value=x cmd=put\n"} {
		_, err := parse(line)
		assert.ErrorIs(t, err, ErrProtocol, line)
	}
}

// FuzzParse holds that what parses can be written out and parses the same.
func FuzzParse(f *testing.F) {
	f.Add("cmd=put kvsname=a key=b value=c d")
	f.Add("rc=-1 cmd=get_result  msg=not found =")
	f.Fuzz(func(t *testing.T, line string) {
		m, err := parse(line)
		if err != nil {
			require.ErrorIs(t, err, ErrProtocol)
			return
		}
		var again strings.Builder
		for name, value := range m {
			if name != "value" {
				fmt.Fprintf(&again, "%s=%s ", name, value)
			}
		}
		if value, ok := m["value"]; ok {
			again.WriteString("value=" + value)
		}
		reparsed, err := parse(again.String())
		require.NoError(t, err)
		require.Equal(t, m, reparsed)
	})
}

// FuzzServe holds that a server answers any input with well-formed lines.
func FuzzServe(f *testing.F) {
	f.Add([]byte("cmd=init pmi_version=1\ncmd=put key=a value=b\ncmd=barrier_in\ncmd=get key=a\ncmd=finalize\n"))
	f.Add([]byte("cmd=abort exitcode=x\ncmd=barrier_in\ncmd=spawn\n"))
	f.Add(bytes.Repeat([]byte("a"), 2*maxLine))
	f.Fuzz(func(t *testing.T, input []byte) {
		var replies bytes.Buffer
		err := NewServer(1, func(Event) {}).Serve(0, struct {
			io.Reader
			io.Writer
		}{bytes.NewReader(input), &replies})
		if err != nil {
			require.ErrorIs(t, err, ErrProtocol)
		}
		for line := range strings.Lines(replies.String()) {
			_, err := parse(line)
			require.NoError(t, err)
		}
	})
}

func connect(t *testing.T, server *Server, rank int) *Client {
	ours, theirs := net.Pipe()
	go func() { _ = server.Serve(rank, theirs) }()
	client, err := Connect(t.Context(), ours)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func TestValuesAreSharedAfterTheBarrier(t *testing.T) {
	const size = 4
	server := NewServer(size, func(Event) {})
	var ranks errgroup.Group
	for rank := range size {
		c, ctx := connect(t, server, rank), t.Context()
		value := func(rank int) string { return strings.Repeat(fmt.Sprint(rank), c.MaxValue()) }
		ranks.Go(func() error {
			if err := errors.Join(c.Put(ctx, fmt.Sprint(rank), value(rank)), c.Barrier(ctx)); err != nil {
				return err
			}
			got, err := c.Get(ctx, fmt.Sprint((rank+1)%size))
			assert.Equal(t, value((rank+1)%size), got)
			return errors.Join(err, c.Finalize(ctx))
		})
	}
	require.NoError(t, ranks.Wait())
}

func TestBadRequestsFailAndLeaveTheClientUsable(t *testing.T) {
	c, ctx := connect(t, NewServer(1, func(Event) {}), 0), t.Context()
	require.NoError(t, c.Put(ctx, "k", "first"))
	assert.ErrorContains(t, c.Put(ctx, "k", "second"), "duplicate_key")
	assert.Error(t, c.Put(ctx, "j", "x\ncmd=abort"))
	assert.Error(t, c.Put(ctx, "j", strings.Repeat("x", c.MaxValue()+1)))
	_, err := c.Get(ctx, "j")
	assert.ErrorContains(t, err, "key_not_found")
	got, err := c.Get(ctx, "k")
	require.NoError(t, err)
	assert.Equal(t, "first", got)
}

func TestBarrierNamesTheRankThatLeft(t *testing.T) {
	for name, leave := range map[string]func(*Client){
		"hang up":  (*Client).Close,
		"abort":    func(c *Client) { _ = c.Abort(3) },
		"finalize": func(c *Client) { _ = c.Finalize(context.Background()) },
	} {
		t.Run(name, func(t *testing.T) {
			server := NewServer(2, func(Event) {})
			stays := connect(t, server, 0)
			go leave(connect(t, server, 1))
			assert.Equal(t, &AbsentError{1}, stays.Barrier(t.Context()))
		})
	}
}

func TestCancelledBarrierBreaksTheClient(t *testing.T) {
	c := connect(t, NewServer(2, func(Event) {}), 0)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, c.Barrier(ctx), context.Canceled)
	assert.ErrorIs(t, c.Put(t.Context(), "k", "v"), context.Canceled)
}

// scripted connects to a launcher that gives these replies and hangs up.
func scripted(t *testing.T, replies ...string) (*Client, <-chan string, error) {
	ours, theirs := net.Pipe()
	requests := make(chan string, len(replies))
	go func() {
		lines := bufio.NewReader(theirs)
		for _, reply := range replies {
			request, _ := lines.ReadString('\n')
			requests <- request
			fmt.Fprintln(theirs, reply)
		}
		_ = theirs.Close()
	}()
	client, err := Connect(t.Context(), ours)
	return client, requests, err
}

func TestRequestsFitSlurmsSingleRead(t *testing.T) {
	c, requests, err := scripted(t, "cmd=response_to_init pmi_version=1 pmi_subversion=2",
		"cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024",
		"cmd=my_kvsname kvsname="+strings.Repeat("n", 255), "cmd=put_result")
	require.NoError(t, err)
	require.NoError(t, c.Put(t.Context(), strings.Repeat("k", 63), strings.Repeat("v", c.MaxValue())))
	assert.Equal(t, "cmd=init pmi_version=1 pmi_subversion=1\n", <-requests)
	<-requests
	<-requests
	assert.Len(t, <-requests, 1023)
	<-c.Gone()
}

func TestConnectRefusesABrokenLauncher(t *testing.T) {
	for _, replies := range [][]string{
		{"HTTP/1.1 400 Bad Request"},
		{"cmd=barrier_out"},
		{strings.Repeat("x", maxLine)},
		{"cmd=response_to_init", "cmd=maxes keylen_max=64 vallen_max=many", "cmd=my_kvsname kvsname=a"},
	} {
		_, _, err := scripted(t, replies...)
		assert.ErrorIs(t, err, ErrProtocol)
	}
}
