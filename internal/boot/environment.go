package boot

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-pgas/pgas/internal/settings"
)

// The variables by which a user describes a job, or completes what a launcher says.
const (
	rankVar       = "PGAS_RANK"
	sizeVar       = "PGAS_SIZE"
	rendezvousVar = "PGAS_RENDEZVOUS"
	secretVar     = "PGAS_SECRET"
	secretFileVar = "PGAS_SECRET_FILE"
	timeoutVar    = "PGAS_JOIN_TIMEOUT"
)

// An environment looks up variables. An empty one counts as unset.
type environment func(string) string

func (e environment) get(name string) string {
	if name == "" {
		return ""
	}
	return strings.TrimSpace(e(name))
}

func (e environment) has(name string) bool { return e.get(name) != "" }

// badEnvironment returns an [ErrEnvironment] with the given explanation.
func badEnvironment(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrEnvironment, fmt.Errorf(format, args...))
}

// count reads a whole number that is at least least.
func (e environment) count(name string, least int) (int, error) {
	n, err := strconv.ParseInt(e.get(name), 10, 32)
	if err != nil || int(n) < least {
		return 0, badEnvironment("%s is %q; set it to a whole number from %d to 2147483647", name, e.get(name), least)
	}
	return int(n), nil
}

// position reads this process's rank and the job's size.
func (e environment) position(rankName, sizeName string) (rank, size int, err error) {
	if !e.has(sizeName) {
		return 0, 0, badEnvironment("set %s to the number of ranks", sizeName)
	}
	if size, err = e.count(sizeName, 1); err != nil {
		return 0, 0, err
	}
	if !e.has(rankName) {
		if size == 1 {
			return 0, 1, nil
		}
		return 0, 0, badEnvironment("%s is %d; set %s to this process's rank, from 0", sizeName, size, rankName)
	}
	if rank, err = e.count(rankName, 0); err != nil {
		return 0, 0, err
	}
	if rank >= size {
		return 0, 0, badEnvironment("%s is %d, which is not below %s, %d", rankName, rank, sizeName, size)
	}
	return rank, size, nil
}

func (e environment) joinTimeout() (time.Duration, error) {
	timeout, err := settings.JoinTimeout(e(timeoutVar))
	if err != nil {
		return 0, badEnvironment("%w", err)
	}
	return timeout, nil
}

// withJoinTimeout returns a context whose expiry names the setting.
func withJoinTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %v (%s)", ErrTimeout, timeout, timeoutVar))
}
