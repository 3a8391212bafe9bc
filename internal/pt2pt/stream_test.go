package pt2pt

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/wait"
)

// silentLink dials a peer from which nothing ever comes.
type silentLink struct{ link.Link }

func (silentLink) Dial(context.Context, int) (link.Conn, error) { return new(silentPeer), nil }

type silentPeer struct{ script }

func (*silentPeer) Read(_, _ []byte) (int, error) { return 0, nil }
func (*silentPeer) Check() error                  { return link.ErrSilent }

// busyNetwork always has another rank's request to serve.
type busyNetwork struct{ wait.Network }

func (busyNetwork) Poll() bool { return true }

func TestSilenceIsNoticedWhileOthersAreServed(t *testing.T) {
	r := newScriptedRank(nil, 0)
	r.endpoint.link, r.waiter.Network = silentLink{}, busyNetwork{r.endpoint}
	_, err := getText(r, 1)
	require.ErrorIs(t, err, link.ErrSilent)
}
