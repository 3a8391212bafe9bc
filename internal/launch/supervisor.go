package launch

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/go-pgas/pgas/internal/pmi"
)

// A supervisor watches over the ranks of one job. Its fields belong to the
// goroutine that calls run; others reach them through post.
type supervisor struct {
	job            Job
	stdout, stderr output
	server         *pmi.Server
	processes      []*process
	ledger         *ledger

	events  chan func()
	signals chan os.Signal
	done    chan struct{} // closed when run returns

	finishing sync.WaitGroup  // ranks whose output is not all forwarded
	reported  <-chan struct{} // closed when all reports so far are written

	cause       *failure
	interrupted syscall.Signal   // the first SIGINT or SIGTERM, or 0
	killAt      time.Time        // zero until the job is ending
	killTimer   <-chan time.Time // fires at killAt
	killReason  string
}

func newSupervisor(job Job) *supervisor {
	reported := make(chan struct{})
	close(reported)
	s := &supervisor{
		job: job, ledger: newLedger(job.Ranks), reported: reported,
		events: make(chan func()), signals: make(chan os.Signal, 16), done: make(chan struct{}),
	}
	s.stdout, s.stderr = newOutputs(job.Stdout, job.Stderr)
	s.server = pmi.NewServer(job.Ranks, func(e pmi.Event) { s.post(func() { s.ledger.hear(e) }) })
	return s
}

// post hands an event to the supervisor, which takes it before any later one.
func (s *supervisor) post(event func()) {
	select {
	case s.events <- event:
	case <-s.done:
	}
}

func (s *supervisor) run(prog program) (int, error) {
	defer close(s.done)
	signal.Notify(s.signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGTSTP, syscall.SIGCONT)
	if !signal.Ignored(syscall.SIGHUP) { // under nohup, the ranks ignore it too
		signal.Notify(s.signals, syscall.SIGHUP)
	}
	defer signal.Stop(s.signals)

	if err := s.startAll(prog.path); err != nil {
		for _, p := range s.processes {
			p.signal(syscall.SIGKILL)
			p.wait()
			p.finish()
		}
		return 0, err
	}
	if canRemoveRunning {
		prog.remove()
	}
	for rank, p := range s.processes {
		s.watch(rank, p)
	}
	for s.ledger.running > 0 {
		s.step(nil)
	}
	return s.conclude(), nil
}

func (s *supervisor) startAll(path string) error {
	stdin := s.job.Stdin
	var typed *os.File
	if isTerminal(stdin) {
		var err error
		if stdin, typed, err = os.Pipe(); err != nil {
			return err
		}
		defer closeAll(stdin)
	}
	for rank := range s.job.Ranks {
		cmd := exec.Command(path, s.job.Args...)
		cmd.Env = s.job.environment(rank, s.stderr.terminal)
		if rank == 0 {
			cmd.Stdin = stdin
		}
		p, err := startProcess(cmd, s.stdout.newStream(), s.stderr.newStream())
		if err != nil {
			return fmt.Errorf("starting rank %d of %d: %w", rank, s.job.Ranks, err)
		}
		s.processes = append(s.processes, p)
	}
	if typed != nil {
		go relayTerminal(s.job.Stdin, typed)
	}
	return nil
}

// watch serves a rank, and turns its exit into an event.
func (s *supervisor) watch(rank int, p *process) {
	go func() {
		if err := s.server.Serve(rank, p.pmi); err != nil {
			s.post(func() { s.report(nil, "rank %d: %v", rank, err) })
			closeAll(p.pmi)
		}
	}()
	s.finishing.Go(func() {
		status := p.wait()
		s.post(func() { s.ledger.exit(rank, status) })
		s.server.Leave(rank)
		p.finish()
	})
}

// step handles one event. It returns false if instead until was closed.
func (s *supervisor) step(until <-chan struct{}) bool {
	select {
	case <-until:
		return false
	case event := <-s.events:
		event()
	case sig := <-s.signals:
		s.passOn(sig.(syscall.Signal))
	case <-s.killTimer:
		s.killTimer = nil
		s.killRemaining()
	}
	if s.ledger.failed {
		s.endWithin(failureGrace, "the failure")
	}
	if s.cause == nil && s.ledger.failed {
		if cause, found := s.ledger.firstCause(); found {
			s.cause = &cause
			s.reportCause()
		}
	}
	return true
}

func (s *supervisor) passOn(sig syscall.Signal) {
	s.signalRunning(sig)
	switch sig {
	case syscall.SIGINT, syscall.SIGTERM:
		if s.interrupted == 0 {
			s.interrupted = sig
		}
		s.signalRunning(syscall.SIGCONT) // a stopped rank could not act on it
		s.endWithin(interruptGrace, signalName(sig))
	case syscall.SIGTSTP:
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // a process may always signal itself
	}
}

func (s *supervisor) signalRunning(sig syscall.Signal) {
	for rank, p := range s.processes {
		if !s.ledger.fates[rank].exited {
			p.signal(sig)
		}
	}
}

// endWithin brings forward the time at which the remaining ranks are killed.
func (s *supervisor) endWithin(grace time.Duration, after string) {
	if at := time.Now().Add(grace); s.killAt.IsZero() || at.Before(s.killAt) {
		s.killAt, s.killTimer = at, time.After(grace)
		s.killReason = fmt.Sprintf("still running %v after %s", grace, after)
	}
}

func (s *supervisor) killRemaining() {
	for rank := range s.ledger.fates {
		f := &s.ledger.fates[rank]
		f.killed = !f.exited
	}
	s.signalRunning(syscall.SIGKILL)
}
