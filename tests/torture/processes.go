package torture

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

const (
	// noticeTime is the promised bound on noticing a death.
	noticeTime = 5 * time.Second
	latestKill = 300 * time.Millisecond
)

// job is a scenario that runs as real processes.
type job struct {
	Scenario
	launcher *exec.Cmd
	lines    *bufio.Scanner
	output   []string
	pids     map[int]int // by rank
}

// RunProcesses runs the scenario with a process for each rank, and checks that nothing is left of
// it. The program must call [PlayRole].
func (s Scenario) RunProcesses() error {
	return s.explain(s.launch(episodes, func(j *job) error { return j.wait(0) }), "-mode processes")
}

// RunAndKill is RunProcesses for a program without end, of which one rank is killed at a random
// moment after all have joined. Each of the others must name it in time, having met no other error.
func (s Scenario) RunAndKill() error {
	return s.explain(s.launch(endless, (*job).kill), "-kills 1")
}

func (s Scenario) launch(episodes int, supervise func(*job) error) error {
	return s.withDirectory(func(s Scenario) error { return s.launchThere(episodes, supervise) })
}

// launchThere gives the job a home of its own, apart from its files, in which it must leave nothing.
func (s Scenario) launchThere(episodes int, supervise func(*job) error) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	home, err := os.MkdirTemp(s.dir, "home")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), jobTime, errors.New("the job hangs"))
	defer cancel()

	j := &job{Scenario: s, pids: map[int]int{}}
	j.launcher = exec.CommandContext(ctx, self, launcherRole, fmt.Sprintf(orderFormat, s.Seed, s.Small, s.dir, episodes))
	j.launcher.Dir, j.launcher.Env = home, append(os.Environ(), "TMPDIR="+home, "HOME="+home, "GORACE=atexit_sleep_ms=0")
	output, err := j.launcher.StdoutPipe()
	if err != nil {
		return err
	}
	j.launcher.Stderr, j.lines = j.launcher.Stdout, bufio.NewScanner(output)
	if err := j.launcher.Start(); err != nil {
		return err
	}
	if err := inTurn(func() error { return supervise(j) }, func() error { return j.checkLeftovers(home) }); err != nil {
		err = errors.Join(context.Cause(ctx), err)
		cancel()
		_ = j.wait(0) // only to collect the launcher
		return fmt.Errorf("%w\n%s", err, strings.Join(j.output, "\n"))
	}
	return nil
}

// readLine reports whether the job printed another line.
func (j *job) readLine() bool {
	if !j.lines.Scan() {
		return false
	}
	j.output = append(j.output, j.lines.Text())
	var rank, pid int
	if _, err := fmt.Sscanf(j.lines.Text(), readyFormat, &rank, &pid); err == nil {
		j.pids[rank] = pid
	}
	return true
}

// wait waits for the job to end with an exit code.
func (j *job) wait(code int) error {
	for more := true; more; {
		more = j.readLine()
	}
	if err := j.launcher.Wait(); j.launcher.ProcessState.ExitCode() != code {
		return errors.Join(fmt.Errorf("the launcher did not exit with code %d", code), err)
	}
	return nil
}

func (j *job) kill() error {
	ranks := j.Ranks()
	for len(j.pids) < ranks {
		if !j.readLine() {
			return errors.New("the job ended before all ranks had joined")
		}
	}
	rng := generator(j.Seed, 3)
	victim := rng.IntN(ranks)
	time.Sleep(time.Duration(rng.Int64N(int64(latestKill))))
	if err := checkSegments(j.pids[victim]); err != nil {
		return err
	}
	killed := now()
	return within(inTurn(
		func() error { return syscall.Kill(j.pids[victim], syscall.SIGKILL) },
		func() error { return j.wait(128 + int(syscall.SIGKILL)) },
		func() error { return checkBlame(j.output, ranks, victim, killed) },
	), "killing rank %d", victim)
}

// checkBlame checks from their output that all ranks but the victim named it in time.
func checkBlame(output []string, ranks, victim int, killed int64) error {
	witnesses := 0
	for _, line := range output {
		var rank, culprit int
		var when int64
		if _, err := fmt.Sscanf(line, blameFormat, &rank, &culprit, &when); err != nil {
			continue
		}
		if delay := time.Duration(when - killed); culprit != victim || delay < 0 || delay > noticeTime {
			return fmt.Errorf("rank %d blamed rank %d after %v", rank, culprit, delay)
		}
		witnesses++
	}
	if witnesses != ranks-1 {
		return fmt.Errorf("%d of %d survivors named it", witnesses, ranks-1)
	}
	return nil
}

// checkSegments checks that a process shares only memory that has no name, and so cannot outlive
// the job. Without /proc there is nothing to look at.
func checkSegments(pid int) error {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for mapping := range strings.Lines(string(maps)) {
		if strings.Contains(mapping, " rw-s ") && !strings.Contains(mapping, "memfd:") {
			return fmt.Errorf("a shared segment could outlive the job: %s", mapping)
		}
	}
	return nil
}

func (j *job) checkLeftovers(home string) error {
	for rank, pid := range j.pids {
		if syscall.Kill(pid, 0) == nil {
			return fmt.Errorf("rank %d is left, as process %d", rank, pid)
		}
	}
	files, err := os.ReadDir(home)
	if len(files) > 0 {
		return fmt.Errorf("files are left: %v", files)
	}
	return err
}
