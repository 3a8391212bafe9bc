package tests

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/jobtest"
)

// hangTime is a generous bound on anything that a launched job does.
const hangTime = 5 * time.Minute

// launched describes a job of real processes under the launcher of "pgas run".
type launched struct {
	Ranks   int
	Mix     jobtest.Mix
	Program program
	Args    []string
	Env     []string
	Wrapper []string // a command that runs the launcher
}

func (l launched) start(t *testing.T) *process {
	t.Helper()
	engines, hosts := "shm,pt2pt", 0
	switch l.Mix {
	case jobtest.Pt2pt:
		engines = "pt2pt"
	case jobtest.Mixed:
		hosts = 2
	}
	launcher := []string{self(t), "as-launcher", strconv.Itoa(l.Ranks), strconv.Itoa(hosts), "as-rank", l.Program.name()}
	return startProcess(t, slices.Concat(l.Wrapper, launcher, l.Args), append(l.Env, "PGAS_ENGINE="+engines))
}

// rankCommand is the command for one rank, for tests that stand in for another launcher.
func rankCommand(t *testing.T, p program, args ...string) []string {
	return append([]string{self(t), "as-rank", p.name()}, args...)
}

func self(t *testing.T) string {
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}

// process is a child whose output a test can wait for. It is killed when the test ends.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	exited chan struct{}

	mu   sync.Mutex
	text strings.Builder
}

func startProcess(t *testing.T, command, env []string) *process {
	t.Helper()
	p := &process{t: t, cmd: exec.Command(command[0], command[1:]...), exited: make(chan struct{})}
	p.cmd.Env = append(append(os.Environ(), "GORACE=atexit_sleep_ms=0"), env...)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = p, p, time.Second
	require.NoError(t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // tests look at the exit code
	}()
	t.Cleanup(func() {
		_ = p.cmd.Process.Kill() // it has usually gone
		<-p.exited
	})
	return p
}

func (p *process) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.Write(b)
}

func (p *process) output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.text.String()
}

// await waits until n lines of the output match pattern, and returns their submatches.
func (p *process) await(n int, pattern string) [][]string {
	p.t.Helper()
	wanted, timeout := regexp.MustCompile("(?m)"+pattern), time.After(hangTime)
	for over := false; ; {
		if found := wanted.FindAllStringSubmatch(p.output(), -1); len(found) >= n {
			return found
		}
		require.False(p.t, over, "want %d of %q in:\n%s", n, pattern, p.output())
		select {
		case <-p.exited:
			over = true
		case <-timeout:
			over = true
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (p *process) exitCode() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(hangTime):
		p.t.Fatalf("the job hangs:\n%s", p.output())
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) succeeds() {
	p.t.Helper()
	require.Zero(p.t, p.exitCode(), p.output())
}

func (p *process) signal(sig syscall.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(sig))
}

// pids waits until n ranks have started, and returns their process ids in any order.
func (p *process) pids(n int) (pids []int) {
	p.t.Helper()
	for _, line := range p.await(n, `^pid (\d+)$`) {
		pids = append(pids, number(line[1]))
	}
	return pids
}

// announce tells the test that a rank has reached the part that matters.
func announce(r *jobtest.Rank) { fmt.Println("ready", r.Rank(), os.Getpid()) }

// ready waits until n ranks have announced themselves, and returns their process ids by rank.
func (p *process) ready(n int) map[int]int {
	p.t.Helper()
	pids := map[int]int{}
	for _, line := range p.await(n, `^ready (\d+) (\d+)$`) {
		pids[number(line[1])] = number(line[2])
	}
	return pids
}

// pause stops a rank for a while.
func pause(t *testing.T, pid int, d time.Duration) {
	require.NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
	time.Sleep(d)
	require.NoError(t, syscall.Kill(pid, syscall.SIGCONT))
}

func (p *process) printed(pattern string) bool {
	return regexp.MustCompile(pattern).MatchString(p.output())
}
