package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/win"
)

// bareCases do the work of some cases without the library, and so show what the machine allows.
func (b *bench) bareCases() ([]timing.Case, error) {
	// Large pieces of the library's memory, too, start a few cache lines into a page.
	remote, local := make([]float64, edge*edge+40)[40:], b.local
	for i := range remote {
		remote[i], local[i] = remoteValue(i), localValue(i)
	}
	var lock atomic.Uint32
	var cases []timing.Case
	add := func(name string, operation func()) {
		cases = append(cases, timing.Case{Name: "Bare/" + name, Loop: func(n int) error {
			for range n {
				operation()
			}
			return nil
		}})
	}
	add("Acc/8B", func() {
		lock.CompareAndSwap(0, 1)
		remote[0] += scale * local[0]
		lock.Store(0)
	})
	add("GetV/256x512B", func() {
		for k := range 256 {
			copy(local[k*64:][:64], remote[k*7919%(edge*edge/64)*64:])
		}
	})
	for _, rows := range []int{512, 1024} {
		add(fmt.Sprintf("GetS/%dx512", rows), func() {
			for i := range rows {
				copy(local[i*edge:][:512], remote[i*edge:])
			}
		})
	}
	column := make([]float64, edge)
	add("PackUnpack/1024x1", func() {
		for i := range column {
			column[i] = local[i*edge]
		}
		for i, x := range column {
			remote[i*edge] = x
		}
	})
	more := b.bareRoundTrips
	if os.Getenv("PGAS_ENGINE") != "pt2pt" {
		more = b.bareBarrier
	}
	crossing, err := more()
	return append(cases, crossing...), err
}

func (b *bench) bareBarrier() ([]timing.Case, error) {
	w, err := win.AllocateShared[int64](b.rt.Comm(), 1)
	if err != nil {
		return nil, err
	}
	theirs, err := w.Shared(1 - b.rt.Rank())
	mine, round := w.Local(), int64(0)
	return []timing.Case{{Name: "Bare/Barrier", Together: true, Loop: func(n int) error {
		for range n {
			round++
			for atomic.StoreInt64(&mine[0], round); atomic.LoadInt64(&theirs[0]) < round; { //nolint:revive // it spins
			}
		}
		return nil
	}}}, err
}

// bareRoundTrips send some bytes through a loopback socket, and poll it for a one-byte answer.
func (b *bench) bareRoundTrips() (cases []timing.Case, err error) {
	socket, err := connect(b.rt.Comm())
	if err != nil {
		return nil, err
	}
	first, second := socket.Write, socket.Read
	if b.rt.Rank() == 1 {
		first, second = second, first
	}
	for _, bytes := range []int{56, 8192, 12288} {
		request, answer := make([]byte, bytes), make([]byte, 1)
		cases = append(cases, timing.Case{Name: fmt.Sprintf("Bare/RoundTrip/%dB", bytes), Together: true, Loop: timing.Repeat(func() error {
			return errors.Join(poll(first, request), poll(second, answer))
		})})
	}
	return cases, nil
}

func poll(move func(head, tail []byte) (int, error), data []byte) error {
	for len(data) > 0 {
		n, err := move(data, nil)
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

// connect returns a socket to the other rank, on which each read and write is one system call.
func connect(c *comm.Comm) (link.Conn, error) {
	secret := []byte(rand.Text())
	if err := comm.Broadcast(c, secret, 0); err != nil {
		return nil, err
	}
	tcp, err := link.ListenTCP(link.TCPConfig{Rank: c.Rank(), Size: c.Size(), Secret: secret})
	if err != nil {
		return nil, err
	}
	cards, err := comm.AllgatherRagged(c, tcp.Card())
	if tcp.SetPeers(cards); err != nil {
		return nil, err
	}
	if c.Rank() == 0 {
		conn, err := tcp.Dial(c.Context(), 1)
		if err != nil {
			return nil, err
		}
		return conn, poll(conn.Write, []byte{0})
	}
	var ready []link.Conn
	for len(ready) == 0 {
		ready = tcp.Poll(make([]link.Conn, 0, 1), time.Second)
	}
	ready[0].Watch(0)
	return ready[0], poll(ready[0].Read, []byte{0})
}
