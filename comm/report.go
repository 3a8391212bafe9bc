package comm

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-pgas/pgas/internal/boot"
	"github.com/go-pgas/pgas/internal/handover"
	"github.com/go-pgas/pgas/internal/job"
)

// headStart is how long a rank holds back for one whose error should come first.
const headStart = 100 * time.Millisecond

// deferToRankZero gives rank 0 a moment to fail first. When all ranks have the same error, one is
// then to blame, and not one on each host.
func deferToRankZero(rank *job.Process) {
	if rank.ID() != 0 {
		select {
		case <-rank.Context().Done():
		case <-time.After(headStart):
		}
	}
}

// report prints a rank's error, unless that would only repeat another's, and returns its exit code.
// The rank is nil if it did not join.
func report(id int, rank *job.Process, err error) (code int) {
	if _, refused := errors.AsType[*boot.Refusal](err); refused {
		return boot.ExitPeerFailed
	}
	var first *Failure
	switch code = exitCode(err); {
	case rank == nil || !errors.As(rank.Waiter.Err(), &first):
	case first.Rank == id:
		code = 1
	case !addsTo(first, id, err):
		return boot.ExitPeerFailed
	default:
		code = boot.ExitPeerFailed
		time.Sleep(headStart)
	}
	fmt.Fprintf(os.Stderr, "pgas: rank %d: %v\n", id, err)
	return code
}

// addsTo reports whether a rank's error is worth printing after the job's first failure. Of the
// ranks that only heard of it, the lowest speaks, since the one to blame may be unable to.
func addsTo(first *Failure, id int, err error) bool {
	if errors.Is(err, ErrJobFailed) {
		return id == 0 || id == 1 && first.Rank == 0
	}
	// The text that was passed on may have been cut short.
	const shortestCut = 200
	_, theirs, _ := strings.Cut(first.Error(), fmt.Sprintf("rank %d failed: ", first.Rank))
	return err.Error() != theirs && (len(theirs) < shortestCut || !strings.HasPrefix(err.Error(), theirs))
}

// exitCode lets a launcher tell the first cause of a failure from the ranks that only followed.
func exitCode(err error) int {
	if _, byPeer := errors.AsType[*boot.PeerError](err); byPeer || errors.Is(err, ErrJobFailed) || errors.Is(err, handover.ErrLost) {
		return boot.ExitPeerFailed
	}
	return 1
}
