package pt2pt

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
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
