package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/go-pgas/pgas/internal/launch"
)

const runHelp = `Usage: pgas run -n N [--hosts K] [--tags TAGS] PROGRAM [ARGS]

Starts N ranks of PROGRAM on this machine. PROGRAM is an executable, or a Go
package or file, which is built first. Everything after it is passed to it.

  -n, -np N     the number of ranks
  --hosts K     split the ranks over K pretend hosts, which talk by TCP
  --tags TAGS   comma-separated build tags for a Go package

Rank 0 gets standard input. Output is forwarded in whole lines, and signals are
passed on. When a rank fails, the others get 5.5 s to exit; the exit code is
that of the rank that failed first, or 128 plus the signal that killed it.

Example:
  pgas run -n 4 ./examples/scf -atoms 10
`

func runCommand(args []string) int {
	job, err := parseRun(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Print(runHelp)
		return 0
	} else if err != nil {
		return usageError("run", err)
	}
	code, err := launch.Run(job)
	switch {
	case err == nil:
		return code
	case errors.Is(err, launch.ErrUsage):
		return usageError("run", err)
	case errors.Is(err, launch.ErrNotFound):
		code = exitNotFound
	case errors.Is(err, os.ErrPermission):
		code = exitNotExecutable
	default:
		code = exitFailure
	}
	fmt.Fprintln(os.Stderr, "pgas run:", err)
	return code
}

func parseRun(args []string) (launch.Job, error) {
	job := launch.Job{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	flags := flag.NewFlagSet("run", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("n", "", positive(&job.Ranks))
	flags.Func("np", "", positive(&job.Ranks))
	flags.Func("hosts", "", func(text string) error {
		if err := positive(&job.Hosts)(text); err != nil {
			return fmt.Errorf("%w: it counts pretend hosts, since pgas run starts ranks on this machine only", err)
		}
		return nil
	})
	flags.StringVar(&job.Tags, "tags", "", "")
	switch err := flags.Parse(detachCount(args)); {
	case err != nil:
		return job, err
	case job.Ranks == 0:
		return job, errors.New("give the number of ranks with -n N, before the program")
	case flags.NArg() == 0:
		return job, errors.New("name the program to run")
	}
	job.Program, job.Args = flags.Arg(0), flags.Args()[1:]
	return job, nil
}

// detachCount turns -n4, as srun's users type it, into -n=4. It leaves the program's arguments alone.
func detachCount(args []string) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args) && strings.HasPrefix(args[i], "-") && args[i] != "--"; i++ {
		if count, ok := strings.CutPrefix(args[i], "-n"); ok && count != "" && strings.Trim(count, "0123456789") == "" {
			args[i] = "-n=" + count
		} else if !strings.Contains(args[i], "=") {
			i++ // every flag takes a value
		}
	}
	return args
}

// positive parses in decimal, where package flag would take 010 for 8.
func positive(into *int) func(string) error {
	return func(text string) (err error) {
		if *into, err = strconv.Atoi(strings.TrimSpace(text)); err != nil || *into < 1 {
			return errors.New("want a whole number, 1 or more")
		}
		return nil
	}
}
