package launch

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// reportCause lets the rank's own last words, such as a panic, come first.
func (s *supervisor) reportCause() {
	if s.interrupted != 0 && s.cause.code == signalCode(s.interrupted) {
		s.report(nil, "job ended by %s", signalName(s.interrupted))
		return
	}
	s.report(s.processes[s.cause.rank].flushed, "%v", s.cause)
}

// report writes a line to stderr, in the background, after the earlier reports
// and after the channel after, if there is one, is closed.
func (s *supervisor) report(after <-chan struct{}, format string, args ...any) {
	line := "pgas run: " + fmt.Sprintf(format, args...) + "\n"
	earlier, written := s.reported, make(chan struct{})
	s.reported = written
	go func() {
		defer close(written)
		if <-earlier; after != nil {
			<-after
		}
		s.stderr.newStream().emit([]byte(line))
	}()
}

// conclude waits for the output of ranks that have all exited, and returns the
// launcher's exit code.
func (s *supervisor) conclude() int {
	finished := make(chan struct{})
	go func() {
		s.finishing.Wait()
		close(finished)
	}()
	flushed := s.await(finished)

	code := 0
	if killed := s.killedRanks(); killed != "" {
		s.report(nil, "killed %s, %s", killed, s.killReason)
		code = signalCode(s.interrupted) // unless there is a cause
	}
	if !flushed {
		code = signalCode(s.interrupted)
	} else if err := s.outputFailure(); err != nil {
		s.report(nil, "output was lost: %v", err)
		code = max(code, 1)
	}
	s.await(s.reported)
	if s.cause != nil {
		return s.cause.code
	}
	return code
}

func (s *supervisor) outputFailure() error {
	if s.stdout.sink == s.stderr.sink {
		return s.stdout.sink.failure()
	}
	return errors.Join(s.stdout.sink.failure(), s.stderr.sink.failure())
}

// await handles events until done is closed. A slow reader of the output is
// waited for, except after an interrupt, when await gives up and returns false.
func (s *supervisor) await(done <-chan struct{}) bool {
	for s.interrupted == 0 || s.killTimer != nil {
		if !s.step(done) {
			return true
		}
	}
	select {
	case <-done:
		return true
	case <-time.After(stragglerGrace):
		return false
	}
}

// killedRanks names the first few ranks that the launcher had to kill.
func (s *supervisor) killedRanks() string {
	const shown = 8
	var ranks []string
	for rank, f := range s.ledger.fates {
		if f.killed {
			ranks = append(ranks, fmt.Sprint(rank))
		}
	}
	switch n := len(ranks); {
	case n == 0:
		return ""
	case n == 1:
		return "rank " + ranks[0]
	case n > shown:
		return fmt.Sprintf("ranks %s and %d more", strings.Join(ranks[:shown], ", "), n-shown)
	}
	return "ranks " + strings.Join(ranks, ", ")
}
