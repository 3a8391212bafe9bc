// Package program reads the command lines of the examples and benchmarks, so that help and mistakes
// are reported once for a job and not by each rank.
package program

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-pgas/pgas/comm"
)

// Main is [comm.Main] for a program whose only arguments are the flags that it has defined.
func Main(run func(c *comm.Comm, out io.Writer) error) {
	flag.CommandLine.Init(filepath.Base(os.Args[0]), flag.ContinueOnError)
	comm.Main(func(c *comm.Comm) error {
		out := Output(c, os.Stdout)
		if proceed, err := Parse(flag.CommandLine, os.Args[1:], out); !proceed {
			return err
		}
		return run(c, out)
	})
}

// Output returns out on rank 0, and on the others a writer that drops everything.
func Output(c *comm.Comm, out io.Writer) io.Writer {
	if c.Rank() != 0 {
		return io.Discard
	}
	return out
}

// Parse reads arguments that are all flags, and reports whether to go on. It writes help to out, if
// that is asked for. The set must be one that continues on an error.
func Parse(flags *flag.FlagSet, args []string, out io.Writer) (proceed bool, err error) {
	flags.SetOutput(io.Discard)
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(out)
		flags.Usage()
		return false, nil
	case err != nil:
		return false, fmt.Errorf("%w (-h lists the flags)", err)
	case flags.NArg() > 0:
		return false, fmt.Errorf("unexpected argument %q (-h lists the flags)", flags.Arg(0))
	}
	return true, nil
}
