package tests

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/boot"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/settings"
)

// slowLink delays what it sends to one rank, and hides that from the sender as a long cable would.
type slowLink struct {
	link.Polled
	to        int
	cable     chan packet
	delivered chan struct{}
}

// packet is bytes on their way. One with no connection ends the cable.
type packet struct {
	conn link.Conn
	due  time.Time
	data []byte
}

func newSlowLink(fast link.Polled, to int) slowLink {
	l := slowLink{fast, to, make(chan packet, 1024), make(chan struct{})}
	go l.deliver()
	return l
}

func (l slowLink) deliver() {
	defer close(l.delivered)
	for p := <-l.cable; p.conn != nil; p = <-l.cable {
		time.Sleep(time.Until(p.due))
		for len(p.data) > 0 {
			p.conn.Await(link.Writable, time.Second)
			n, err := p.conn.Write(p.data, nil)
			if p.data = p.data[n:]; err != nil {
				break
			}
		}
	}
}

func (l slowLink) Dial(ctx context.Context, rank int) (link.Conn, error) {
	conn, err := l.Polled.Dial(ctx, rank)
	if err != nil || rank != l.to {
		return conn, err
	}
	return slowConn{conn, l.cable}, nil
}

func (l slowLink) Close() error {
	l.cable <- packet{}
	<-l.delivered
	return l.Polled.Close()
}

type slowConn struct {
	link.Conn
	cable chan<- packet
}

func (c slowConn) Write(head, tail []byte) (int, error) {
	c.cable <- packet{c.Conn, time.Now().Add(5 * time.Millisecond), slices.Concat(head, tail)}
	return len(head) + len(tail), nil
}

// borrowedSession lets the goroutines of one job stand in for the launcher of another.
type borrowedSession struct {
	boot.Session
	outer *comm.Comm
}

func (s borrowedSession) Rank() int      { return s.outer.Rank() }
func (s borrowedSession) Size() int      { return s.outer.Size() }
func (borrowedSession) Launcher() string { return "a test" }
func (borrowedSession) Secret() []byte   { return []byte("the secret of a test on loopback") }

func (s borrowedSession) Allgather(_ context.Context, mine []byte) ([][]byte, error) {
	return comm.AllgatherRagged(s.outer, mine)
}

// runWithSlowLink runs body on ranks with the given hosts, of which only 0 is slow to reach 1.
func runWithSlowLink(t *testing.T, hosts []string, body func(*jobtest.Rank)) {
	jobtest.Run(t, len(hosts), func(r *jobtest.Rank) {
		session := borrowedSession{outer: r.Comm}
		tcp, err := link.ListenTCP(link.TCPConfig{Rank: r.Rank(), Size: r.Size(), Secret: session.Secret()})
		r.NoError(err)
		cards, err := session.Allgather(r.Context(), tcp.Card())
		r.NoError(err)
		tcp.SetPeers(cards)
		var network link.Link = tcp
		if r.Rank() == 0 {
			network = newSlowLink(tcp, 1)
		}
		s, err := settings.LoadJob([]string{"PGAS_HOST=" + hosts[r.Rank()]})
		r.NoError(err)
		inner, err := job.Join(r.Context(), session, s, network)
		r.NoError(err)
		err = jobtest.Adapt(body)((*comm.Comm)(inner.World()))
		r.NoError(inner.Finish(err))
	})
}

func TestFencedPutIsVisibleToAThirdRank(t *testing.T) {
	const n = 1 << 17
	for _, hosts := range [][]string{{"a", "b", "c"}, {"a", "b", "b"}, {"a", "b", "a"}} {
		runWithSlowLink(t, hosts, func(r *jobtest.Rank) {
			w, data := openWindow(r, n), make([]int64, n)
			for round := range int64(sized(10, 200)) {
				switch r.Rank() {
				case 0:
					r.NoError(w.Put(slices.Repeat([]int64{round + 1}, n), 1, 0))
					r.NoError(w.Flush(1))
					r.NoError(comm.Send(r.Comm, []int{}, 2, 0))
					r.NoError(errorOf(comm.Recv(r.Comm, []int{}, 2, 0)))
				case 2:
					r.NoError(errorOf(comm.Recv(r.Comm, []int{}, 0, 0)))
					r.NoError(w.Get(data, 1, 0))
					r.Equal([]int64{round + 1}, slices.Compact(data), "hosts %v", hosts)
					r.NoError(comm.Send(r.Comm, []int{}, 0, 0))
				}
			}
			r.NoError(w.Free())
		})
	}
}
