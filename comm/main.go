package comm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/go-pgas/pgas/internal/boot"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/link/mpi"
	"github.com/go-pgas/pgas/internal/profile"
	"github.com/go-pgas/pgas/internal/settings"
)

// Main joins the job that this process is a rank of, calls run, and leaves the job once all ranks
// have returned from it (MPI_Init and MPI_Finalize). A process with no launcher is a job of one
// rank. If anything fails, Main exits with a code other than 0, and the job's ranks print the first
// cause and any other that differs. A process calls it once.
//
// Unless GOMAXPROCS is set, Main makes it the rank's share of the machine, and at least 2 so that
// other ranks are served while this one computes. The MPI link adds one for its own thread. Unless
// GOGC or GOMEMLIMIT is set, it lets 16 MiB more garbage gather between collections.
func Main(run func(*Comm) error, options ...Option) {
	c, s, refusal := configure(options)
	session, unmet, err := openSession(c.ctx, &s)
	if err != nil {
		fmt.Fprintln(os.Stderr, "pgas:", errors.Join(refusal, unmet, err))
		os.Exit(exitCode(err))
	}
	rank, err := join(c.ctx, session, s, cmp.Or(refusal, unmet))
	if err == nil {
		setParallelism(rank)
		defer runtime.KeepAlive(ballast())
		stop := describeOnQuit((*Comm)(rank.World()))
		err = runAndFinish(rank, run)
		stop()
	}
	if err == nil {
		err = session.Close()
	}
	if err != nil {
		code := report(session.Rank(), rank, err)
		session.Abort(code)
		os.Exit(code)
	}
}

// Adopt runs a job on the ranks of an MPI communicator, in a program that uses MPI itself
// (ARMCI_Init_mpi_comm, GA_Initialize_comm). The program must be built with the tag mpi, and must
// have initialised MPI with MPI_THREAD_MULTIPLE. The communicator is given by its Fortran handle,
// which is what MPI_Comm_c2f returns.
//
// All of the communicator's ranks call Adopt, and keep their numbers. It returns when the job has
// ended, with an error on every rank if one failed, and may then be called again. It neither
// finalises MPI nor changes GOMAXPROCS, which should be 3 or more.
func Adopt(handle int, run func(*Comm) error, options ...Option) error {
	c, s, refusal := configure(options)
	session, err := mpi.Adopt(c.ctx, handle)
	if err != nil {
		return fault.In("comm.Adopt", fault.Argument.Errorf("%w", err))
	}
	defer session.Abandon() // which does nothing after Close
	if s.Link != "tcp" {
		s.Link = "mpi"
	}
	rank, err := join(c.ctx, session, s, refusal)
	if err != nil {
		return fault.In("comm.Adopt", err)
	}
	if err := runAndFinish(rank, run); err != nil {
		return err
	}
	return fault.In("comm.Adopt", session.Close())
}

// openSession joins the launcher's job, and settles which link s asks for. If that link cannot be
// had, unmet says why, and the session is good for telling the other ranks.
func openSession(ctx context.Context, s *settings.Job) (session boot.Session, unmet, err error) {
	launcher, asked := boot.Look(os.Getenv), s.Link
	if asked == "mpi" || asked != "tcp" && mpi.Expected(launcher) {
		if session, unmet = mpi.Start(ctx, launcher); unmet == nil {
			s.Link = "mpi"
			return session, nil, boot.Claim()
		}
		if !errors.Is(unmet, mpi.ErrLauncher) && !errors.Is(unmet, mpi.ErrNotBuilt) {
			return nil, nil, unmet
		}
	}
	s.Link = "tcp"
	if asked == "mpi" {
		unmet = fmt.Errorf("PGAS_LINK=mpi: %w", unmet)
	} else if unmet = nil; asked == "auto" && mpi.Library() != "" && launcher.Size > 1 && !launcher.Private {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s does not join jobs started by %s, so hosts talk by TCP; set PGAS_LINK=tcp if that is meant",
			mpi.Library(), launcher.Name))
	}
	session, err = boot.Join(ctx, os.Getenv)
	return session, unmet, err
}

// join makes this process a rank, or tells the others why it refuses to be one.
func join(ctx context.Context, session boot.Session, s settings.Job, refusal error) (*job.Process, error) {
	if refusal == nil && session.Rank() == 0 {
		s.Trace, refusal = profile.PrepareTrace(s.Trace)
	}
	if refusal != nil {
		return nil, boot.Consenting{Session: session}.Refuse(ctx, refusal)
	}
	var network link.Link
	if byMPI, ok := session.(*mpi.Session); ok && s.Link == "mpi" {
		network = byMPI.Link()
	}
	rank, err := job.Join(ctx, boot.Consenting{Session: session}, s, network)
	if err == nil && rank.ID() == 0 {
		warn(s.Warnings)
	}
	return rank, err
}

func setParallelism(rank *job.Process) {
	if os.Getenv("GOMAXPROCS") != "" {
		return
	}
	threads := max(2, min(rank.Share(), runtime.GOMAXPROCS(0)))
	if rank.Settings.Link == "mpi" {
		threads++
	}
	runtime.GOMAXPROCS(threads)
}

// ballast is memory that is never touched, but that the collector counts as alive. A rank's arrays
// are outside Go's heap, which so is small and collected very often, and each collection holds up
// every rank that waits for this one.
func ballast() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, 16<<20)
}

// runAndFinish tells the other ranks of a panic, and lets it go on to print its own trace.
func runAndFinish(rank *job.Process, run func(*Comm) error) error {
	returned := false
	defer func() {
		if !returned {
			finishInPanic(rank)
		}
	}()
	err := run((*Comm)(rank.World()))
	if returned = true; err != nil {
		deferToRankZero(rank)
	}
	return rank.Finish(err)
}

// finishInPanic bounds its wait, since Finish would wait for ever for a call that the panic cut short.
// The trace must be out within the second for which the other ranks hold back, or a launcher that
// sees them exit kills this one first.
func finishInPanic(rank *job.Process) {
	const patience = 500 * time.Millisecond
	finished := make(chan struct{})
	go func() {
		_ = rank.Finish(errors.New("it panicked")) // the panic says more
		close(finished)
	}()
	select {
	case <-finished:
	case <-time.After(patience):
	}
}
