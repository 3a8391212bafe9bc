package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A testRun is the pgas command as a real process.
type testRun struct {
	*exec.Cmd
	t      *testing.T
	stdout *bufio.Reader
	stderr strings.Builder
}

// pgas prepares a command line, on which RANK stands for the test program.
func pgas(t *testing.T, line string, more ...string) *testRun {
	self, err := os.Executable()
	require.NoError(t, err)
	args := []string{"as-pgas"}
	for _, word := range append(strings.Fields(line), more...) {
		if word == "RANK" {
			args = append(args, self, "as-rank")
		} else {
			args = append(args, word)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	r := &testRun{Cmd: exec.CommandContext(ctx, self, args...), t: t}
	r.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	r.Stderr = &r.stderr
	return r
}

func (r *testRun) start() *testRun {
	pipe, err := r.StdoutPipe()
	require.NoError(r.t, err)
	r.stdout = bufio.NewReader(pipe)
	require.NoError(r.t, r.Start())
	return r
}

// finish checks the exit code, and returns the rest of the output's lines, sorted.
func (r *testRun) finish(code int) []string {
	r.t.Helper()
	out, err := io.ReadAll(r.stdout)
	require.NoError(r.t, err)
	_ = r.Wait()
	assert.Equal(r.t, code, r.ProcessState.ExitCode(), "stderr: %s", &r.stderr)
	return slices.Sorted(strings.FieldsFuncSeq(string(out), func(c rune) bool { return c == '\n' }))
}

// pids reads the process ids that n ranks print.
func (r *testRun) pids(n int) []int {
	pids := make([]int, n)
	for i := range pids {
		_, err := fmt.Fscanln(r.stdout, &pids[i])
		require.NoError(r.t, err)
	}
	return pids
}

// reports returns what the launcher itself wrote.
func (r *testRun) reports() (lines []string) {
	for line := range strings.Lines(r.stderr.String()) {
		if report, ok := strings.CutPrefix(line, "pgas run: "); ok {
			lines = append(lines, strings.TrimSpace(report))
		}
	}
	return lines
}

func assertGone(t *testing.T, pids []int) {
	for _, pid := range pids {
		assert.Eventually(t, func() bool {
			stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // a container's init may not reap
			return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
		}, 5*time.Second, 5*time.Millisecond, "process %d", pid)
	}
}

func TestRanksJoinOneJobOnPretendHosts(t *testing.T) {
	r := pgas(t, "run -n 5 --hosts 2 RANK hello")
	r.Env = append(r.Env, "PGAS_RANK=0", "PGAS_SIZE=9", "SLURM_STEP_ID=0", "SLURM_STEP_NUM_TASKS=64", "SLURM_PROCID=3")
	assert.Equal(t, []string{"0/5,pgas run,host0", "1/5,pgas run,host0", "2/5,pgas run,host0", "3/5,pgas run,host1", "4/5,pgas run,host1"},
		r.start().finish(0))
	assert.Empty(t, r.stderr.String())
}

func TestARanksChildIsNotThatRank(t *testing.T) {
	assert.Equal(t, []string{"0/1,none,", "0/1,none,"}, pgas(t, "run -n 2 RANK parent as-rank hello").start().finish(0))
}

func TestARankCanLaunchAJob(t *testing.T) {
	assert.Equal(t, []string{"0/2,pgas run,", "0/2,pgas run,", "1/2,pgas run,", "1/2,pgas run,"},
		pgas(t, "run -n 2 RANK parent as-pgas run -n 2 RANK hello").start().finish(0))
}

func TestLongAndUnfinishedLinesStayWhole(t *testing.T) {
	want := []string{strings.Repeat("0", longLine), strings.Repeat("1", longLine), "end0", "end1"}
	assert.True(t, slices.Equal(want, pgas(t, "run -n 2 RANK lines").start().finish(0)))
}

func TestRankZeroGetsTheInput(t *testing.T) {
	r := pgas(t, "run -np 2 RANK stdin")
	r.Stdin = strings.NewReader("input")
	assert.Equal(t, []string{"0:input", "1:"}, r.start().finish(0))
}

func TestLostOutputIsAFailure(t *testing.T) {
	readOnly, err := os.Open(os.DevNull)
	require.NoError(t, err)
	r := pgas(t, "run -n 2 echo hello")
	r.Stdout = readOnly
	require.Error(t, r.Run())
	assert.Contains(t, r.stderr.String(), "output was lost")
	assert.NoError(t, readOnly.Close())
}

func TestTheFirstCauseDecides(t *testing.T) {
	for how, want := range map[string]struct {
		code   int
		report string
	}{
		"exit":     {3, "rank 2 exited with code 3"},
		"panic":    {2, "rank 2 exited with code 2"},
		"kill":     {137, "rank 2 was killed by SIGKILL"},
		"abort":    {7, "rank 2 exited with code 7"},
		"leave":    {1, "rank 2 left early"},
		"close":    {1, "rank 2 left early"},
		"unjoined": {1, "rank 2 left early"},
	} {
		t.Run(how, func(t *testing.T) {
			r := pgas(t, "run -n 4 RANK fail", how).start()
			errs := r.finish(want.code)
			assert.Len(t, errs, 3)
			for _, line := range errs {
				assert.Contains(t, line, "rank 2 failed or left")
			}
			require.Len(t, r.reports(), 1)
			assert.Contains(t, r.reports()[0], want.report)
		})
	}
}

func TestSurvivorsGetTimeToNoticeAndAreThenKilled(t *testing.T) {
	t.Parallel()
	r := pgas(t, "run -n 3 RANK fail unnoticed").start()
	assert.Len(t, r.finish(3), 1, "rank 1 noticed")
	assert.Equal(t, []string{"rank 2 exited with code 3", "killed rank 0, still running 5.5s after the failure"}, r.reports())
}

func TestRanksThatIgnoreAnInterruptAreKilled(t *testing.T) {
	t.Parallel()
	r := pgas(t, "run -n 2 RANK wait ignore").start()
	pids := r.pids(2)
	require.NoError(t, r.Process.Signal(syscall.SIGTERM))
	assertGone(t, pids)
	r.finish(143)
	assert.Equal(t, []string{"killed ranks 0, 1, still running 4s after SIGTERM"}, r.reports())
}

func TestAHandledSignalLetsTheJobCheckpoint(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGQUIT, syscall.SIGINT, syscall.SIGTERM} {
		r := pgas(t, "run -n 2 RANK wait checkpoint").start()
		r.pids(2)
		require.NoError(t, r.Process.Signal(sig))
		assert.Equal(t, slices.Repeat([]string{fmt.Sprint("saved on ", sig)}, 2), r.finish(0))
	}
}

func TestRanksDieWithTheLauncher(t *testing.T) {
	for sig, code := range map[syscall.Signal]int{syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		for _, wrapper := range [][]string{nil, {"sh", "-c", `"$@"; exit`, "sh"}} {
			r := pgas(t, "run -n 3", append(wrapper, "RANK", "wait", "die")...).start()
			pids := r.pids(3)
			require.NoError(t, r.Process.Signal(sig))
			r.finish(code)
			assertGone(t, pids)
		}
	}
}

func TestWhatARankLeavesRunningIsKilled(t *testing.T) {
	r := pgas(t, "run -n 2 sh -c", "sleep 600 & echo $!").start()
	pids := r.pids(2)
	r.finish(0)
	assertGone(t, pids)
}

func TestAGoPackageIsBuiltAndLeavesNothing(t *testing.T) {
	t.Parallel()
	source, scratch := t.TempDir(), t.TempDir()
	for name, text := range map[string]string{
		"go.mod":     "module example.org/demo\n",
		"main.go":    "//go:build extra\n\npackage main\n\nimport \"os\"\n\nfunc main() { os.Stdout.WriteString(os.Args[1] + \"\\n\") }\n",
		"lib/lib.go": "package lib\n",
	} {
		path := filepath.Join(source, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	run := func(line string, code int) []string {
		r := pgas(t, line)
		r.Dir, r.Env = source, append(r.Env, "GOTMPDIR="+scratch, "GOWORK=off")
		return r.start().finish(code)
	}
	for _, program := range []string{".", "main.go", "example.org/demo/"} {
		assert.Equal(t, []string{"-n", "-n"}, run("run -n 2 --tags extra "+program+" -n", 0), program)
	}
	run("run -n 2 .", exitFailure)
	run("run -n 2 lib", exitFailure)
	assert.NoError(t, os.Remove(scratch), "it is empty")
}

func TestKillingTheLauncherDuringTheBuildLeavesNothing(t *testing.T) {
	tools, scratch := t.TempDir(), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(tools, "go"), []byte("#!/bin/sh\n: >\"$GOTMPDIR/work\"; kill -KILL $PPID\n"), 0o700))
	r := pgas(t, "run -n 1 .")
	r.Env = append(r.Env, "GOTMPDIR="+scratch, "PATH="+tools+":"+os.Getenv("PATH"))
	r.start().finish(-1)
	assert.Eventually(t, func() bool { return os.Remove(scratch) == nil }, 10*time.Second, 5*time.Millisecond)
}

func TestCommandLine(t *testing.T) {
	for line, want := range map[string]struct {
		code int
		text string
	}{
		"--help":                     {0, "Commands:"},
		"help run":                   {0, "--hosts K"},
		"run -h":                     {0, "--hosts K"},
		"version":                    {0, " go1."},
		"":                           {exitUsage, "Commands:"},
		"walk":                       {exitUsage, `unknown command "walk"`},
		"-n 2 true":                  {exitUsage, `put "run" before it`},
		"run --hosts 1 -n1 echo -n2": {0, "-n2"},
		"run -n 2 --hosts a true":    {exitUsage, "pretend hosts"},
		"run true":                   {exitUsage, "-n N"},
		"run -n 2":                   {exitUsage, "name the program"},
		"run -n 0 true":              {exitUsage, "1 or more"},
		"run -n 9999999 true":        {exitUsage, "1 to 65536"},
		"run -n 2 --hosts 3 true":    {exitUsage, "2 ranks cannot be split over 3 hosts"},
		"run -n 2 --tags a true":     {exitUsage, "not a Go package"},
		"run -n 2 ./missing":         {exitNotFound, "neither an executable nor a Go package"},
		"run -n 2 ../../go.mod":      {exitNotExecutable, "not executable"},
	} {
		r := pgas(t, line).start()
		out := r.finish(want.code)
		assert.Contains(t, strings.Join(out, "\n")+r.stderr.String(), want.text, line)
	}
}
