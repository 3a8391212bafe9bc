package shm

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
)

// postOffice feeds a postman by hand, a fragment at a time.
type postOffice struct {
	Postman
	by *Locker
}

func newPostOffice() *postOffice {
	by := newLocker(0)
	return &postOffice{Postman{Inbox: new(Inbox), Box: mail.NewBox(by.Waiter.Bell)}, by}
}

func (p *postOffice) write(t require.TestingT, from int32, total int, part string) {
	head := fragment{from: from, total: int64(total), length: uint16(len(part)), kind: kernel.Uint8}
	require.True(t, p.Inbox.tryWrite(p.by, head, []byte(part)))
}

func TestFragmentsReachTheBufferWhoeverCollectsThem(t *testing.T) {
	p := newPostOffice()
	rapid.Check(t, func(t *rapid.T) {
		parts := []string{"one ", "message ", "in ", "five ", "parts"}
		const whole = "one message in five parts"
		r, buf, placed, written := p.Box.Post(mail.Envelope{From: mail.Any}), make([]byte, len(whole)), 0, 0
		for _, part := range parts {
			require.False(t, r.Done())
			p.write(t, 1, len(whole), part)
			if written += len(part); rapid.Bool().Draw(t, "by the receiver") {
				require.True(t, p.CollectFor(r, kernel.Uint8, buf))
				placed = written
			} else {
				require.True(t, p.Collect())
			}
		}
		require.True(t, r.Done())
		require.Equal(t, placed, r.Placed)
		require.Equal(t, whole, string(buf[:placed])+string(r.Data))
		require.Equal(t, 1, r.From)
		require.False(t, p.Collect())
	})
}

func TestOnlyASuitableFirstReceiveTakesFragments(t *testing.T) {
	for name, collect := range map[string]func(p *postOffice, first, second *mail.Receive, buf []byte){
		"too short":  func(p *postOffice, first, _ *mail.Receive, buf []byte) { p.CollectFor(first, kernel.Uint8, buf[:3]) },
		"other kind": func(p *postOffice, first, _ *mail.Receive, buf []byte) { p.CollectFor(first, kernel.Int8, buf) },
		"not first":  func(p *postOffice, _, second *mail.Receive, buf []byte) { p.CollectFor(second, kernel.Uint8, buf) },
	} {
		p, buf := newPostOffice(), make([]byte, 4)
		first, second := p.Box.Post(mail.Envelope{From: mail.Any}), p.Box.Post(mail.Envelope{From: 1})
		p.write(t, 1, 4, "text")
		collect(p, first, second, buf)
		require.Equal(t, "text", string(first.Data), name)
		require.False(t, second.Done(), name)
		require.Equal(t, make([]byte, 4), buf, name)
	}
}

func TestAClaimedReceiveMatchesNothingElse(t *testing.T) {
	p, buf := newPostOffice(), make([]byte, 8)
	r := p.Box.Post(mail.Envelope{From: mail.Any})
	p.write(t, 1, 6, "lon")
	p.write(t, 2, 5, "short")
	p.write(t, 1, 6, "ger")
	p.CollectFor(r, kernel.Uint8, buf)
	require.Equal(t, "longer", string(buf[:r.Placed]))
	require.Equal(t, "short", string(p.Box.Post(mail.Envelope{From: 2}).Data))
}
