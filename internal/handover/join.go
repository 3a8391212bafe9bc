package handover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/go-pgas/pgas/internal/auth"
)

// backlogPause is the wait for room in a leader's backlog.
const backlogPause = time.Millisecond

// errApart means that a rank is not one to share memory with, which is no failure.
var errApart = errors.New("the rank is on another host")

// proofContext ties a proof to the hand-over, and to the rank that listens.
func proofContext(leader int) string { return fmt.Sprintf("handover 1 to rank %d", leader) }

// findLeader joins the lowest rank that will have this one, and returns it, or this rank if none.
func (e *exchange) findLeader(ctx context.Context, cards []card) (int, error) {
	own := e.cfg.Rank
	for rank, c := range cards[:own] {
		if !c.mayShare(cards[own]) || e.cfg.reachable != nil && !e.cfg.reachable(rank) {
			continue
		}
		switch err := e.join(ctx, rank, c.address); {
		case err == nil:
			return rank, nil
		case disconnected(err):
			return 0, &LostError{rank}
		case !errors.Is(err, errApart):
			return 0, fmt.Errorf("handing memory to rank %d: %w", rank, err)
		}
	}
	return own, nil
}

func disconnected(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func (e *exchange) join(ctx context.Context, leader int, address string) error {
	conn, err := dial(ctx, address)
	if err != nil {
		return err
	}
	err = converse(ctx, conn, func() error {
		if err := auth.Prove(conn, e.cfg.Secret, true, proofContext(leader)); err != nil {
			return err
		}
		if err := send(conn, frame{joining, e.cfg.Rank, []*os.File{e.cfg.File}}); err != nil {
			return err
		}
		answer, err := receive(conn)
		if err == nil && answer.kind != welcome {
			return errApart
		}
		return err
	})
	if err != nil {
		_ = conn.Close()
		return err
	}
	e.star.add(&spoke{rank: leader, conn: conn, isLeader: true})
	return nil
}

func dial(ctx context.Context, address string) (*net.UnixConn, error) {
	for {
		conn, err := new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Net: "unix", Name: address})
		switch {
		case errors.Is(err, syscall.EAGAIN):
			time.Sleep(backlogPause)
		case errors.Is(err, syscall.ECONNREFUSED), errors.Is(err, os.ErrNotExist), errors.Is(err, os.ErrPermission):
			return nil, errApart
		default:
			return conn, err
		}
	}
}

// converse runs talk if the peer is a process of the same user, and interrupts it when ctx ends.
// There is no time limit, because a slow rank is not a failure.
func converse(ctx context.Context, conn *net.UnixConn, talk func() error) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var user int
	if failure := raw.Control(func(fd uintptr) { user, err = peerUser(int(fd)) }); failure != nil || err != nil {
		return errors.Join(failure, err)
	}
	if user != os.Geteuid() {
		return errApart
	}
	finish := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = talk()
	if !finish() {
		return context.Cause(ctx)
	}
	return err
}

// answerAll answers the ranks that ask to join, welcoming them if this rank leads, until stop.
func (e *exchange) answerAll(ctx context.Context, leads bool) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var answering sync.WaitGroup
	answering.Go(func() {
		for {
			conn, err := e.listener.AcceptUnix()
			if err != nil {
				if ctx.Err() == nil {
					e.star.fail(fmt.Errorf("accepting local ranks: %w", err))
				}
				return
			}
			answering.Go(func() { e.answer(ctx, conn, leads) })
		}
	})
	return func() {
		cancel()
		_ = e.listener.SetDeadline(time.Now())
		answering.Wait()
	}
}

// answer makes conn a spoke or closes it. Until it has named its rank, it may be a stranger's.
func (e *exchange) answer(ctx context.Context, conn *net.UnixConn, leads bool) {
	var request frame
	err := converse(ctx, conn, func() (err error) {
		if err = auth.Prove(conn, e.cfg.Secret, false, proofContext(e.cfg.Rank)); err == nil {
			request, err = receive(conn)
		}
		return err
	})
	if errors.Is(err, errNoDescriptors) {
		e.star.fail(err)
	}
	if err == nil {
		valid := request.kind == joining && len(request.files) == 1 && request.rank > e.cfg.Rank && request.rank < e.cfg.Size
		if leads && valid && e.star.add(&spoke{rank: request.rank, conn: conn, files: request.files}) {
			return
		}
		_ = send(conn, frame{kind: declined})
	}
	_ = closeFiles(request.files)
	_ = conn.Close()
}
