// Package pmi speaks version 1 of the Process Management Interface, the line
// protocol by which MPICH's Hydra, Slurm, Flux and "pgas run" let the
// processes of a job find each other. Flux RFC 13 specifies it.
//
// A launcher hands each rank a connected socket. On it the rank stores values
// under keys, waits in a barrier, and reads what the others stored. [Client]
// is the rank's end and [Server] the launcher's.
package pmi

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	// maxRequest bounds a request with its newline. Slurm takes a request in
	// one read of 1024 bytes.
	maxRequest = 1023
	// maxLine bounds a line that we read. It has room for the largest name,
	// key and value that any launcher allows.
	maxLine = 4096
)

// ErrProtocol reports a line that is not PMI-1, or not the one that was due.
var ErrProtocol = errors.New("PMI protocol error")

// A message holds the fields of one line by name.
type message map[string]string

// parse splits a line into its fields. Their order is free, but for "value",
// which runs to the end of the line. Words without "=" are skipped: launchers
// put free text after "msg=".
func parse(line string) (message, error) {
	m := message{}
	for rest := strings.TrimRight(line, "\r\n"); rest != ""; {
		if value, ok := strings.CutPrefix(rest, "value="); ok {
			m["value"] = value
			break
		}
		var word string
		word, rest, _ = strings.Cut(rest, " ")
		if name, value, ok := strings.Cut(word, "="); ok && name != "" {
			m[name] = value
		}
	}
	if m["cmd"] == "" {
		return nil, fmt.Errorf("%w: no command in %.80q", ErrProtocol, line)
	}
	return m, nil
}

// failed reports whether a reply carries an error. Hydra omits a zero "rc".
func (m message) failed() bool { return m["rc"] != "" && m["rc"] != "0" }

// A decoder reads messages from a stream.
type decoder struct{ lines *bufio.Reader }

func newDecoder(r io.Reader) decoder { return decoder{bufio.NewReaderSize(r, maxLine)} }

func (d decoder) next() (message, error) {
	line, err := d.lines.ReadSlice('\n')
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return nil, fmt.Errorf("%w: a line is longer than %d bytes", ErrProtocol, maxLine)
	case err != nil:
		return nil, err
	}
	return parse(string(line))
}
