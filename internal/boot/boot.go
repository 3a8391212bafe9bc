// Package boot joins a process to its job, whichever launcher started it.
//
// It gives each rank its number, the job's secret, and a slow all-to-all
// exchange with which the ranks set up their real links. There are two
// mechanisms: PMI-1, where the launcher offers it, and otherwise a rendezvous
// that rank 0 hosts, fed by a table of each launcher's variables.
package boot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"
)

// ExitPeerFailed is the exit code of a rank that stops only because another
// one failed. "pgas run" looks past such ranks for the first cause. It is
// EX_TEMPFAIL of sysexits.h.
const ExitPeerFailed = 75

// secretLen is the length of a job's secret in bytes.
const secretLen = 32

var (
	// ErrEnvironment reports a launcher that was seen but cannot be joined as
	// the environment stands. The message says what to set.
	ErrEnvironment = errors.New("cannot join the job")
	// ErrTimeout reports ranks that did not come within PGAS_JOIN_TIMEOUT.
	ErrTimeout = errors.New("timed out")
	// ErrClosed reports the use of a session after Close or Abort.
	ErrClosed = errors.New("the launcher session is closed")
)

// A PeerError reports that Join or Allgather failed because another rank died,
// failed or left. A rank that exits for this reason uses [ExitPeerFailed].
type PeerError struct{ Rank int }

func (e *PeerError) Error() string {
	return fmt.Sprintf("rank %d failed or left while the job was starting", e.Rank)
}

// A Session is one rank's membership of a job. Abort and Close may be called
// at any time and more than once; Allgather by one goroutine at a time.
type Session interface {
	// Rank returns this process's number, from 0.
	Rank() int
	// Size returns the number of ranks.
	Size() int
	// Launcher names what started the job, or is "none".
	Launcher() string
	// Secret returns the job's random secret, which is the same on all ranks.
	Secret() []byte
	// Allgather returns what each rank passed, by rank. All ranks call it.
	// After an error the session is good only for Abort and Close.
	Allgather(ctx context.Context, mine []byte) ([][]byte, error)
	// Abort tells the launcher, as far as it can be told, that this rank has
	// failed and will exit with code. Launchers other than "pgas run" may kill
	// the process at once, so report the error first.
	Abort(code int)
	// Close tells the launcher that this rank has finished in good order.
	Close() error
}

// Join finds the launcher from the environment and joins its job. A process
// that no launcher started, or that a rank started, is a job of one rank.
//
// Join sets one variable in the real environment, by which this process's
// children know that the launcher's variables are not meant for them.
func Join(ctx context.Context, getenv func(string) string) (Session, error) {
	env := environment(getenv)
	found := detect(env)
	if found == nil {
		return newSolo("none"), nil
	}
	if err := claim(env); err != nil {
		return nil, err
	}
	session, err := found.join(ctx, env)
	if err != nil {
		return nil, fmt.Errorf("started by %s: %w", found.name, err)
	}
	return session, nil
}

// membership is what every kind of session knows.
type membership struct {
	rank, size int
	launcher   string
	secret     []byte
}

func (m *membership) Rank() int        { return m.rank }
func (m *membership) Size() int        { return m.size }
func (m *membership) Launcher() string { return m.launcher }
func (m *membership) Secret() []byte   { return slices.Clone(m.secret) }

func newSecret() []byte {
	secret := make([]byte, secretLen)
	_, _ = rand.Read(secret) // never fails
	return secret
}

// YieldToFirstCause holds back a rank that fails because of a peer. Launchers
// other than "pgas run" kill the job at the first failure they see, and report
// its code, so the peer should get there first.
func YieldToFirstCause(code int) {
	if code == ExitPeerFailed {
		time.Sleep(time.Second)
	}
}

// solo is the session of a job of one rank.
type solo struct{ membership }

func newSolo(launcher string) *solo {
	return &solo{membership{size: 1, launcher: launcher, secret: newSecret()}}
}

func (*solo) Allgather(_ context.Context, mine []byte) ([][]byte, error) {
	return [][]byte{slices.Clone(mine)}, nil
}
func (*solo) Abort(int)    {}
func (*solo) Close() error { return nil }
