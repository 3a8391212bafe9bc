// Command compare times this library beside the C ones, and writes a table and a chart. Run it
// from the root of the module, on an otherwise idle machine with at least two cores:
//
//	go run ./benchmarks/compare [-suite yardstick|rma] [-link shm|tcp] [-rounds N] [-chart FILE.svg] [NAME-PREFIX ...]
//
// The table goes to standard output, as Markdown. Each figure is the median over the rounds, and
// in each case the fastest of the peers and their settings counts. On Debian the peers come from:
//
//	apt-get install libglobalarrays-dev libarmci-mpi-dev openmpi-bin libopenmpi-dev mpich libmpich-dev \
//		libscalapack-openmpi-dev libscalapack-mpich-dev libopenblas-dev gfortran
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
)

func main() {
	suite := flag.String("suite", "yardstick", "yardstick (ARMCI and Global Arrays) or rma (MPI windows)")
	link := flag.String("link", "shm", "shm, or tcp on loopback")
	rounds := flag.Int("rounds", 3, "how often to run each side")
	chart := flag.String("chart", "", "also write the speed-ups to this SVG `file`")
	flag.Parse()
	if err := compare(*suite, *link, *rounds, *chart, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func compare(suite, link string, rounds int, chart string, prefixes []string) (err error) {
	switch {
	case !slices.Contains([]string{"yardstick", "rma"}, suite):
		return fmt.Errorf("-suite is yardstick or rma, not %q", suite)
	case !slices.Contains([]string{"shm", "tcp"}, link):
		return fmt.Errorf("-link is shm or tcp, not %q", link)
	case rounds < 1:
		return fmt.Errorf("-rounds is 1 or more, not %d", rounds)
	}
	folder, err := os.MkdirTemp("", "pgas-compare")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	sides, err := build(folder, suite, link)
	if err != nil {
		return err
	}
	for round := range rounds {
		fmt.Fprintf(os.Stderr, "round %d of %d\n", round+1, rounds)
		if err := sides[0].run(prefixes); err != nil {
			return err
		}
		for _, peer := range sides[1:] {
			peer.runPeer(sides[0].order)
		}
	}
	rows := tabulate(sides[0], sides[1:])
	if len(rows) == 0 {
		return fmt.Errorf("no case starts with any of %q", prefixes)
	}
	fmt.Print(table(rows))
	if chart == "" {
		return nil
	}
	return os.WriteFile(chart, []byte(svg(rows, "Speed-up over the fastest C peer, by "+link)), 0o666)
}
