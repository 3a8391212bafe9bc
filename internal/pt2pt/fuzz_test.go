package pt2pt

import (
	"bytes"
	"context"
	"io"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/internal/wait"
)

const (
	scriptedKey = 7
	windowBytes = 4 << 10
	marginBytes = 64
)

// script is a peer that sends given bytes, a few at a time, and hangs up. So does it after it has
// been sent a lot, since a short request may ask for any amount.
type script struct {
	link.Conn
	input   []byte
	piece   int
	over    bool
	written []byte
}

func (c *script) Peer() int                        { return 1 }
func (*script) Watch(link.Interest)                {}
func (*script) Await(link.Interest, time.Duration) {}
func (*script) Check() error                       { return nil }
func (*script) Close() error                       { return nil }

func (c *script) Read(head, _ []byte) (int, error) {
	if c.over {
		return 0, io.EOF
	}
	c.over = len(c.input) == 0 // after one empty read, during which replies can leave
	n := copy(head, c.input[:min(c.piece, len(c.input))])
	c.input = c.input[n:]
	return n, nil
}

func (c *script) Write(head, tail []byte) (int, error) {
	if len(c.written) > 2*chunkBytes {
		return 0, io.ErrClosedPipe
	}
	c.written = append(append(c.written, head...), tail...)
	return len(head) + len(tail), nil
}

// scriptedRank has one window, between margins, and one connection.
type scriptedRank struct {
	link.Polled
	peer     script
	backing  []byte
	window   shm.Memory
	detached bool
	waiter   wait.Waiter
	endpoint *Endpoint
}

func newScriptedRank(input []byte, piece uint8) *scriptedRank {
	r := &scriptedRank{peer: script{input: input, piece: 1 + int(piece)*int(piece)}, backing: make([]byte, windowBytes+2*marginBytes)}
	r.window = shm.Memory{Bytes: r.backing[marginBytes:][:windowBytes], Address: shm.StripeBytes - 100, Locks: new(shm.Locks)}
	r.waiter.Bell = wait.NewBell(new(wait.BellWords), true)
	r.endpoint = New(Config{Rank: r, Size: 2, Link: r, Locker: &shm.Locker{Name: 1, Waiter: &r.waiter}, Mailbox: mail.NewBox(r.waiter.Bell)})
	r.waiter.Network = r.endpoint
	return r
}

func (r *scriptedRank) Dial(context.Context, int) (link.Conn, error) { return &r.peer, nil }
func (r *scriptedRank) Violated(peer int, cause error)               { r.Lost(peer, cause) }
func (*scriptedRank) Told(int, fault.Code, string)                   {}

func (r *scriptedRank) Lost(_ int, cause error) {
	r.waiter.Fail(cause)
	r.endpoint.Shut()
}

func (r *scriptedRank) Resolve(key uint64, _, _ int) (*shm.Memory, int, error) {
	if key != scriptedKey || r.detached {
		return nil, 0, fault.Freed
	}
	return &r.window, 0, nil
}

// serveScript runs a session until it ends, and checks that it stayed inside the window.
func serveScript(t *testing.T, input []byte, piece uint8) *scriptedRank {
	r := newScriptedRank(input, piece)
	for s, turns := newSession(r.endpoint, &r.peer), 0; !s.ended; turns++ {
		require.Less(t, turns, len(input)+100, "the session is stuck")
		s.serve()
	}
	require.True(t, allZero(r.backing[:marginBytes]) && allZero(r.backing[marginBytes+windowBytes:]))
	return r
}

func allZero(b []byte) bool { return bytes.Count(b, []byte{0}) == len(b) }

// frame encodes a request on float64, with a payload of ones.
func frame(v verb, op kernel.Op, l layout, payload int) []byte {
	var out outlet
	h := header{verb: v, key: scriptedKey, update: kernel.Update{Op: op, Kind: kernel.Float64}}
	if l.runs == nil {
		appendRequest(&out, h, &l)
	} else {
		appendListRequest(&out, h, 0, new(plan.Irregular(kernel.Float64, l.runs)))
	}
	return append(out.buf, bytes.Repeat([]byte{1}, payload)...)
}

func soundFrames() [][]byte {
	return [][]byte{
		frame(verbTransfer, shm.Put, layout{offset: 8, run: 16}, 16),
		frame(verbTransfer, kernel.Sum, layout{run: 600, loops: []plan.Loop{{Count: 2, Stride: 800}}}, 1200),
		frame(verbTransfer, shm.Get, layout{runs: []plan.Run{{Offset: 64, Bytes: 8}, {Bytes: 24}}}, 0),
		frame(verbFetch, kernel.Max, layout{runs: []plan.Run{{Offset: 96, Bytes: 8}, {Bytes: 8}}}, 16),
		frame(verbSwap, kernel.Replace, layout{offset: 16, run: 8}, 16),
		frame(verbFlush, 0, layout{}, 0),
		frame(verbMessage, 0, layout{run: 8}, 8),
		frame(verbWatch, 0, layout{}, 0),
		frame(verbListen, 0, layout{}, 0),
		frame(verbFailure, 0, layout{run: 5}, 5),
	}
}

func FuzzSession(f *testing.F) {
	for i, sound := range soundFrames() {
		f.Add(sound, uint8(i))
	}
	f.Add(slices.Concat(soundFrames()...), uint8(30))
	f.Fuzz(func(t *testing.T, input []byte, piece uint8) { serveScript(t, input, piece) })
}

func TestTruncatedFramesAreErrors(t *testing.T) {
	for i, sound := range soundFrames() {
		require.NoError(t, serveScript(t, sound, 2).waiter.Err(), "frame %d", i)
		for n := 1; n < len(sound); n += 1 + n/20 {
			require.ErrorIs(t, serveScript(t, sound[:n], 2).waiter.Err(), io.ErrUnexpectedEOF)
		}
	}
}

func TestMalformedFramesAreErrorsThatCostLittle(t *testing.T) {
	put := func(l layout) []byte { return frame(verbTransfer, shm.Put, l, 64) }
	altered := func(at int, with ...byte) []byte {
		b := put(layout{run: 64})
		copy(b[at:], with)
		return b
	}
	for name, k := range map[string]struct {
		input []byte
		want  error
	}{
		"verb":            {altered(0, 99), fault.Protocol},
		"op":              {altered(1, 99), fault.Protocol},
		"kind":            {altered(2, 99), fault.Protocol},
		"form":            {altered(3, 99), fault.Protocol},
		"entries":         {altered(4, 255, 255, 255, 255), fault.Protocol},
		"negative length": {put(layout{run: -8}), fault.Protocol},
		"part of element": {put(layout{run: 7}), fault.Protocol},
		"offset":          {put(layout{offset: math.MaxInt, run: 8}), fault.Protocol},
		"size overflows":  {put(layout{run: 8, loops: []plan.Loop{{Count: 1 << 61}}}), fault.Protocol},
		"reach overflows": {put(layout{run: 8, loops: []plan.Loop{{Count: 5, Stride: 1 << 62}}}), fault.Protocol},
		"huge fetch":      {frame(verbFetch, kernel.NoOp, layout{run: 8, loops: []plan.Loop{{Count: 1 << 40}}}, 0), fault.Protocol},
		"huge text":       {frame(verbFailure, 0, layout{run: 1 << 40}, 0), fault.Protocol},
		"huge message":    {frame(verbMessage, 0, layout{run: 1 << 40}, 64), io.ErrUnexpectedEOF},
		"huge put":        {put(layout{run: 1 << 40}), io.ErrUnexpectedEOF},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		r := serveScript(t, k.input, 255)
		runtime.ReadMemStats(&after)
		require.ErrorIs(t, r.waiter.Err(), k.want, name)
		require.True(t, allZero(r.backing), name)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2<<20), name)
	}
}

func TestWritesOutOfRangeAreRefusedWhole(t *testing.T) {
	for _, l := range []layout{
		{offset: -8, run: 16},
		{offset: windowBytes - 8, run: 16},
		{run: 8, loops: []plan.Loop{{Count: 2, Stride: -8}}},
		{runs: []plan.Run{{Bytes: 8}, {Offset: windowBytes, Bytes: 8}}},
	} {
		r := serveScript(t, append(frame(verbTransfer, shm.Put, l, 16), frame(verbFlush, 0, layout{}, 0)...), 255)
		require.True(t, allZero(r.backing))
		var reply status
		_, err := reply.decode(r.peer.written)
		require.NoError(t, err)
		require.ErrorIs(t, reply.earlier, fault.Range)
	}
}

func TestAWriteStopsWhenItsMemoryIsDetached(t *testing.T) {
	const half = windowBytes / 2
	input := append(frame(verbTransfer, shm.Put, layout{run: windowBytes}, windowBytes), frame(verbFlush, 0, layout{}, 0)...)
	r := newScriptedRank(input[:headerBytes+half], 255)
	s := newSession(r.endpoint, &r.peer)
	s.serve()
	r.detached, r.peer.over, r.peer.input = true, false, input[headerBytes+half:]
	s.serve()
	require.NotContains(t, r.window.Bytes[:half], byte(0))
	require.True(t, allZero(r.window.Bytes[half:]))
	var reply status
	_, err := reply.decode(r.peer.written)
	require.NoError(t, err)
	require.ErrorIs(t, reply.earlier, fault.Freed)
}

// Whatever comes back for two gets and a fence, the calls return and write only their buffers.
func FuzzReplies(f *testing.F) {
	sound := append([]byte{0}, bytes.Repeat([]byte{1}, 16)...)
	f.Add(slices.Concat(sound, sound, []byte{0}), uint8(1))
	f.Add(slices.Concat([]byte{thisRefused, byte(fault.Range), 2, 0, 'n', 'o'}, sound), uint8(0))
	f.Add([]byte{earlierRefused | thisRefused, 0, 0, 0, 255, 255, 255}, uint8(9))
	f.Add([]byte{8}, uint8(9))
	f.Add(slices.Concat(returned(1, "one"), sound, returned(2, ""), sound, []byte{0}), uint8(3))
	f.Fuzz(func(t *testing.T, input []byte, piece uint8) {
		r := newScriptedRank(input, piece)
		s, two := r.endpoint.Peer(1).Stream(), plan.Contiguous(kernel.Float64, 16)
		access := func(op kernel.Op) Access { return Access{Update: kernel.Update{Op: op, Kind: kernel.Float64}} }
		var request Request
		errs := []error{
			s.Start(&request, access(shm.Get), &two, r.window.Bytes[:16], &two, nil),
			s.Transfer(access(shm.Get), &two, r.window.Bytes[16:32], &two),
			s.Transfer(access(shm.Put), &two, make([]byte, 16), &two),
			request.Wait(), r.endpoint.FenceAll(),
		}
		if len(input) <= 2*len(sound) {
			require.True(t, slices.ContainsFunc(errs, func(err error) bool { return err != nil }), "too few bytes were taken for replies")
		}
		require.True(t, allZero(r.backing[:marginBytes]) && allZero(r.window.Bytes[32:]))
	})
}
