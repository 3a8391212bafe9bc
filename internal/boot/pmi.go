package boot

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/internal/pmi"
)

const (
	pmiSocketVar = "PMI_FD"
	// ownLauncher is the name of the launcher that serves [pmi.LauncherSpace].
	ownLauncher = "pgas run"
	// finalizeTimeout bounds the wait for a launcher that has stopped answering.
	finalizeTimeout = 30 * time.Second
	// continued ends a PMI value that has another piece.
	continued = "+"
	// final ends the last piece, which is thus never empty.
	final = "."
)

// hasPMISocket reports whether PMI_FD names a socket that this process
// inherited and has not used. Any that Go opens under the same number is
// close-on-exec, and so is one that a session has taken.
func hasPMISocket(env environment) bool {
	fd, err := env.count(pmiSocketVar, 0)
	if err != nil {
		return false
	}
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	var stat unix.Stat_t
	return err == nil && flags&unix.FD_CLOEXEC == 0 && unix.Fstat(fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFSOCK
}

// takePMISocket returns the launcher's socket, and keeps it from child processes.
func takePMISocket(env environment) (*os.File, error) {
	fd, err := env.count(pmiSocketVar, 0)
	if err != nil {
		return nil, err
	}
	if !hasPMISocket(env) {
		return nil, badEnvironment("%s is %d, but that descriptor is not the launcher's socket: a wrapper closed it, "+
			"or this process has joined before; pass the descriptor on, or set %s=0 and %s=1 to run alone",
			pmiSocketVar, fd, rankVar, sizeVar)
	}
	unix.CloseOnExec(fd)
	if err := unix.SetNonblock(fd, true); err != nil { // so that closing interrupts a read
		return nil, fmt.Errorf("%s=%d: %w", pmiSocketVar, fd, err)
	}
	return os.NewFile(uintptr(fd), pmiSocketVar), nil
}

// A pmiSession exchanges data through the launcher's key space.
type pmiSession struct {
	membership
	client  *pmi.Client
	timeout time.Duration
	round   int         // counts Allgathers, since a key is written once
	ended   atomic.Bool // Abort or Close has been called
	aborted atomic.Bool
}

func joinPMI(ctx context.Context, env environment, member membership, timeout time.Duration) (Session, error) {
	socket, err := takePMISocket(env)
	if err != nil {
		return nil, err
	}
	ctx, cancel := withJoinTimeout(ctx, timeout)
	defer cancel()
	client, err := pmi.Connect(ctx, socket)
	if err != nil {
		return nil, err
	}
	s := &pmiSession{membership: member, client: client, timeout: timeout}
	if client.Space() == pmi.LauncherSpace {
		s.launcher = ownLauncher
	}
	if err := s.shareSecret(ctx); err != nil {
		client.Close()
		return nil, err
	}
	if s.launcher == ownLauncher {
		go s.dieWithLauncher()
	}
	return s, nil
}

// dieWithLauncher covers the ranks that the kernel does not kill with "pgas
// run": those behind a wrapper script, and all of them outside Linux.
func (s *pmiSession) dieWithLauncher() {
	<-s.client.Gone()
	if !s.ended.Load() || s.aborted.Load() {
		_ = unix.Kill(os.Getpid(), unix.SIGKILL) // a process may always signal itself
	}
}

func (s *pmiSession) shareSecret(ctx context.Context) (err error) {
	const key = "pgas-secret"
	if s.rank == 0 {
		if err := s.put(ctx, key, newSecret()); err != nil {
			return err
		}
	}
	if err := s.barrier(ctx); err != nil {
		return err
	}
	s.secret, err = s.get(ctx, key)
	return err
}

func (s *pmiSession) Allgather(ctx context.Context, mine []byte) ([][]byte, error) {
	if s.ended.Load() {
		return nil, ErrClosed
	}
	s.round++
	key := func(rank int) string { return fmt.Sprintf("pgas-%d-%d", s.round, rank) }
	if err := s.put(ctx, key(s.rank), mine); err != nil {
		return nil, err
	}
	if err := s.barrier(ctx); err != nil {
		return nil, err
	}
	all := make([][]byte, s.size)
	for rank := range all {
		var err error
		if all[rank], err = s.get(ctx, key(rank)); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *pmiSession) barrier(ctx context.Context) error {
	if s.launcher != ownLauncher {
		// Other launchers may wait for ever for a rank that has exited.
		var cancel context.CancelFunc
		ctx, cancel = withJoinTimeout(ctx, s.timeout)
		defer cancel()
	}
	err := s.client.Barrier(ctx)
	if absent, ok := errors.AsType[*pmi.AbsentError](err); ok {
		return &PeerError{absent.Rank}
	}
	return err
}

func pieceKey(key string, piece int) string { return fmt.Sprintf("%s-%d", key, piece) }

// put stores data of any length as text, in as many pieces as it takes.
func (s *pmiSession) put(ctx context.Context, key string, data []byte) error {
	text := base64.RawURLEncoding.EncodeToString(data)
	room := s.client.MaxValue() - len(continued)
	for piece := 0; ; piece++ {
		if len(text) <= room {
			return s.client.Put(ctx, pieceKey(key, piece), text+final)
		}
		if err := s.client.Put(ctx, pieceKey(key, piece), text[:room]+continued); err != nil {
			return err
		}
		text = text[room:]
	}
}

func (s *pmiSession) get(ctx context.Context, key string) ([]byte, error) {
	var text strings.Builder
	for piece := 0; ; piece++ {
		value, err := s.client.Get(ctx, pieceKey(key, piece))
		if err != nil {
			return nil, err
		}
		if part, more := strings.CutSuffix(value, continued); more {
			text.WriteString(part)
			continue
		}
		part, whole := strings.CutSuffix(value, final)
		text.WriteString(part)
		data, err := base64.RawURLEncoding.DecodeString(text.String())
		if !whole || err != nil {
			return nil, fmt.Errorf("%w: the launcher changed the value of key %q", pmi.ErrProtocol, key)
		}
		return data, nil
	}
}

// Abort leaves the socket open: launchers kill a job whose rank hangs up.
func (s *pmiSession) Abort(code int) {
	if s.ended.Swap(true) {
		return
	}
	s.aborted.Store(true)
	if s.launcher != ownLauncher {
		YieldToFirstCause(code)
	}
	_ = s.client.Abort(code) // if the launcher is gone, there is nobody to tell
}

func (s *pmiSession) Close() error {
	if s.ended.Swap(true) {
		return nil
	}
	defer s.client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), finalizeTimeout)
	defer cancel()
	return s.client.Finalize(ctx)
}
