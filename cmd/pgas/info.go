package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/settings"
)

const infoHelp = `Usage: pgas info

Prints every PGAS_* and ARMCI_* setting with its value, source and meaning, and
the CPU kernels in use. Started by a launcher, it joins the job, and rank 0 adds
the hosts and the engine by which each reaches the others.

Examples:
  pgas run -n 4 --hosts 2 pgas info
  srun -N 2 -n 8 pgas info
`

func infoCommand(args []string) int {
	if len(args) > 0 {
		if !isHelp(args[0]) {
			return usageError("info", fmt.Errorf("unexpected argument %q", args[0]))
		}
		fmt.Print(infoHelp)
		return 0
	}
	// This job is not the one that the user wants profiled, and must not overwrite that one's trace.
	environ := os.Environ()
	err := errors.Join(os.Unsetenv("PGAS_STATS"), os.Unsetenv("PGAS_TRACE"))
	comm.Main(func(c *comm.Comm) error { return errors.Join(err, printInfo(c, environ)) })
	return 0
}

func printInfo(c *comm.Comm, environ []string) error {
	name, _ := os.Hostname() // it is only shown
	machines, err := comm.AllgatherRagged(c, []byte(name+"\t"+kernel.Name()))
	if err != nil || c.Rank() != 0 {
		return err
	}
	ofJob, jobErr := settings.LoadJob(environ)
	ofARMCI, armciErr := settings.LoadARMCI(environ)
	var text bytes.Buffer
	if err := errors.Join(jobErr, armciErr, settings.Format(&text, slices.Concat(ofJob.Entries, ofARMCI.Entries))); err != nil {
		return err
	}
	for _, warning := range ofARMCI.Warnings {
		fmt.Fprintln(os.Stderr, "pgas: warning:", warning)
	}
	rank := (*job.Group)(c).Owner()
	fmt.Fprintf(&text, "\nKernels: %s\nLauncher: %s\nRanks: %d\n", kernel.Name(), rank.Launcher, c.Size())
	if c.Size() > 1 {
		printHosts(&text, c, machines, rank.Settings)
	}
	_, err = text.WriteTo(os.Stdout)
	return err
}

func printHosts(w io.Writer, c *comm.Comm, machines [][]byte, s settings.Job) {
	hostOf, hosts := c.Hosts()
	members := make([][]int, hosts)
	for rank, host := range hostOf {
		members[host] = append(members[host], rank)
	}
	within, between := "shm", "pt2pt by "+s.Link
	if s.Engines&settings.Pt2pt == 0 {
		between = "none allowed"
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nhost\tname\tkernels\tranks\tengine among them\tengine to all others")
	for host, ranks := range members {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\n", host, machines[ranks[0]], ranges(ranks), dashUnless(len(ranks) > 1, within), dashUnless(hosts > 1, between))
	}
	_ = table.Flush() // w is a buffer
}

func dashUnless(applies bool, text string) string {
	if applies {
		return text
	}
	return "-"
}

// ranges writes ascending numbers as in "0-3,8".
func ranges(numbers []int) string {
	var parts []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		part := fmt.Sprint(numbers[0])
		if n > 1 {
			part += fmt.Sprint("-", numbers[n-1])
		}
		parts, numbers = append(parts, part), numbers[n:]
	}
	return strings.Join(parts, ",")
}
