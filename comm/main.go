package comm

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/go-pgas/pgas/internal/boot"
	"github.com/go-pgas/pgas/internal/handover"
	"github.com/go-pgas/pgas/internal/job"
)

// Main joins the job that this process is a rank of, calls run, and leaves the job once all ranks
// have returned from it (MPI_Init and MPI_Finalize). A process with no launcher is a job of one
// rank. If anything fails, Main prints why and exits with a code other than 0. A process calls it
// once.
//
// Unless GOMAXPROCS is set, Main makes it the rank's share of the machine, and at least 2 so that
// other ranks are served while this one computes.
func Main(run func(*Comm) error, options ...Option) {
	c, s, err := configure(options)
	session, joinErr := boot.Join(c.ctx, os.Getenv)
	if joinErr != nil {
		fmt.Fprintln(os.Stderr, "pgas:", joinErr)
		os.Exit(exitCode(joinErr))
	}
	var rank *job.Process
	if err == nil {
		rank, err = job.Join(c.ctx, session, s, nil)
	}
	if err == nil {
		if rank.ID() == 0 {
			warn(s.Warnings)
		}
		if os.Getenv("GOMAXPROCS") == "" {
			runtime.GOMAXPROCS(max(2, min(rank.Share(), runtime.GOMAXPROCS(0))))
		}
		err = runAndFinish(rank, run)
	}
	if err == nil {
		err = session.Close()
	}
	if err != nil {
		code := exitCode(err)
		if rank != nil && rank.ToBlame() {
			code = 1
		}
		fmt.Fprintf(os.Stderr, "pgas: rank %d: %v\n", session.Rank(), err)
		session.Abort(code)
		os.Exit(code)
	}
}

// runAndFinish tells the other ranks of a panic, and lets it go on to print its own trace.
func runAndFinish(rank *job.Process, run func(*Comm) error) (err error) {
	err = errors.New("it panicked")
	defer func() { err = rank.Finish(err) }()
	return run((*Comm)(rank.World()))
}

// exitCode lets a launcher tell the first cause of a failure from the ranks that only followed.
func exitCode(err error) int {
	if _, byPeer := errors.AsType[*boot.PeerError](err); byPeer || errors.Is(err, ErrJobFailed) || errors.Is(err, handover.ErrLost) {
		return boot.ExitPeerFailed
	}
	return 1
}
