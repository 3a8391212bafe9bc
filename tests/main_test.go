package tests

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strconv"
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/internal/launch"
)

// program is what the ranks of a launched job run.
type program func(world *comm.Comm, args []string) error

func (p program) name() string { return runtime.FuncForPC(reflect.ValueOf(p).Pointer()).Name() }

// programs lists all that a rank may be asked to run.
func programs() []program {
	return []program{conform}
}

// TestMain lets the test binary stand in for the launcher and the ranks.
func TestMain(m *testing.M) {
	switch args := os.Args[1:]; {
	case len(args) > 3 && args[0] == "as-launcher":
		os.Exit(playLauncher(args[1], args[2], args[3:]))
	case len(args) > 1 && args[0] == "as-rank":
		comm.Main(func(world *comm.Comm) error { return playRank(world, args[1], args[2:]) })
	default:
		m.Run()
	}
}

func playLauncher(ranks, hosts string, args []string) int {
	code, err := launch.Run(launch.Job{
		Ranks: number(ranks), Hosts: number(hosts), Program: os.Args[0], Args: args,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	})
	if err != nil {
		panic(err)
	}
	return code
}

func playRank(world *comm.Comm, name string, args []string) error {
	for _, p := range programs() {
		if p.name() == name {
			return p(world, args)
		}
	}
	return fmt.Errorf("%s is not in the list of programs", name)
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}

func allMixes() []jobtest.Mix { return []jobtest.Mix{jobtest.Shm, jobtest.Pt2pt, jobtest.Mixed} }
