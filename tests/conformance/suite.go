// Package conformance is the one suite that every engine, link and mix of them must pass. Package
// tests runs it on goroutines, on processes, and over MPI.
package conformance

import (
	"slices"

	"github.com/go-pgas/pgas/internal/jobtest"
)

// Ranks is the size of the jobs that run the suite. A case for fewer ranks gets a group of them.
const Ranks = 4

// Case is one behaviour. It frees what it makes, since many cases share a job.
type Case struct {
	Name  string
	Ranks int
	Run   func(*jobtest.Rank)
}

// Cases returns the suite.
func Cases() []Case {
	return slices.Concat(commCases(), accessCases(), synchronisationCases(), flavourCases(), transferCases(), serviceCases(), arrayCases(), mathCases(), linalgCases())
}
