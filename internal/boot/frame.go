package boot

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/go-pgas/pgas/internal/auth"
)

// The rendezvous is a star of TCP connections around rank 0. Once both ends
// have proved the secret, they exchange messages. A message is a run of frames:
// a kind byte, a big-endian 32-bit length, and at most maxFrame bytes. All
// frames but the last have the kind kindMore.
type kind byte

const (
	kindMore    kind = iota + 1
	kindHello        // to rank 0: version, rank and size, 32 bits each
	kindWelcome      // from rank 0, when all have come: the salt of the job's secret
	kindData         // one rank's part of an Allgather
	kindLost         // from rank 0: the rank that has gone, 32 bits
	kindRefused      // from rank 0: why the job cannot start, as text
)

const (
	protocolVersion = 1
	headerLen       = 5
	maxFrame        = 64 << 10
	// handshakeTimeout bounds what a silent stranger can cost either end.
	handshakeTimeout = 10 * time.Second
)

var errMalformed = errors.New("malformed rendezvous message")

type message struct {
	kind kind
	body []byte
}

// appendMessage appends the frames of a message to wire.
func appendMessage(wire []byte, k kind, body []byte) []byte {
	for len(body) > maxFrame {
		wire, body = appendMessage(wire, kindMore, body[:maxFrame]), body[maxFrame:]
	}
	wire = binary.BigEndian.AppendUint32(append(wire, byte(k)), uint32(len(body)))
	return append(wire, body...)
}

// readMessage never allocates more than a frame beyond what has arrived.
func readMessage(r io.Reader) (message, error) {
	m := message{kind: kindMore}
	for m.kind == kindMore {
		var header [headerLen]byte
		if _, err := io.ReadFull(r, header[:]); err != nil {
			return message{}, err
		}
		m.kind = kind(header[0])
		n := binary.BigEndian.Uint32(header[1:])
		if m.kind < kindMore || m.kind > kindRefused || n > maxFrame {
			return message{}, fmt.Errorf("%w: a frame of kind %d and %d bytes", errMalformed, m.kind, n)
		}
		have := len(m.body)
		m.body = slices.Grow(m.body, int(n))[:have+int(n)]
		if _, err := io.ReadFull(r, m.body[have:]); err != nil {
			return message{}, err
		}
	}
	return m, nil
}

func encodeInts(values ...int) []byte {
	var body []byte
	for _, v := range values {
		body = binary.BigEndian.AppendUint32(body, uint32(v))
	}
	return body
}

// decodeInts reports whether body was long enough to fill values.
func decodeInts(body []byte, values ...*int) bool {
	if len(body) < 4*len(values) {
		return false
	}
	for i, v := range values {
		*v = int(binary.BigEndian.Uint32(body[4*i:]))
	}
	return true
}

// A spoke is a connection between rank 0 and a peer that holds the secret.
type spoke struct {
	net.Conn
	in *bufio.Reader
}

func authenticate(conn net.Conn, secret []byte, dialler bool, purpose string) (*spoke, error) {
	if err := conn.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return nil, err
	}
	if err := auth.Prove(conn, secret, dialler, purpose); err != nil {
		return nil, err
	}
	return &spoke{conn, bufio.NewReader(conn)}, conn.SetDeadline(time.Time{})
}

func (s *spoke) send(k kind, body []byte) error {
	_, err := s.Write(appendMessage(nil, k, body))
	return err
}

// jobSecret gives each job a secret of its own, though a user may reuse theirs.
// The salt crosses the network; the result does not.
func jobSecret(secret, salt []byte) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte("pgas job secret\x00"))
	mac.Write(salt)
	return mac.Sum(nil)
}
