package torture

import (
	"errors"
	"fmt"
	"os"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/launch"
)

// What the processes of a job are told, and what they print.
const (
	launcherRole = "as-launcher"
	rankRole     = "as-rank"
	orderFormat  = "%d %t %q %d" // the scenario, and how many episodes to play
	readyFormat  = "rank %d is process %d"
	blameFormat  = "rank %d blames rank %d at %d"
)

// PlayRole lets the running program stand in for the launcher and the ranks of the jobs that it
// starts. It returns only if the process is neither. Call it first in main or TestMain.
func PlayRole() {
	if len(os.Args) != 3 || os.Args[1] != launcherRole && os.Args[1] != rankRole {
		return
	}
	var s Scenario
	var episodes, code int
	_, err := fmt.Sscanf(os.Args[2], orderFormat, &s.Seed, &s.Small, &s.dir, &episodes)
	if j := s.setup(); err == nil && os.Args[1] == rankRole {
		comm.Main(func(world *comm.Comm) error { return s.playAndTell(world, episodes) }, j.options()...)
	} else if err == nil {
		code, err = launch.Run(launch.Job{
			Ranks: j.ranks, Hosts: j.hosts, Program: os.Args[0], Args: []string{rankRole, os.Args[2]},
			Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "torture:", err)
		code = 1
	}
	os.Exit(code)
}

// playAndTell names a culprit only if the rank has met no error but the job's failure.
func (s Scenario) playAndTell(world *comm.Comm, episodes int) error {
	fmt.Printf(readyFormat+"\n", world.Rank(), os.Getpid())
	err := s.play(world, episodes)
	if failure, ok := errors.AsType[*comm.Failure](err); ok {
		fmt.Printf(blameFormat+"\n", world.Rank(), failure.Rank, now())
	} else if err != nil {
		fmt.Printf("rank %d: %v\n", world.Rank(), err)
	}
	return err
}
