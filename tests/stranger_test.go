package tests

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/internal/shm"
)

// ownListeners returns the TCP addresses on which this process listens. A descriptor that closes
// on exec cannot have been inherited.
func ownListeners() (addresses []netip.AddrPort) {
	for fd := range 256 {
		flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		listening, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN)
		if flags != unix.FD_CLOEXEC || listening == 0 {
			continue
		}
		switch name, _ := unix.Getsockname(fd); a := name.(type) {
		case *unix.SockaddrInet4:
			addresses = append(addresses, netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port)))
		case *unix.SockaddrInet6:
			addresses = append(addresses, netip.AddrPortFrom(netip.AddrFrom16(a.Addr), uint16(a.Port)))
		}
	}
	return addresses
}

// transferFrames are requests for an op on the first word of each of a rank's first windows.
func transferFrames(op byte, payload []byte) (frames []byte) {
	for key := range uint64(8) {
		header := make([]byte, 48)
		header[0], header[1], header[24] = 1, op, 8
		binary.LittleEndian.PutUint64(header[8:], key)
		frames = slices.Concat(frames, header, payload)
	}
	return frames
}

// meetStrangers has each rank call its own port without the secret.
func meetStrangers(r *jobtest.Rank, _ []string) {
	const private = 0x1122334455667788
	w := openWindow(r, 1)
	w.Local()[0] = private
	addresses := ownListeners()
	r.Len(addresses, 1)
	r.True(addresses[0].Addr().IsLoopback(), "a job on one machine listens on %v", addresses[0])
	call := func() *net.TCPConn {
		conn, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(addresses[0]))
		r.NoError(err)
		r.NoError(conn.SetDeadline(time.Now().Add(time.Minute)))
		return conn
	}
	for _, words := range [][]byte{
		nil, []byte("GET / HTTP/1.1\r\n\r\n"), bytes.Repeat([]byte{0xff}, 4096),
		transferFrames(byte(shm.Put), make([]byte, 8)), transferFrames(byte(shm.Get), nil),
	} {
		conn := call()
		_, _ = conn.Write(words) // the rank may hang up at any point
		_ = conn.CloseWrite()
		answer, _ := io.ReadAll(conn)
		r.False(bytes.Contains(answer, datatype.Bytes([]int64{private})))
		r.NoError(conn.Close())
	}
	for range 80 { // more silent callers than the rank has room for
		defer call().Close() //nolint:errcheck // the rank may have closed it
	}
	r.NoError(r.Barrier())
	for rank := range r.Size() {
		got := []int64{0}
		r.NoError(w.Get(got, rank, 0))
		r.EqualValues(private, got[0])
	}
}

func TestStrangersNeitherReadNorWriteNorDisturb(t *testing.T) {
	needLinux(t)
	launched{Ranks: 4, Mix: jobtest.Pt2pt, Program: meetStrangers}.start(t).succeeds()
}
