// Conform runs the conformance suite under any launcher and link:
//
//	mpiexec -n 4 conform [-run REGEXP]
//
// Rank 0 names each case as it begins, and last prints "ok". Cases that need more ranks than the
// job has are reported as skipped.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/tests/conformance"
)

func main() {
	pattern := flag.String("run", "", "run only the cases whose names match this `regexp`")
	flag.Parse()
	comm.Main(func(world *comm.Comm) error {
		wanted, err := regexp.Compile(*pattern)
		if err != nil {
			return err
		}
		cases := slices.DeleteFunc(conformance.Cases(), func(k conformance.Case) bool { return !wanted.MatchString(k.Name) })
		if len(cases) == 0 {
			return fmt.Errorf("no case matches %q", *pattern)
		}
		if err = conformance.Run(world, cases, os.Stdout); err == nil && world.Rank() == 0 {
			fmt.Println("ok")
		}
		return err
	})
}
