package launch

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/internal/boot"
	"github.com/go-pgas/pgas/internal/pmi"
)

// A fate is what is known of how one rank ends.
type fate struct {
	joined, finalized bool
	missed            bool // others waited for it in a PMI barrier
	suspect           bool // it is among the ledger's suspects
	killed            bool // by the launcher
	exited            bool
	status            syscall.WaitStatus
	outlived          bool // other ranks were running, or had failed, when it exited
	abortCode         int  // 0 unless it reported its own failure
}

// A failure is the way in which one rank failed.
type failure struct {
	rank, code int
	what       string
}

func (f failure) String() string { return fmt.Sprintf("rank %d %s", f.rank, f.what) }

// A ledger records how the ranks end, and finds the first cause of a failure.
//
// Exits can be seen out of order: a rank that fails may take longer to exit
// than the peers that noticed. So ranks are ordered by their first sign of
// trouble, and judged once their outcome is known.
type ledger struct {
	fates    []fate
	suspects []int
	running  int
	failed   bool // some rank has failed, if only because of a peer
}

func newLedger(ranks int) *ledger { return &ledger{fates: make([]fate, ranks), running: ranks} }

// hear records what the PMI server has learnt.
func (l *ledger) hear(e pmi.Event) {
	f := &l.fates[e.Rank]
	switch e.Kind {
	case pmi.Initialized:
		f.joined, f.finalized = true, false
		return
	case pmi.Finalized:
		f.finalized = true
		return
	case pmi.Aborted:
		if f.abortCode = e.Code & 0xff; f.abortCode == 0 {
			f.abortCode = 1
		}
	case pmi.Missed:
		f.missed = true
	case pmi.Disconnected:
		if !f.joined || f.finalized {
			return
		}
	}
	l.suspect(e.Rank)
}

// exit records that a rank's process has ended.
func (l *ledger) exit(rank int, status syscall.WaitStatus) {
	l.running--
	f := &l.fates[rank]
	f.exited, f.status, f.outlived = true, status, l.running > 0 || l.failed
	if _, failed := l.judge(rank); failed {
		l.suspect(rank)
	}
}

func (l *ledger) suspect(rank int) {
	if f := &l.fates[rank]; !f.suspect {
		f.suspect = true
		l.suspects = append(l.suspects, rank)
	}
	if _, failed := l.judge(rank); failed {
		l.failed = true
	}
}

// judge says whether a rank is known to have failed by itself, and how.
func (l *ledger) judge(rank int) (failure, bool) {
	f := l.fates[rank]
	switch {
	case f.abortCode != 0:
		return exitFailure(rank, f.abortCode), true
	case !f.exited, f.killed && f.status.Signal() == syscall.SIGKILL:
		return failure{}, false
	case f.status.Signaled():
		sig := f.status.Signal()
		return failure{rank, signalCode(sig), "was killed by " + signalName(sig)}, true
	case f.status.ExitStatus() != 0:
		return exitFailure(rank, f.status.ExitStatus()), true
	case f.missed, f.joined && !f.finalized && f.outlived:
		return failure{rank, 1, "left early: it exited with code 0 while other ranks still needed it"}, true
	}
	return failure{}, false
}

func exitFailure(rank, code int) failure {
	what := fmt.Sprint("exited with code ", code)
	if code == boot.ExitPeerFailed {
		what += ", which says that it lost another rank"
	}
	return failure{rank, code, what}
}

// firstCause returns the failure that ended the job, as soon as no later event
// can change the answer.
func (l *ledger) firstCause() (cause failure, found bool) {
	for _, rank := range l.suspects {
		f, failed := l.judge(rank)
		switch {
		case !failed && !l.fates[rank].exited:
			return failure{}, false
		case failed && f.code != boot.ExitPeerFailed:
			return f, true
		case failed && !found:
			cause, found = f, true
		}
	}
	return cause, found && l.running == 0
}

// signalCode is the exit code by which a shell reports death by a signal.
func signalCode(sig syscall.Signal) int { return 128 + int(sig) }

func signalName(sig syscall.Signal) string {
	if name := unix.SignalName(sig); name != "" {
		return name
	}
	return fmt.Sprint("signal ", int(sig))
}
