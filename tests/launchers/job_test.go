package launchers

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/internal/jobtest"
)

// The programs that the tests run.
const (
	pgas    = "../../cmd/pgas"
	conform = "../cmd/conform"
	scf     = "../../examples/scf"
	trouble = "./testdata/trouble"
	adopt   = "./testdata/adopt"
)

// binaries is the directory of the built programs. Go does not link again one that is up to date.
var binaries string

func TestMain(m *testing.M) {
	var err error
	if binaries, err = os.MkdirTemp("", "launchers"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaries) //nolint:errcheck // the tests have ended
	m.Run()
}

// A flavour is an MPI.
type flavour struct {
	name, compiler string
	launcher       launcher
}

// A launcher is a command that takes "-n N PROGRAM".
type launcher []string

func flavours() []flavour {
	return []flavour{
		{"Open MPI", "mpicc.openmpi", strings.Fields("mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none " +
			"--mca oob_tcp_if_include lo --mca pml ob1 --mca btl vader,self --mca odls_base_sigkill_timeout 0")},
		{"MPICH", "mpicc.mpich", strings.Fields("mpiexec.mpich -hosts 127.0.0.1")},
	}
}

// forEachMPI runs a test for the MPIs that are installed.
func forEachMPI(t *testing.T, test func(*testing.T, flavour)) {
	jobtest.SkipUnlessHeavy(t)
	for _, f := range flavours() {
		t.Run(f.name, func(t *testing.T) {
			f.require(t)
			test(t, f)
		})
	}
}

func (f flavour) require(t *testing.T) {
	for _, tool := range []string{f.compiler, f.launcher[0]} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
}

// build builds a program with the MPI link.
func (f flavour) build(t *testing.T, pkg string) string {
	return build(t, pkg, "mpi", "CGO_ENABLED=1", "CC="+f.compiler)
}

func buildWithoutCgo(t *testing.T, pkg string) string { return build(t, pkg, "", "CGO_ENABLED=0") }

func build(t *testing.T, pkg, tags string, env ...string) string {
	t.Helper()
	path := filepath.Join(binaries, strings.Join(env, ","), filepath.Base(pkg))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-tags="+tags, "-o", path, pkg)
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

func ownLauncher(t *testing.T) launcher { return launcher{buildWithoutCgo(t, pgas), "run"} }

// A layout is a shell command that puts a rank on a pretend host, under any launcher.
type layout string

const (
	oneHost   layout = "true"
	allRemote layout = "export PGAS_ENGINE=pt2pt"
	twoHosts  layout = "export PGAS_HOST=$((${PMI_RANK:-$OMPI_COMM_WORLD_RANK} / 2))"
)

// A job is what to launch.
type job struct {
	ranks   int
	layout  layout
	env     []string
	command []string
}

// outcome is how a job ended.
type outcome struct {
	code   int
	output string // both streams
}

func (l launcher) run(t *testing.T, j job) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	args := slices.Concat(l[1:], []string{"-n", strconv.Itoa(j.ranks), "/bin/sh", "-c", string(j.layout) + `; exec "$@"`, "sh"}, j.command)
	cmd := exec.CommandContext(ctx, l[0], args...)
	cmd.Env = append(append(os.Environ(), "UCX_TLS=sm,self"), j.env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it ends its ranks
	cmd.WaitDelay = 10 * time.Second
	output, err := cmd.CombinedOutput()
	require.NoError(t, ctx.Err(), "the job hangs:\n%s", output)
	require.NotNil(t, cmd.ProcessState, err)
	return outcome{cmd.ProcessState.ExitCode(), string(output)}
}

// succeeds runs a job and returns its output.
func (l launcher) succeeds(t *testing.T, j job) string {
	t.Helper()
	o := l.run(t, j)
	require.Zero(t, o.code, o.output)
	return o.output
}

// linesWith returns what follows prefix on each line that has it, in order.
func linesWith(output, prefix string) (rests []string) {
	for line := range strings.Lines(output) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			rests = append(rests, strings.TrimSpace(rest))
		}
	}
	return rests
}
