package mpi

import (
	"encoding/binary"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/link"
)

const (
	headerBytes = 10
	// windowBytes is how far a writer may be ahead of its reader.
	windowBytes = 1 << 20
)

type flags uint8

const (
	fromDialler flags = 1 << iota
	opens             // the stream's first frame
	closes            // the last from this end
	bigEndian         // the byte order of the sender's data
)

// header begins every frame. Bytes of the stream follow it.
type header struct {
	flags  flags
	serial uint32 // of the stream among those that its dialler opened
	credit int    // bytes that the sender has read since it last said
}

func ownByteOrder() flags {
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		return bigEndian
	}
	return 0
}

func (h header) encode(frame []byte) {
	frame[0], frame[1] = link.Version, byte(h.flags|ownByteOrder())
	binary.LittleEndian.PutUint32(frame[2:], h.serial)
	binary.LittleEndian.PutUint32(frame[6:], uint32(h.credit))
}

func decode(frame []byte) (header, error) {
	switch {
	case len(frame) < headerBytes:
		return header{}, fault.Protocol.Errorf("a frame of %d bytes", len(frame))
	case frame[0] != link.Version:
		return header{}, fault.Protocol.Errorf("wire version %d, where this rank has %d", frame[0], link.Version)
	case flags(frame[1])&bigEndian != ownByteOrder():
		return header{}, fault.Protocol.Errorf("data in another byte order")
	}
	return header{flags(frame[1]), binary.LittleEndian.Uint32(frame[2:]), int(binary.LittleEndian.Uint32(frame[6:]))}, nil
}
