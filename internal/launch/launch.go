// Package launch runs a job on this machine: it is the body of "pgas run".
//
// It starts one process for each rank, serves them PMI-1, forwards their
// output line by line, passes signals on, and ends the job when a rank fails.
// One goroutine, the supervisor, takes all decisions from a stream of events
// and never writes output, so a blocked terminal cannot delay a kill. Nothing
// polls: while the ranks run, the launcher sleeps.
package launch

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	// failureGrace is how long the other ranks get after a failure. The library
	// promises them an error within 5 s.
	failureGrace = 5500 * time.Millisecond
	// interruptGrace is how long ranks get after SIGINT or SIGTERM.
	interruptGrace = 4 * time.Second
	// maxRanks is more than one machine can run, so a slip of the finger is
	// refused before it fills the process table.
	maxRanks = 1 << 16
)

var (
	// ErrUsage reports a job that makes no sense as described.
	ErrUsage = errors.New("invalid job")
	// ErrNotFound reports a program that is neither an executable nor a Go package.
	ErrNotFound = errors.New("no such program")
)

// A Job describes what to run.
type Job struct {
	Ranks   int
	Hosts   int    // pretend hosts to split the ranks over; 0 for none
	Program string // an executable or a Go package
	Args    []string
	Tags    string // build tags, for a Go package

	Stdin, Stdout, Stderr *os.File
}

// Run runs the job to its end and returns the exit code for the launcher: 0,
// or that of the first rank to fail, which it has then reported on Stderr.
// An error means that the job could not be started.
//
// Run takes over the process's signals, so it is for a main function to call.
func Run(job Job) (int, error) {
	if job.Ranks < 1 || job.Ranks > maxRanks {
		return 0, fmt.Errorf("%w: %d ranks; it takes 1 to %d", ErrUsage, job.Ranks, maxRanks)
	}
	if job.Hosts < 0 || job.Hosts > job.Ranks {
		return 0, fmt.Errorf("%w: %d ranks cannot be split over %d hosts", ErrUsage, job.Ranks, job.Hosts)
	}
	// Linux sends the parent-death signal when the thread that forked exits,
	// so that thread must be ours until the children are gone.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	// Waiting for a process takes a thread, and Go allows 10,000 by default.
	debug.SetMaxThreads(10_000 + job.Ranks)

	program, err := prepare(job)
	if err != nil {
		return 0, err
	}
	defer program.remove()
	return newSupervisor(job).run(program)
}
