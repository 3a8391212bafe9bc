package tests

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/jobtest"
)

func onWarning() <-chan os.Signal {
	warned := make(chan os.Signal, 1)
	signal.Notify(warned, syscall.SIGUSR1)
	return warned
}

// checkpointOnSignal accumulates until any rank has had SIGUSR1, and then checks the sum.
func checkpointOnSignal(r *jobtest.Rank, _ []string) {
	warned, rt := onWarning(), r.Runtime()
	a := newArray(r, rt, 100, 100)
	buf, rounds := slices.Repeat([]float64{1}, 100*100), 0
	announce(r)
	for stop := 0; stop == 0; rounds++ {
		time.Sleep(time.Millisecond)
		r.NoError(a.Acc(a.Bounds(), 1, buf))
		var err error
		stop, err = comm.Reduce(r.Comm, comm.Max, len(warned))
		r.NoError(err)
	}
	r.NoError(rt.Barrier())
	r.NoError(a.Get(a.Bounds(), buf))
	r.Equal([]float64{float64(rounds * r.Size())}, slices.Compact(buf))
}

func TestWarningSignalLeavesTheJobWorking(t *testing.T) {
	eachMix(t, func(t *testing.T, mix jobtest.Mix) {
		p := launched{Ranks: 4, Mix: mix, Program: checkpointOnSignal}.start(t)
		p.ready(4)
		p.signal(syscall.SIGUSR1)
		p.succeeds()
	})
}

// describeJob prints the ranks' arguments, and their hosts.
func describeJob(r *jobtest.Rank, args []string) {
	all, err := comm.Allgather(r.Comm, []int{number(args[0])})
	r.NoError(err)
	hostOf, _ := r.Hosts()
	fmt.Println("job of", all, "on", hostOf)
}

// The variables are those that Slurm sets for a batch script, and for the tasks of a step.
func TestSlurmStepsAreSeparateJobs(t *testing.T) {
	allocation := []string{"SLURM_JOB_ID=77", "SLURM_NTASKS=64", "SLURM_PROCID=0", "SLURM_JOB_NODELIST=localhost", "TMPDIR=" + t.TempDir()}
	bare := startProcess(t, rankCommand(t, describeJob, "9"), allocation)
	var tasks []*process
	for i := range 4 {
		step, rank := i%2, i/2
		tasks = append(tasks, startProcess(t, rankCommand(t, describeJob, fmt.Sprint(step)), append(slices.Clip(allocation),
			fmt.Sprint("SLURM_STEP_ID=", step), fmt.Sprint("SLURM_PROCID=", rank),
			"SLURM_STEP_NUM_TASKS=2", "SLURM_STEP_NUM_NODES=1", "SLURM_STEP_NODELIST=localhost")))
	}
	bare.succeeds()
	bare.await(1, `job of \[9\]`)
	for i, task := range tasks {
		task.succeeds()
		task.await(1, fmt.Sprintf(`job of \[%d %[1]d\]`, i%2))
	}
}
