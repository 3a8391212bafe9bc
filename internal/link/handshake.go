package link

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/go-pgas/pgas/internal/auth"
)

// Version is the version of the wire format: of the handshake, and of the frames that follow it.
const Version = 1

// A stream opens with:
//
//	dialler  -> acceptor   greeting
//	acceptor -> dialler    greeting
//	both                   proof of the secret, which covers the two greetings
//	acceptor -> dialler    one byte: it will wait for this dialler, however slow
//	dialler  -> acceptor   one byte: of its attempts, this is the one it keeps
//
// So an acceptor may drop a handshake before the first of those bytes and the dialler will start
// again, and attempts that lose the dialler's race never show up as streams.
const (
	magic   = "pgas"
	proceed = 1
)

// Byte orders of a rank's data.
const (
	littleEndian = 1
	bigEndian    = 2
)

var errStranger = errors.New("something other than a rank answered")

// A greeting follows the magic, big-endian. Its layout is the same in every version.
type greeting struct {
	Version   uint16
	ByteOrder uint16
	From, To  uint32
}

func newGreeting(from, to int) greeting {
	order := binary.NativeEndian.Uint16([]byte{littleEndian, bigEndian}) & 0xff
	return greeting{Version: Version, ByteOrder: order, From: uint32(from), To: uint32(to)}
}

func (g greeting) encode() []byte {
	encoded, _ := binary.Append([]byte(magic), binary.BigEndian, g) // fails only for other types
	return encoded
}

func readGreeting(r io.Reader) (g greeting, err error) {
	var start [len(magic)]byte
	if _, err := io.ReadFull(r, start[:]); err != nil {
		return g, err
	}
	if string(start[:]) != magic {
		return g, errStranger
	}
	err = binary.Read(r, binary.BigEndian, &g)
	return g, err
}

// match returns an error unless theirs is the counterpart of g.
func (g greeting) match(theirs greeting) error {
	switch {
	case theirs.Version != g.Version:
		return fmt.Errorf("%w: it has wire version %d and this rank has version %d",
			ErrIncompatible, theirs.Version, g.Version)
	case theirs.ByteOrder != g.ByteOrder:
		return fmt.Errorf("%w: its data byte order is %s and this rank's is %s",
			ErrIncompatible, byteOrderName(theirs.ByteOrder), byteOrderName(g.ByteOrder))
	case theirs.From != g.To || theirs.To != g.From:
		return fmt.Errorf("rank %d answered in place of rank %d", theirs.From, g.To)
	}
	return nil
}

func byteOrderName(order uint16) string {
	switch order {
	case littleEndian:
		return "little-endian"
	case bigEndian:
		return "big-endian"
	}
	return fmt.Sprintf("unknown (%d)", order)
}

func proofContext(dialler, acceptor greeting) string {
	return "link " + string(dialler.encode()) + string(acceptor.encode())
}

// introduce is the dialler's side of the handshake, but for its last byte.
func introduce(conn io.ReadWriter, ours greeting, secret []byte) error {
	if _, err := conn.Write(ours.encode()); err != nil {
		return err
	}
	theirs, err := readGreeting(conn)
	if err != nil {
		return err
	}
	if err := ours.match(theirs); err != nil {
		return err
	}
	if err := auth.Prove(conn, secret, true, proofContext(ours, theirs)); err != nil {
		return err
	}
	return awaitProceed(conn)
}

// identify is the acceptor's side of the handshake up to the proof. It returns the dialler's rank.
func identify(conn io.ReadWriter, cfg *TCPConfig) (int, error) {
	theirs, err := readGreeting(conn)
	if err != nil {
		return 0, err
	}
	// Answer even a mismatch, so that the dialler can name it.
	ours := newGreeting(cfg.Rank, int(theirs.From))
	if _, err := conn.Write(ours.encode()); err != nil {
		return 0, err
	}
	if err := ours.match(theirs); err != nil {
		return 0, err
	}
	if err := auth.Prove(conn, cfg.Secret, false, proofContext(theirs, ours)); err != nil {
		return 0, err
	}
	return int(theirs.From), cfg.checkRank(int(theirs.From))
}

func awaitProceed(r io.Reader) error {
	var signal [1]byte
	if _, err := io.ReadFull(r, signal[:]); err != nil {
		return err
	}
	if signal[0] != proceed {
		return errStranger
	}
	return nil
}
