package link

import (
	"time"

	"golang.org/x/sys/unix"
)

// States of a connection, from <netinet/tcp_fsm.h>.
const (
	stateClosed    = 0
	stateCloseWait = 5
)

// tune sets up a socket that is about to connect or listen. macOS does not say when a peer was
// last heard, so the kernel is left to end a connection whose retransmissions go unanswered.
func tune(fd int, _ bool, probeInterval time.Duration) {
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_RXT_CONNDROPTIME, probesPerLimit*int(probeInterval.Seconds()))
}

func healthOf(fd int) (health, error) {
	info, err := unix.GetsockoptTCPConnectionInfo(fd, unix.IPPROTO_TCP, unix.TCP_CONNECTION_INFO)
	if err != nil {
		return health{}, err
	}
	return health{peerClosed: info.State == stateCloseWait, broken: info.State == stateClosed}, nil
}

// unacknowledged reports whether a socket that is shut for writing still holds data.
func unacknowledged(fd int) bool {
	queued, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_NWRITE)
	return err == nil && queued > 0
}

func pollDescriptors(fds []unix.PollFd, timeout time.Duration) (int, error) {
	return unix.Poll(fds, int((min(timeout, time.Hour)+time.Millisecond-1)/time.Millisecond))
}
