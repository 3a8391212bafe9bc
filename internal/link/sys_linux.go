package link

import (
	"time"

	"golang.org/x/sys/unix"
)

// tune sets up a socket that is about to connect or listen. Both options are improvements that a
// kernel may lack.
func tune(fd int, loopback bool, probeInterval time.Duration) {
	// Probes of a full window otherwise back off to two minutes apart. Linux 6.15 has the option.
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_RTO_MAX_MS, int(probeInterval.Milliseconds()))
	if loopback {
		// Loopback has no congestion, and an algorithm that paces, such as BBR, only slows it.
		_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	}
}

func healthOf(fd int) (health, error) {
	info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil {
		return health{}, err
	}
	// Emulators pass on little of TCP_INFO, so the end of the stream is asked of poll.
	end := [1]unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}
	ended := sleepOn(end[:], 0)
	broken := info.State == unix.BPF_TCP_CLOSE || end[0].Revents&unix.POLLERR != 0
	quiet := min(info.Last_ack_recv, info.Last_data_recv)
	return health{
		peerClosed: ended && !broken,
		broken:     broken,
		quiet:      time.Duration(quiet) * time.Millisecond,
		// One probe may just be on its way.
		unanswered: info.Probes > 1 || info.Retransmits > 0,
	}, nil
}

// unacknowledged reports whether a socket that is shut for writing still holds data.
func unacknowledged(fd int) bool {
	const fin = 1 // the end of the stream counts as a byte
	queued, err := unix.IoctlGetUint32(fd, unix.SIOCOUTQ)
	return err == nil && queued > fin
}

func pollDescriptors(fds []unix.PollFd, timeout time.Duration) (int, error) {
	limit := unix.NsecToTimespec(int64(timeout))
	return unix.Ppoll(fds, &limit, nil)
}
