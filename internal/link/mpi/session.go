package mpi

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/go-pgas/pgas/internal/boot"
	"github.com/go-pgas/pgas/internal/link"
)

const (
	// leaving takes the place of a length in the exchange with which a rank ends its session.
	leaving = math.MaxUint32
	// flushTime bounds the sending of last words before an abort.
	flushTime = 200 * time.Millisecond
)

// Session is a [boot.Session] on a communicator of its own.
type Session struct {
	rank, size int
	secret     []byte

	pump    pump
	tasks   chan func() (last bool)
	stopped chan struct{}
	ending  sync.Once
	parted  bool // some rank has said that it is leaving; only the pump uses it
}

// Adopt joins the communicator with a Fortran handle, in a program that has initialised MPI with
// MPI_THREAD_MULTIPLE. All of the communicator's ranks call it.
func Adopt(ctx context.Context, handle int) (*Session, error) {
	return open(ctx, func() (carrier, error) { return openHandle(handle) })
}

func open(ctx context.Context, connect func() (carrier, error)) (*Session, error) {
	s := &Session{tasks: make(chan func() bool, 1), stopped: make(chan struct{})}
	s.pump.network = newNetwork()
	opened := make(chan error)
	go s.run(connect, opened)
	if err := <-opened; err != nil {
		return nil, err
	}
	var secret []byte
	if s.rank == 0 {
		secret = []byte(rand.Text())
	}
	secrets, err := s.Allgather(ctx, secret)
	if err != nil {
		s.Abandon()
		return nil, err
	}
	s.secret = secrets[0]
	return s, nil
}

// run is the pump's goroutine.
func (s *Session) run(connect func() (carrier, error), opened chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread() // MPI may have tied helpers to the thread's life
	defer close(s.stopped)
	p := &s.pump
	var err error
	if p.carrier, err = connect(); err == nil {
		s.rank, s.size = p.carrier.position()
		p.network.size = s.size
	}
	opened <- err
	for last := err != nil; !last && p.until(func() bool { return len(s.tasks) > 0 }) == nil; {
		last = (<-s.tasks)()
	}
}

// do runs a task on the pump's thread. The task goes on if ctx ends first.
func (s *Session) do(ctx context.Context, last bool, task func() error) error {
	result := make(chan error, 1)
	for tasks := s.tasks; ; tasks = nil {
		select {
		case tasks <- func() bool { result <- task(); return last }:
			s.pump.network.pumpBell.Ring()
		case err := <-result:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.stopped:
			if len(result) == 0 {
				return boot.ErrClosed
			}
		}
	}
}

// Rank implements [boot.Session].
func (s *Session) Rank() int { return s.rank }

// Size implements [boot.Session].
func (s *Session) Size() int { return s.size }

// Launcher implements [boot.Session].
func (*Session) Launcher() string { return "MPI_Init of " + Library() }

// Secret implements [boot.Session].
func (s *Session) Secret() []byte { return slices.Clone(s.secret) }

// Link returns the session's link, which is to be closed before the session.
func (s *Session) Link() link.Driven { return s.pump.network }

// Allgather implements [boot.Session].
func (s *Session) Allgather(ctx context.Context, mine []byte) ([][]byte, error) {
	mine, all := slices.Clone(mine), make([][]byte, s.size)
	err := s.do(ctx, false, func() error {
		lengths, err := s.announce(uint32(len(mine)))
		if err != nil {
			return err
		}
		joined, err := s.pump.complete(s.pump.carrier.allgather(mine, lengths))
		for rank := 0; rank < s.size && err == nil; rank++ {
			all[rank], joined = joined[:lengths[rank]:lengths[rank]], joined[lengths[rank]:]
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// announce exchanges lengths. Leaving begins with the same exchange, so a rank that gives up while
// the job starts makes no mismatched call, and the others learn of it.
func (s *Session) announce(length uint32) ([]int, error) {
	if s.parted {
		return nil, boot.ErrClosed
	}
	lengths := slices.Repeat([]int{4}, s.size)
	all, err := s.pump.complete(s.pump.carrier.allgather(binary.LittleEndian.AppendUint32(nil, length), lengths))
	if err != nil {
		return nil, err
	}
	for rank := range lengths {
		n := binary.LittleEndian.Uint32(all[4*rank:])
		if s.parted = n == leaving; s.parted {
			return nil, &boot.PeerError{Rank: rank}
		}
		lengths[rank] = int(n)
	}
	return lengths, nil
}

// Close implements [boot.Session]. It waits for all ranks, and leaves no message behind.
func (s *Session) Close() error { return s.end(context.Background(), s.leave) }

// Abandon is Close for a job that has failed. It gives the other ranks a few seconds, and then
// leaves the communicator and its buffers to MPI.
func (s *Session) Abandon() {
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = s.end(ctx, s.leave) // the job's failure is the one to report
}

func (s *Session) leave() error {
	p := &s.pump
	if p.abandoned.Load() { // it waited behind an unfinished exchange, which another must not follow
		return boot.ErrClosed
	}
	if err := p.until(p.flushed); err != nil {
		return err
	}
	if _, err := s.announce(leaving); !s.parted {
		return err
	}
	if _, err := p.complete(p.carrier.drain()); err != nil {
		return err
	}
	return p.carrier.close()
}

// Abort implements [boot.Session], by MPI_Abort.
func (s *Session) Abort(code int) {
	boot.YieldToFirstCause(code)
	ctx, cancel := context.WithTimeout(context.Background(), 10*flushTime)
	defer cancel()
	_ = s.end(ctx, func() error { // the caller exits in any case
		p, start := &s.pump, time.Now()
		err := p.until(func() bool { return p.flushed() && !p.carrier.sending() || time.Since(start) > flushTime })
		p.carrier.abort(code)
		return err
	})
}

// end runs the pump's last task, once. When it returns, no more MPI calls are made.
func (s *Session) end(ctx context.Context, task func() error) (err error) {
	s.ending.Do(func() {
		err = errors.Join(s.pump.network.Close(), s.do(ctx, true, task))
		s.pump.abandoned.Store(true)
		<-s.stopped
	})
	return err
}
