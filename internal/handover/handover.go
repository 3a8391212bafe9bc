// Package handover finds the ranks that can share memory, gives each the others' memory files,
// and tells them when one of them dies.
//
// Every rank listens on a Unix socket and publishes its address through the launcher. A rank joins
// the lowest rank with its host key that it can reach, or leads if there is none, and sends that
// leader its file. A second round through the launcher tells everyone who joined whom, and each
// leader then passes all of its host's files to every member. So ranks count as one host only if a
// file did pass between them, whatever their host names say.
//
// The connections stay open. When one ends without notice the leader tells the other members, and
// the members watch the leader. Deaths are therefore relayed only while the leader is running and
// has not closed.
package handover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/go-pgas/pgas/internal/auth"
)

var (
	// ErrConfig means that a [Config], or what its Allgather returned, is not valid.
	ErrConfig = errors.New("invalid hand-over")
	// ErrLost is matched by every [*LostError].
	ErrLost = errors.New("a rank ended during the hand-over of memory")
)

// LostError says which rank ended during [Exchange].
type LostError struct{ Rank int }

func (e *LostError) Error() string {
	return fmt.Sprintf("rank %d ended during the hand-over of memory", e.Rank)
}

// Unwrap returns [ErrLost].
func (e *LostError) Unwrap() error { return ErrLost }

// Config describes one rank's part in the hand-over.
type Config struct {
	Rank, Size int
	// Secret is the job's secret, which both ends of every connection must prove.
	Secret []byte
	// HostKey is a hint: only ranks with equal keys try to reach each other.
	HostKey string
	// File is this rank's memory, which stays the caller's to close. A rank without one is a host
	// of its own.
	File *os.File
	// Allgather returns every rank's contribution, by rank. It is called at most twice, equally
	// often on every rank. It must return when its context ends, and fail when a rank dies: before
	// a rank has joined its leader, only the launcher can notice that.
	Allgather func(context.Context, []byte) ([][]byte, error)
	// Lost, if set, is called once for each local rank that ends or closes without Leave after
	// Exchange has succeeded here. Calls may be concurrent, and must not wait for [Host.Close].
	Lost func(rank int)
	// reachable, if set, hides the sockets of the ranks for which it is false, as a container
	// would. It lets tests split ranks that have one host key.
	reachable func(rank int) bool
}

func (c *Config) validate() error {
	switch {
	case c.Rank < 0 || c.Rank >= c.Size:
		return fmt.Errorf("%w: rank %d is not in a job of %d", ErrConfig, c.Rank, c.Size)
	case c.Size > 1 && len(c.Secret) == 0:
		return fmt.Errorf("%w: %w", ErrConfig, auth.ErrNoSecret)
	case c.Size > 1 && c.Allgather == nil:
		return fmt.Errorf("%w: a job of %d ranks needs an Allgather", ErrConfig, c.Size)
	}
	return nil
}

// Host is what a rank knows of the ranks around it.
type Host struct {
	// Leaders holds, for every rank of the job, the lowest rank that it shares memory with.
	Leaders []int
	// Files holds the other local ranks' files, by rank, until Close.
	Files map[int]*os.File
	// OneMachine says that all ranks share a kernel and a network namespace, so that loopback
	// reaches them.
	OneMachine bool
	// MachineRanks is the number of ranks under this rank's kernel, whatever their host keys.
	MachineRanks int
	// MachineCores is the size of the union of their affinity masks.
	MachineCores int

	star *star
}

// Exchange is collective over the job. If a local rank dies meanwhile it returns a [*LostError].
// The context bounds only the call.
func Exchange(caller context.Context, cfg Config) (*Host, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(caller)
	defer fail(nil)
	e := exchange{cfg: cfg, star: newStar(cfg.Lost, fail)}
	h, err := e.run(ctx)
	if err == nil {
		err = e.star.establish(ctx)
	}
	if err != nil {
		// The caller's cause comes first: a rank that it has stopped already looks lost to this one.
		err = cmp.Or(context.Cause(caller), context.Cause(ctx), err)
		_ = e.star.close()
		return nil, err
	}
	return h, nil
}

// Leave announces a clean exit: from now on, no rank is told that this one is lost.
func (h *Host) Leave() { h.star.broadcast(frame{kind: leaving}) }

// Close closes the sockets and Files, and waits for calls of Lost to return. Without Leave, the
// other local ranks are told that this one is lost. Closing again does nothing.
func (h *Host) Close() error { return h.star.close() }
