// Package auth lets the two ends of a connection prove to each other that they hold a job's
// secret, without sending it.
//
// The exchange is four messages of fixed size, and the ends take turns, so it also works over
// an unbuffered pipe:
//
//	dialler  -> acceptor   nonce
//	acceptor -> dialler    nonce
//	dialler  -> acceptor   proof
//	acceptor -> dialler    proof, or zeros if the dialler's was wrong
//
// A proof is an HMAC-SHA256 of the sender's role, both nonces and a context. The role keeps it
// from being reflected, the nonces from being replayed, and the context from being used for
// another purpose. Whoever connects without the secret learns nothing derived from it. What
// follows on the connection is neither encrypted nor signed.
package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
)

var (
	// ErrRefused means that the two ends differ in their secret or their context.
	ErrRefused = errors.New("the peer does not hold this job's secret")
	// ErrNoSecret means that the secret is empty, and so proves nothing.
	ErrNoSecret = errors.New("the job's secret is empty")
)

// A message is a nonce or a proof.
type message [sha256.Size]byte

const (
	diallerRole  = "pgas auth dialler\x00"
	acceptorRole = "pgas auth acceptor\x00"
)

// Prove runs the exchange on conn and returns nil once the other end has shown that it holds the
// same secret and context. Exactly one end is the dialler. Prove reads no byte beyond the
// exchange; the caller bounds its time, with a deadline or by closing conn. A mismatch is
// [ErrRefused] at both ends, and any other error wraps that of conn.
func Prove(conn io.ReadWriter, secret []byte, dialler bool, context string) error {
	if len(secret) == 0 {
		return ErrNoSecret
	}
	if dialler {
		return proveAsDialler(conn, secret, context)
	}
	return proveAsAcceptor(conn, secret, context)
}

func proveAsDialler(conn io.ReadWriter, secret []byte, context string) error {
	ours := nonce()
	theirs, err := ask(conn, ours)
	if err != nil {
		return err
	}
	got, err := ask(conn, proof(secret, diallerRole, ours, theirs, context))
	if err != nil {
		return err
	}
	if !got.equal(proof(secret, acceptorRole, ours, theirs, context)) {
		return ErrRefused
	}
	return nil
}

func proveAsAcceptor(conn io.ReadWriter, secret []byte, context string) error {
	theirs, err := receive(conn)
	if err != nil {
		return err
	}
	ours := nonce()
	got, err := ask(conn, ours)
	if err != nil {
		return err
	}
	if !got.equal(proof(secret, diallerRole, theirs, ours, context)) {
		// The answer only lets the dialler tell a refusal from a dropped connection.
		_ = send(conn, message{})
		return ErrRefused
	}
	return send(conn, proof(secret, acceptorRole, theirs, ours, context))
}

func nonce() (m message) {
	_, _ = rand.Read(m[:]) // documented never to fail
	return m
}

func proof(secret []byte, role string, diallerNonce, acceptorNonce message, context string) message {
	mac := hmac.New(sha256.New, secret)
	for _, part := range [][]byte{[]byte(role), diallerNonce[:], acceptorNonce[:], []byte(context)} {
		mac.Write(part)
	}
	return message(mac.Sum(nil))
}

func (m message) equal(other message) bool { return hmac.Equal(m[:], other[:]) }

func ask(conn io.ReadWriter, question message) (message, error) {
	if err := send(conn, question); err != nil {
		return message{}, err
	}
	return receive(conn)
}

func send(w io.Writer, m message) error {
	if _, err := w.Write(m[:]); err != nil {
		return fmt.Errorf("proving the job's secret: %w", err)
	}
	return nil
}

func receive(r io.Reader) (m message, err error) {
	if _, err := io.ReadFull(r, m[:]); err != nil {
		return m, fmt.Errorf("proving the job's secret: %w", err)
	}
	return m, nil
}
