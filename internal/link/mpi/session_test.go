package mpi

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/boot"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/link"
)

const patience = 30 * time.Second

// connect opens a stream, and returns both ends with nothing left to read.
func connect(t *testing.T, from, to *Session) (dialled, accepted link.Conn) {
	arrived := make(chan link.Conn, 1)
	to.Link().Drive(func(c link.Conn) {
		c.Watch(0) // the test does the reading
		arrived <- c
	})
	dialled, err := from.Link().Dial(t.Context(), to.Rank())
	require.NoError(t, err)
	writeAll(t, dialled, []byte{1})
	accepted = <-arrived
	require.Equal(t, from.Rank(), accepted.Peer())
	require.Equal(t, []byte{1}, read(t, accepted, 1))
	return dialled, accepted
}

func writeAll(t *testing.T, c link.Conn, data []byte) {
	for len(data) > 0 {
		c.Await(link.Writable, patience)
		n, err := c.Write(data[:len(data)/3], data[len(data)/3:])
		if !assert.NoError(t, err) || !assert.Positive(t, n) {
			return
		}
		data = data[n:]
	}
}

func read(t *testing.T, c link.Conn, length int) []byte {
	data := make([]byte, length)
	for rest := data; len(rest) > 0; {
		c.Await(link.Readable, patience)
		n, err := c.Read(rest[:len(rest)/3], rest[len(rest)/3:])
		if !assert.NoError(t, err) || !assert.Positive(t, n) {
			break
		}
		rest = rest[n:]
	}
	return data
}

func noise(seed, length int) []byte {
	data := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data) // never fails
	return data
}

func TestStreamsOfOnePairCarryTheirOwnBytesBothWays(t *testing.T) {
	ranks := fakeJob(t, 2)
	var ends []link.Conn
	for _, from := range []int{0, 0, 1} {
		dialled, accepted := connect(t, ranks[from], ranks[1-from])
		ends = append(ends, dialled, accepted)
	}
	const length = 2*windowBytes + 17
	onAll(2*len(ends), func(i int) {
		if end := i / 2; i%2 == 0 {
			writeAll(t, ends[end], noise(end, length))
		} else {
			assert.True(t, bytes.Equal(noise(end^1, length), read(t, ends[end], length)))
		}
	})
}

func TestAnUnreadStreamStopsItsWriterAndNoOther(t *testing.T) {
	ranks := fakeJob(t, 2)
	stuck, unread := connect(t, ranks[0], ranks[1])
	for _, want := range []int{windowBytes - 1, 0} {
		n, err := stuck.Write(make([]byte, 2*windowBytes), nil)
		require.NoError(t, err)
		require.Equal(t, want, n)
	}
	connect(t, ranks[0], ranks[1])
	read(t, unread, windowBytes/2)
	writeAll(t, stuck, make([]byte, windowBytes/4))
}

func TestClosingALinkDeliversWhatWasWritten(t *testing.T) {
	ranks := fakeJob(t, 2)
	dialled, accepted := connect(t, ranks[0], ranks[1])
	data := noise(1, windowBytes/2)
	writeAll(t, dialled, data)
	require.NoError(t, ranks[0].Link().Close())
	assert.ErrorIs(t, dialled.Check(), net.ErrClosed)
	_, err := ranks[0].Link().Dial(t.Context(), 1)
	assert.ErrorIs(t, err, net.ErrClosed)

	assert.True(t, bytes.Equal(data, read(t, accepted, len(data))))
	accepted.Await(link.Readable, patience)
	_, err = accepted.Read(data, nil)
	assert.ErrorIs(t, err, io.EOF)
}

func TestAStreamIsServedForAsLongAsItIsReady(t *testing.T) {
	ranks := fakeJob(t, 2)
	dialled, err := ranks[0].Link().Dial(t.Context(), 1)
	require.NoError(t, err)
	data := noise(1, 100)
	writeAll(t, dialled, data) // before anything serves
	ranks[1].Link().Drive(func(c link.Conn) {
		var one [1]byte
		if _, err := c.Read(one[:], nil); err == nil {
			_, _ = c.Write(one[:], nil) // the echo shows whether it worked
		} else {
			_ = c.Close()
		}
	})
	assert.Equal(t, data, read(t, dialled, len(data)))
}

func TestABadFrameBreaksTheStream(t *testing.T) {
	good := func(h header, length int) []byte {
		frame := make([]byte, headerBytes+length)
		h.encode(frame)
		return frame
	}
	otherVersion, otherOrder := good(header{}, 0), good(header{}, 0)
	otherVersion[0]++
	otherOrder[1] ^= byte(bigEndian)
	for want, frame := range map[string][]byte{
		"of 3 bytes":   make([]byte, 3),
		"wire version": otherVersion,
		"byte order":   otherOrder,
		"overruns":     good(header{serial: 1}, windowBytes+1),
		"window":       good(header{serial: 1, credit: 1}, 0),
	} {
		n := newNetwork()
		n.size = 1
		conn, err := n.Dial(t.Context(), 0)
		require.NoError(t, err)
		n.deliver(0, frame)
		assert.ErrorIs(t, conn.Check(), fault.Protocol)
		assert.ErrorContains(t, conn.Check(), want)
	}
}

func TestAllgatherAndARankThatLeavesIt(t *testing.T) {
	ranks := fakeJob(t, 3)
	onAll(3, func(rank int) {
		s := ranks[rank]
		assert.Equal(t, ranks[0].Secret(), s.Secret())
		all, err := s.Allgather(t.Context(), []byte("abc")[:rank])
		assert.NoError(t, err)
		assert.Equal(t, [][]byte{{}, []byte("a"), []byte("ab")}, all)
		if rank != 1 {
			_, err = s.Allgather(t.Context(), nil)
			assert.Equal(t, &boot.PeerError{Rank: 1}, err)
		}
		assert.NoError(t, s.Close())
		_, err = s.Allgather(t.Context(), nil)
		assert.ErrorIs(t, err, boot.ErrClosed)
	})
}

func TestAWaitForAnAbsentRankCanBeEnded(t *testing.T) {
	ranks := fakeJob(t, 2)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := ranks[0].Allgather(ctx, nil)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	for _, s := range ranks {
		assert.ErrorIs(t, s.end(ctx, s.leave), context.DeadlineExceeded)
	}
}

func TestWhichLaunchersAnMPIIsExpectedToJoin(t *testing.T) {
	assert.True(t, suits("Open MPI v4.1.4", boot.Sighting{PMIx: true}))
	assert.True(t, suits("MPICH 4.0.2", boot.Sighting{PMI: true}))
	assert.False(t, suits("Open MPI v4.1.4", boot.Sighting{PMI: true}))
	assert.False(t, suits("MPICH 4.0.2", boot.Sighting{PMIx: true}))
	assert.False(t, suits("MPICH 4.0.2", boot.Sighting{PMI: true, Private: true}))
	assert.False(t, suits("", boot.Sighting{PMI: true}))
}
