package link

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// spin moves all of data without ever sleeping, and reports whether the stream is still open.
func spin(move func(head, tail []byte) (int, error), data []byte) bool {
	for len(data) > 0 {
		n, err := move(data, nil)
		if err != nil {
			return false
		}
		data = data[n:]
	}
	return true
}

// polled returns a Read that first asks the link whether anything has arrived.
func polled(s *Socket) func(head, tail []byte) (int, error) {
	ready := make([]Conn, 0, 1)
	return func(head, tail []byte) (int, error) {
		if len(s.link.Poll(ready, 0)) == 0 {
			return 0, nil
		}
		return s.Read(head, tail)
	}
}

// A side is how one rank of a ping-pong reads and writes.
type side struct {
	read func(head, tail []byte) (int, error)
	out  *Socket
}

// pingPong times a request of size bytes and its answer of 8.
func pingPong(b *testing.B, size int, asking, answering side) {
	if runtime.GOMAXPROCS(0) < 2 {
		b.Skip("both sides spin")
	}
	wait := start(b, func() {
		for request := make([]byte, size); spin(answering.read, request); {
			spin(answering.out.Write, request[:8])
		}
	})
	request := make([]byte, size)
	for b.Loop() {
		if !spin(asking.out.Write, request) || !spin(asking.read, request[:8]) {
			b.Fatal("the stream broke")
		}
	}
	require.NoError(b, asking.out.Close())
	wait()
}

func BenchmarkRoundTrip(b *testing.B) {
	for _, streams := range []int{1, 2} {
		for _, method := range []string{"read", "poll"} {
			b.Run(fmt.Sprintf("streams=%d/%s", streams, method), func(b *testing.B) {
				out, in := stream(b)
				asking, answering := side{out.Read, out}, side{in.Read, in}
				if method == "poll" {
					answering.read = polled(in)
				}
				if streams == 2 {
					var back *Socket
					answering.out, back = connect(b, in.link, out.link)
					if asking.read = back.Read; method == "poll" {
						asking.read = polled(back)
					}
				}
				pingPong(b, 8, asking, answering)
			})
		}
	}
}

func BenchmarkTransfer(b *testing.B) {
	for _, size := range []int{64 << 10, 1 << 20, 8 << 20} {
		b.Run(fmt.Sprintf("%dKiB", size>>10), func(b *testing.B) {
			b.SetBytes(int64(size))
			out, in := stream(b)
			pingPong(b, size, side{out.Read, out}, side{polled(in), in})
		})
	}
}

func BenchmarkIdle(b *testing.B) {
	_, in := stream(b)
	for name, read := range map[string]func(head, tail []byte) (int, error){"read": in.Read, "poll": polled(in)} {
		b.Run(name, func(b *testing.B) {
			for buffer := make([]byte, 8); b.Loop(); {
				_, _ = read(buffer, nil)
			}
		})
	}
}
