// Command survey times every operation of ga, armci and comm over element types, shapes, layouts and
// methods. Beside each it times a bare loop: the same work in plain Go on local memory, with the
// barriers that a collective call cannot do without. A star marks a case that takes more than twice
// its bare loop plus 50 ns.
//
//	pgas run -n 2 ./benchmarks/survey [NAME-PREFIX ...]
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/benchmarks/internal/timing"
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/ga"
)

// group is the cases whose names start with its own, and which share their arrays.
type group struct {
	name string
	time func(*survey)
}

func main() { comm.Main(func(c *comm.Comm) error { return run(c, os.Args[1:]) }) }

func run(c *comm.Comm, prefixes []string) error {
	if c.Size() < 2 {
		return errors.New("the survey needs two ranks or more: pgas run -n 2 ./benchmarks/survey")
	}
	rt, err := armci.New(c)
	if err != nil {
		return err
	}
	groups := slices.Concat(boxGroups(), accessGroups(), mathGroups(), layoutGroups(), armciGroups(), commGroups(), matrixGroups(), fileGroups())
	groups = slices.DeleteFunc(groups, func(g group) bool {
		within := func(prefix string) bool { return strings.HasPrefix(prefix, g.name+"/") }
		return !timing.Picked(g.name, prefixes) && !slices.ContainsFunc(prefixes, within)
	})
	if len(groups) == 0 {
		return fmt.Errorf("no case starts with any of %q", prefixes)
	}
	if c.Rank() == 0 {
		fmt.Printf("%-44s %12s %12s %6s\n", "case", "ns", "bare ns", "ratio")
	}
	for _, g := range groups {
		s := &survey{Scope: ga.NewScope(rt), rt: rt, group: g.name, prefixes: prefixes}
		g.time(s)
		if err := s.Close(); err != nil {
			return fmt.Errorf("%s: %w", g.name, err)
		}
	}
	return nil
}
