package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/go-pgas/pgas/benchmarks/internal/timing"
)

// side is one program with one set of settings, and what it has measured.
type side struct {
	name     string
	settings []string
	command  []string
	only     []string // if not nil, the prefixes of the cases that it can finish

	broken  map[string]bool
	order   []string
	samples map[string][]float64 // in nanoseconds
}

// build compiles everything into a folder, and returns our side and then the peers.
func build(folder, suite, link string) ([]*side, error) {
	steps := [][]string{{"go", "build", "-o", folder, "./cmd/pgas", "./benchmarks/" + suite}}
	for _, mpi := range []string{"openmpi", "mpich"} {
		step := []string{"mpicc." + mpi, "-O3", "-march=native", "-o", filepath.Join(folder, mpi), "benchmarks/peers/" + suite + ".c"}
		if suite == "yardstick" {
			step = append(step, "-lga-"+mpi, "-lscalapack-"+mpi, "-lopenblas", "-lgfortran")
		}
		steps = append(steps, append(step, "-larmci-"+mpi, "-lm"))
	}
	for _, step := range steps {
		if output, err := exec.Command(step[0], step[1:]...).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%s: %w (go doc ./benchmarks/compare lists what is needed)\n%s", step[0], err, output)
		}
	}

	ours := &side{name: "pgas", command: []string{filepath.Join(folder, "pgas"), "run", "-n", "2", filepath.Join(folder, suite)}}
	openMPI := &side{name: "Open MPI", command: strings.Fields("mpirun.openmpi -n 2 --mca oob_tcp_if_include lo --mca pml ob1 --mca btl")}
	mpich := &side{name: "MPICH", command: append(strings.Fields("mpiexec.mpich -bind-to core -n 2"), filepath.Join(folder, "mpich"))}
	if link == "shm" {
		mpich.settings = []string{"UCX_TLS=sm,self"}
		openMPI.command = append(openMPI.command, "vader,self")
	} else {
		ours.settings = []string{"PGAS_ENGINE=pt2pt"}
		mpich.settings = []string{"MPIR_CVAR_NOLOCAL=1", "UCX_TLS=tcp,self", "UCX_NET_DEVICES=lo"}
		openMPI.command = append(openMPI.command, strings.Fields("tcp,self --mca btl_tcp_if_include lo --mca osc pt2pt")...)
		if suite == "yardstick" { // it is far slower in the rest, and does not finish creating arrays
			openMPI.only = []string{"Put/", "Get/", "Acc/", "MallocFree"}
		}
	}
	openMPI.command = append(openMPI.command, filepath.Join(folder, "openmpi"))
	sides := []*side{ours, openMPI, mpich}
	for _, peer := range []*side{openMPI, mpich} {
		if suite == "yardstick" && peer.only == nil {
			sides = append(sides, &side{
				name: peer.name + ", DIRECT", command: peer.command,
				settings: append([]string{"ARMCI_STRIDED_METHOD=DIRECT", "ARMCI_IOV_METHOD=DIRECT"}, peer.settings...),
			})
		}
	}
	return sides, nil
}

// environment is the caller's, less its settings of either library, plus what all peers need.
func environment() []string {
	variables := slices.DeleteFunc(os.Environ(), func(v string) bool { return timing.Picked(v, []string{"PGAS_", "ARMCI_"}) })
	variables = append(variables, "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OPENBLAS_NUM_THREADS=1")
	if cpu.X86.HasAVX512 { // OpenBLAS falls back to slower kernels on processors newer than itself
		variables = append(variables, "OPENBLAS_CORETYPE=SkylakeX")
	}
	return variables
}

// run runs the side once on the cases that the prefixes pick, and records as many as it finishes.
func (s *side) run(prefixes []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, s.command[0], slices.Concat(s.command[1:], prefixes)...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) } // so that it ends its ranks
	command.Env = append(environment(), s.settings...)
	output, err := command.Output()
	s.record(string(output))
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		cause, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return fmt.Errorf("%s: %w: %s", s.name, err, cause)
	}
	return err
}

// runPeer runs the named cases, and goes on past any that the peer crashes or hangs in.
func (s *side) runPeer(names []string) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !timing.Picked(name, s.only) || s.broken[name] })
	before := maps.Clone(s.samples)
	for len(names) > 0 {
		err := s.run(names)
		names = slices.DeleteFunc(names, func(name string) bool { return len(s.samples[name]) > len(before[name]) })
		if err == nil || len(names) == 0 {
			return
		}
		fmt.Fprintf(os.Stderr, "leaving out %s: %v\n", names[0], err)
		if s.broken == nil {
			s.broken = map[string]bool{}
		}
		s.broken[names[0]], names = true, names[1:]
	}
}

// record adds the results in a program's output.
func (s *side) record(output string) {
	if s.samples == nil {
		s.samples = map[string][]float64{}
	}
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		if len(fields) < 4 || fields[3] != "ns/op" {
			continue
		}
		name, isResult := strings.CutPrefix(fields[0], "Benchmark")
		if nanoseconds, err := strconv.ParseFloat(fields[2], 64); isResult && err == nil {
			if s.samples[name] == nil {
				s.order = append(s.order, name)
			}
			s.samples[name] = append(s.samples[name], nanoseconds)
		}
	}
}

func (s *side) median(name string) (nanoseconds float64, ok bool) {
	sorted := slices.Sorted(slices.Values(s.samples[name]))
	if len(sorted) == 0 {
		return 0, false
	}
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2, true
}
