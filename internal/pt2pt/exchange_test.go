package pt2pt

import (
	"bytes"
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
)

func returned(tag int, text string) []byte {
	var out outlet
	appendReturned(&out, mail.Envelope{Tag: tag, Kind: kernel.Uint8}, []byte(text))
	return out.buf
}

func getText(r *scriptedRank, n int) (string, error) {
	text, all := make([]byte, n), plan.Contiguous(kernel.Uint8, n)
	err := r.endpoint.Peer(1).Stream().Transfer(Access{Update: kernel.Update{Op: shm.Get, Kind: kernel.Uint8}}, &all, text, &all)
	return string(text), err
}

func TestMessagesBetweenRepliesArriveInPiecesOfAnySize(t *testing.T) {
	// The data of the reply looks like the start of a message.
	data, texts := string(returned(9, "decoy")), []string{"before", "", "after"}
	input := slices.Concat(returned(0, texts[0]), returned(1, texts[1]), []byte{0}, []byte(data), returned(2, texts[2]))
	for piece := range uint8(17) {
		r := newScriptedRank(input, piece)
		got, err := getText(r, len(data))
		require.NoError(t, err)
		require.Equal(t, data, got)
		if len(r.peer.input) > 0 {
			r.endpoint.Peer(1).Stream().listen()
		}
		for tag, text := range texts {
			receive := r.endpoint.mailbox.Post(mail.Envelope{From: 1, Tag: mail.Any})
			require.True(t, receive.Done())
			require.Equal(t, []any{tag, text}, []any{receive.Tag, string(receive.Data)})
		}
		require.NoError(t, r.waiter.Err())
	}
}

func TestOnlyShortMessagesMayComeBetweenReplies(t *testing.T) {
	for _, input := range [][]byte{
		append([]byte{messageReturned}, frame(verbTransfer, shm.Put, layout{run: 8}, 8)...),
		returned(0, string(bytes.Repeat([]byte{1}, maxReturnBytes+1))),
	} {
		_, err := getText(newScriptedRank(input, 255), 1)
		require.ErrorIs(t, err, fault.Protocol)
	}
}

func TestAPeerHasNotLeftUntilItsMessagesSentBackAreHere(t *testing.T) {
	r := serveScript(t, frame(verbLeft, 0, layout{offset: 1}, 0), 255)
	peer := r.endpoint.Peer(1)
	r.peer = script{input: returned(0, "last"), piece: 100}
	require.NoError(t, peer.Stream().Ring())
	peer.Stream().watching.Store(true)
	require.False(t, peer.Watch())
	peer.Stream().listen()
	require.True(t, peer.Watch())
}

// connectedPair returns the endpoints of two ranks on loopback.
func connectedPair(t *testing.T) (pair [2]*Endpoint) {
	var links [2]*link.TCP
	for rank := range links {
		l, err := link.ListenTCP(link.TCPConfig{Rank: rank, Size: 2, Secret: []byte("secret")})
		require.NoError(t, err)
		links[rank] = l
	}
	for rank, l := range links {
		l.SetPeers([][]byte{links[0].Card(), links[1].Card()})
		r := newScriptedRank(nil, 0)
		r.endpoint = New(Config{Rank: r, Size: 2, Link: l, Locker: r.endpoint.locker, Mailbox: r.endpoint.mailbox})
		r.waiter.Network, pair[rank] = r.endpoint, r.endpoint
		r.endpoint.Start()
		t.Cleanup(func() {
			r.Lost(0, fault.Freed)
			require.NoError(t, r.endpoint.Close())
		})
	}
	return pair
}

// The receivers of those messages may all be waiting for their turn to write.
func TestAStuckWriteReadsTheMessagesSentBack(t *testing.T) {
	long := make([]byte, 32<<20)
	for name, write := range map[string]func(*Stream) error{
		"message": func(s *Stream) error { return s.Send(mail.Envelope{Kind: kernel.Uint8}, long) },
		"round trip": func(s *Stream) error {
			if err := s.lock(); err != nil {
				return err
			}
			s.request(messageHeader(mail.Envelope{Kind: kernel.Uint8}), &layout{run: len(long)})
			s.out.extend(len(long))
			s.request(header{verb: verbFlush}, &layout{})
			return s.roundTrip(new(plan.Cursor), nil, 0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			pair := connectedPair(t)
			stream := pair[0].Peer(1).Stream()
			require.NoError(t, stream.Ring())
			require.Eventually(t, func() bool { return pair[1].Peer(0).session.Load() != nil }, time.Minute, time.Millisecond)
			// The kernel may find more room a moment after it has refused some bytes.
			for s, refusals := pair[1].Peer(0).session.Load(), 0; refusals < 50; {
				if !s.sendBack(mail.Envelope{Kind: kernel.Uint8}, long[:maxReturnBytes]) {
					refusals++
					time.Sleep(time.Millisecond)
				}
			}
			require.NoError(t, write(stream))
		})
	}
}
