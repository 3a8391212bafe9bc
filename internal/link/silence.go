package link

import (
	"net"
	"time"
)

// DefaultSilence is how long the network may be silent if [TCPConfig] does not say.
const DefaultSilence = 30 * time.Second

// health is the kernel's view of a connection.
type health struct {
	peerClosed bool          // the peer has ended its side in good order
	broken     bool          // the connection was reset or timed out
	quiet      time.Duration // since the peer's kernel was last heard
	unanswered bool          // probes or retransmissions have had no answer since
}

// A silenceLimit is the time within which a silent network is an error.
//
// The peer's kernel acknowledges data, keepalive probes and probes of a full window whatever its
// process is doing, so only those count. TCP_USER_TIMEOUT would not do: it also ends a connection
// whose window stays full.
type silenceLimit time.Duration

// probesPerLimit lets several probes be lost before the limit is reached.
const probesPerLimit = 5

// probeInterval is in whole seconds, as kernels count it.
func (l silenceLimit) probeInterval() time.Duration {
	return min(max(time.Duration(l)/probesPerLimit, time.Second), 2*time.Minute).Truncate(time.Second)
}

// keepAlive has the kernel end an idle connection soon after the limit, with no call to Check.
func (l silenceLimit) keepAlive() net.KeepAliveConfig {
	const maxProbes = 127 // Linux's limit
	interval := l.probeInterval()
	count := min(max(time.Duration(l)/interval, 2), maxProbes)
	return net.KeepAliveConfig{Enable: true, Idle: interval, Interval: interval, Count: int(count)}
}

// exceededBy leaves an eighth of the limit for the time between two checks.
func (l silenceLimit) exceededBy(h health) bool {
	return h.unanswered && h.quiet >= time.Duration(l-l/8)
}
