// Torture runs the random programs of package torture on this machine, one seed after another:
//
//	torture -seed 7         one job
//	torture -duration 20m   jobs until the time is up
//	torture -kills 200      jobs of which one rank is killed at a random moment
//
// It stops at the first failure, and prints the command that replays it.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/go-pgas/pgas/tests/torture"
)

func main() {
	torture.PlayRole()
	var s torture.Scenario
	flag.Uint64Var(&s.Seed, "seed", uint64(rand.Uint32()), "the first job's seed, which is otherwise random")
	flag.BoolVar(&s.Small, "small", false, "keep arrays to 1 MiB")
	duration := flag.Duration("duration", 0, "start jobs for this long")
	kills := flag.Uint("kills", 0, "run `n` jobs of real processes, and kill a rank of each")
	mode := flag.String("mode", "both", "what the ranks are: goroutines, processes, or both in turn")
	verbose := flag.Bool("v", false, "print a line for each job")
	flag.Parse()

	runs := map[string][]func(torture.Scenario) error{
		"goroutines": {torture.Scenario.RunInProcess},
		"processes":  {torture.Scenario.RunProcesses},
		"both":       {torture.Scenario.RunInProcess, torture.Scenario.RunProcesses},
	}[*mode]
	switch {
	case flag.NArg() > 0:
		exit(2, "unexpected argument %q", flag.Arg(0))
	case runs == nil:
		exit(2, "-mode is goroutines, processes or both, not %q", *mode)
	case *kills > 0 && (*duration != 0 || *mode == "goroutines"):
		exit(2, "-kills goes with neither -duration nor -mode goroutines")
	case *kills > 0:
		runs = append(runs[:0], torture.Scenario.RunAndKill)
	}

	fmt.Println("first seed", s.Seed)
	start, jobs := time.Now(), uint(0)
	for ; jobs < max(*kills, 1) || time.Since(start) < *duration; s.Seed++ {
		if *kills > 0 && s.Ranks() == 1 { // nobody would survive
			continue
		}
		began := time.Now()
		if err := runs[jobs%uint(len(runs))](s); err != nil {
			exit(1, "%v", err)
		}
		if jobs++; *verbose {
			fmt.Printf("%v: %v\n", s, time.Since(began).Round(time.Millisecond))
		}
	}
	fmt.Printf("ok: %d jobs in %v\n", jobs, time.Since(start).Round(time.Millisecond))
}

func exit(code int, format string, args ...any) {
	fmt.Fprintf(os.Stderr, "torture: "+format+"\n", args...)
	os.Exit(code)
}
