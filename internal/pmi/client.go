package pmi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
)

// An AbsentError reports a barrier that cannot complete because a rank has
// left the job. Only a [Server] says so: other launchers kill the job or wait.
type AbsentError struct{ Rank int }

func (e *AbsentError) Error() string {
	return fmt.Sprintf("rank %d left before the PMI barrier", e.Rank)
}

// A Client is a rank's connection to its launcher. Abort, Close and Gone may
// be used at any time; the other methods by one goroutine at a time.
type Client struct {
	conn     io.ReadWriteCloser
	space    string
	maxKey   int
	maxValue int
	broken   error // set once requests and replies may be out of step

	replies chan message
	gone    chan struct{}
	readErr error // valid once gone is closed

	closed    chan struct{}
	closeOnce sync.Once
}

// Connect starts the protocol on conn, which the client then owns.
func Connect(ctx context.Context, conn io.ReadWriteCloser) (*Client, error) {
	c := &Client{conn: conn, replies: make(chan message), gone: make(chan struct{}), closed: make(chan struct{})}
	go c.readReplies()
	if err := c.handshake(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) handshake(ctx context.Context) error {
	// Slurm matches this line letter for letter.
	if _, err := c.call(ctx, "cmd=init pmi_version=1 pmi_subversion=1", "response_to_init"); err != nil {
		return err
	}
	limits, err := c.call(ctx, "cmd=get_maxes", "maxes")
	if err != nil {
		return err
	}
	name, err := c.call(ctx, "cmd=get_my_kvsname", "my_kvsname")
	if err != nil {
		return err
	}
	c.space = name["kvsname"]
	keyLimit, keyErr := strconv.Atoi(limits["keylen_max"])
	valueLimit, valueErr := strconv.Atoi(limits["vallen_max"])
	// The limits count C's final NUL.
	c.maxKey = min(keyLimit, keyMax) - 1
	c.maxValue = min(valueLimit-1, maxRequest-len(c.putRequest("", "")+"\n")-c.maxKey)
	if keyErr != nil || valueErr != nil || min(keyLimit, valueLimit, c.maxValue) < 2 {
		return fmt.Errorf("%w: no room for data in key space %.80q with keylen_max=%q and vallen_max=%q",
			ErrProtocol, c.space, limits["keylen_max"], limits["vallen_max"])
	}
	return nil
}

// Space returns the name of the job's key space.
func (c *Client) Space() string { return c.space }

// MaxValue returns the length of the longest value that Put takes.
func (c *Client) MaxValue() int { return c.maxValue }

// Gone is closed when the connection has ended, from either side.
func (c *Client) Gone() <-chan struct{} { return c.gone }

// Put stores a value under a key that no rank has used. The others can read
// it after the next barrier. Neither may hold white space or "=".
func (c *Client) Put(ctx context.Context, key, value string) error {
	if err := errors.Join(checkWord("key", key, c.maxKey), checkWord("value", value, c.maxValue)); err != nil {
		return err
	}
	_, err := c.call(ctx, c.putRequest(key, value), "put_result")
	return err
}

func (c *Client) putRequest(key, value string) string {
	return "cmd=put kvsname=" + c.space + " key=" + key + " value=" + value
}

// Get returns the value that was stored under key before the last barrier.
func (c *Client) Get(ctx context.Context, key string) (string, error) {
	if err := checkWord("key", key, c.maxKey); err != nil {
		return "", err
	}
	reply, err := c.call(ctx, "cmd=get kvsname="+c.space+" key="+key, "get_result")
	if err != nil {
		return "", fmt.Errorf("key %q: %w", key, err)
	}
	// Put stores no space, and some launchers write fields after the value.
	value, _, _ := strings.Cut(reply["value"], " ")
	return value, nil
}

func checkWord(what, word string, limit int) error {
	if word == "" || len(word) > limit || strings.ContainsAny(word, " =\t\r\n\x00") {
		return fmt.Errorf("a PMI %s is 1 to %d bytes without white space or \"=\"; got one of %d bytes", what, limit, len(word))
	}
	return nil
}

// Barrier waits until every rank has called it.
func (c *Client) Barrier(ctx context.Context) error {
	_, err := c.call(ctx, "cmd=barrier_in", "barrier_out")
	return err
}

// Finalize tells the launcher that this rank has finished in good order.
func (c *Client) Finalize(ctx context.Context) error {
	_, err := c.call(ctx, "cmd=finalize", "finalize_ack")
	return err
}

// Abort tells the launcher that this rank has failed. It has no reply.
func (c *Client) Abort(code int) error {
	_, err := fmt.Fprintf(c.conn, "cmd=abort exitcode=%d\n", code)
	return err
}

// Close drops the connection.
func (c *Client) Close() {
	c.closeOnce.Do(func() {
		close(c.closed)
		_ = c.conn.Close() // nothing is buffered, so nothing can be lost
	})
}

// call sends a request, in one write, and waits for the reply named want.
func (c *Client) call(ctx context.Context, request, want string) (message, error) {
	if c.broken != nil {
		return nil, c.broken
	}
	reply, err := c.exchange(ctx, request)
	if err == nil && reply["cmd"] != want {
		err = fmt.Errorf("%w: got %.80q", ErrProtocol, reply["cmd"])
	}
	if err != nil {
		c.broken = fmt.Errorf("waiting for PMI %s: %w", want, err)
		return nil, c.broken
	}
	if !reply.failed() {
		return reply, nil
	}
	if rank, err := strconv.Atoi(reply["absent"]); err == nil {
		return nil, &AbsentError{rank}
	}
	return nil, fmt.Errorf("the launcher answered PMI %s with rc=%s msg=%q", want, reply["rc"], reply["msg"])
}

func (c *Client) exchange(ctx context.Context, request string) (message, error) {
	if _, err := io.WriteString(c.conn, request+"\n"); err != nil {
		return nil, err
	}
	select {
	case reply := <-c.replies:
		return reply, nil
	case <-c.gone:
		return nil, fmt.Errorf("the connection to the launcher ended: %w", c.readErr)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// readReplies also reads between calls, so that Gone reports a dead launcher.
func (c *Client) readReplies() {
	defer close(c.gone)
	for d := newDecoder(c.conn); ; {
		reply, err := d.next()
		if err != nil {
			c.readErr = err
			return
		}
		select {
		case c.replies <- reply:
		case <-c.closed:
			c.readErr = io.ErrClosedPipe
			return
		}
	}
}
