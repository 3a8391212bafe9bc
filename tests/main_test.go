package tests

import (
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/internal/launch"
)

// program is what the ranks of a launched job run.
type program func(r *jobtest.Rank, args []string)

func (p program) name() string { return runtime.FuncForPC(reflect.ValueOf(p).Pointer()).Name() }

// programs lists all that a rank may be asked to run.
func programs() []program {
	return []program{
		conform, dieDuringWait, keepBusy, fillWhileOthersEnd, mismatchArrays, arriveLate, askTooMuch, computeAsTarget, contend, waitForLast,
		flood, manyArrays, reopen, checkpointOnSignal, describeJob, deadlock, meetStrangers, endWhileInUse, passLimits,
		updateWaitingRank,
	}
}

// TestMain lets the test binary stand in for the launcher and the ranks.
func TestMain(m *testing.M) {
	switch args := os.Args[1:]; {
	case len(args) > 3 && args[0] == "as-launcher":
		os.Exit(playLauncher(args[1], args[2], args[3:]))
	case len(args) > 1 && args[0] == "as-rank":
		fmt.Println("pid", os.Getpid())
		if stalled, set := os.LookupEnv("PGAS_TEST_STALL"); set && stalled == os.Getenv("PMI_RANK") {
			time.Sleep(hangTime)
		}
		comm.Main(jobtest.Adapt(func(r *jobtest.Rank) { playRank(r, args[1], args[2:]) }))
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

func playRank(r *jobtest.Rank, name string, args []string) {
	all := programs()
	i := slices.IndexFunc(all, func(p program) bool { return p.name() == name })
	r.GreaterOrEqual(i, 0, "%s is not in the list of programs", name)
	all[i](r, args)
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}

func allMixes() []jobtest.Mix { return []jobtest.Mix{jobtest.Shm, jobtest.Pt2pt, jobtest.Mixed} }

// sized returns the first value in the default run, and the second in the heavy one.
func sized[T any](quick, heavy T) T {
	if jobtest.Heavy() {
		return heavy
	}
	return quick
}

// eachMix runs a test under each mix. It is for tests that mostly sleep, so all run at once.
func eachMix(t *testing.T, test func(*testing.T, jobtest.Mix)) {
	var all sync.WaitGroup
	for _, mix := range allMixes() {
		all.Go(func() { t.Run(string(mix), func(t *testing.T) { test(t, mix) }) })
	}
	all.Wait()
}

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this test reads /proc")
	}
}
