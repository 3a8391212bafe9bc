package handover

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// maxFiles is the number of files that one frame carries. Linux allows 253.
const maxFiles = 64

var errNoDescriptors = errors.New("cannot receive the local ranks' memory files: too many open files (see ulimit -n)")

type kind byte

const (
	joining   kind = iota + 1 // member: its rank, and its file
	welcome                   // leader: it has that file
	declined                  // the rank asked is a member itself
	someFiles                 // leader: the next of the other local ranks' files, in rank order
	lastFiles                 // leader: the last of them
	received                  // member: it has those files
	leaving                   // either: it is about to exit cleanly
	lost                      // leader: the rank has ended without notice
)

// A frame is a kind and a rank, five bytes in all, with files attached.
type frame struct {
	kind  kind
	rank  int
	files []*os.File
}

const frameSize = 5

// send is one system call, too small to be split, so concurrent frames do not mix.
func send(conn *net.UnixConn, f frame) error {
	var rights []byte
	if len(f.files) > 0 {
		fds := make([]int, len(f.files))
		for i, file := range f.files {
			fds[i] = int(file.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	_, _, err := conn.WriteMsgUnix(binary.BigEndian.AppendUint32([]byte{byte(f.kind)}, uint32(f.rank)), rights, nil)
	runtime.KeepAlive(f.files)
	return err
}

// receive returns the next frame, whose files are the caller's to close.
func receive(conn *net.UnixConn) (frame, error) {
	var header [frameSize]byte
	rights := make([]byte, unix.CmsgSpace(4*maxFiles))
	n, rightsLen, flags, _, err := conn.ReadMsgUnix(header[:], rights)
	if err != nil {
		return frame{}, err
	}
	files, err := openRights(rights[:rightsLen])
	if flags&unix.MSG_CTRUNC != 0 {
		err = errNoDescriptors
	}
	if err == nil {
		_, err = io.ReadFull(conn, header[n:])
	}
	if err != nil {
		_ = closeFiles(files)
		return frame{}, err
	}
	return frame{kind(header[0]), int(binary.BigEndian.Uint32(header[1:])), files}, nil
}

func openRights(rights []byte) (files []*os.File, err error) {
	messages, err := unix.ParseSocketControlMessage(rights)
	for i := range messages {
		fds, _ := unix.ParseUnixRights(&messages[i]) // other messages hold no files
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "memory of a local rank"))
		}
	}
	return files, err
}

func closeFiles(files []*os.File) (err error) {
	for _, file := range files {
		err = errors.Join(err, file.Close())
	}
	return err
}
