package auth_test

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/auth"
)

const secret = "a secret that only the job knows"

type duplex struct {
	io.Reader
	io.Writer
}

// end is one side of an exchange and a record of it.
type end struct {
	secret, context string
	sent            bytes.Buffer
	err             error
}

func (e *end) prove(conn net.Conn, dialler bool) {
	e.err = auth.Prove(duplex{conn, io.MultiWriter(conn, &e.sent)}, []byte(e.secret), dialler, e.context)
}

func exchange(dialler, acceptor *end) {
	a, b := net.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		acceptor.prove(b, false)
	}()
	dialler.prove(a, true)
	<-done
}

func TestHoldersAgreeWithoutSendingTheSecret(t *testing.T) {
	dialler, acceptor := &end{secret: secret, context: "x"}, &end{secret: secret, context: "x"}
	exchange(dialler, acceptor)
	for _, e := range []*end{dialler, acceptor} {
		require.NoError(t, e.err)
		assert.Equal(t, 64, e.sent.Len())
		assert.NotContains(t, e.sent.String(), secret[:8])
	}
}

func TestAMismatchIsRefusedAtBothEnds(t *testing.T) {
	for name, dialler := range map[string]*end{
		"secret":  {secret: "another", context: "x"},
		"context": {secret: secret, context: "y"},
	} {
		acceptor := &end{secret: secret, context: "x"}
		exchange(dialler, acceptor)
		require.ErrorIs(t, dialler.err, auth.ErrRefused, name)
		require.ErrorIs(t, acceptor.err, auth.ErrRefused, name)
		assert.Equal(t, make([]byte, 32), acceptor.sent.Bytes()[32:], "the acceptor gave a proof away")
	}
}

func TestAnEchoProvesNothing(t *testing.T) {
	var echo bytes.Buffer
	require.ErrorIs(t, auth.Prove(&echo, []byte(secret), true, "x"), auth.ErrRefused)
}

func TestARecordingProvesNothing(t *testing.T) {
	dialler, acceptor := &end{secret: secret}, &end{secret: secret}
	exchange(dialler, acceptor)
	require.ErrorIs(t, auth.Prove(duplex{&dialler.sent, io.Discard}, []byte(secret), false, ""), auth.ErrRefused)
	require.ErrorIs(t, auth.Prove(duplex{&acceptor.sent, io.Discard}, []byte(secret), true, ""), auth.ErrRefused)
}

func TestADroppedConnectionIsNotARefusal(t *testing.T) {
	err := auth.Prove(duplex{bytes.NewReader(make([]byte, 40)), io.Discard}, []byte(secret), true, "")
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
	require.NotErrorIs(t, err, auth.ErrRefused)
}

func TestAnEmptySecretIsRefused(t *testing.T) {
	require.ErrorIs(t, auth.Prove(new(bytes.Buffer), nil, true, ""), auth.ErrNoSecret)
}
