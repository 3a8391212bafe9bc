// Package jobtest lets tests assert inside the ranks of a job, in this process or in others.
package jobtest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/comm"
)

// hangTime is a generous bound on any job of a test. Heavy jobs are ten times the size or more.
func hangTime() time.Duration {
	if Heavy() {
		return 5 * time.Minute
	}
	return 90 * time.Second
}

// Rank is a rank under test. A failed assertion ends its work and fails the job. Assertions belong
// to the rank's own goroutine; others should return errors to it.
type Rank struct {
	*comm.Comm
	*require.Assertions
}

// failure collects the text of an assertion, and unwinds the rank with itself.
type failure struct{ text strings.Builder }

func (f *failure) Errorf(format string, args ...any) { fmt.Fprintf(&f.text, format, args...) }
func (f *failure) FailNow()                          { panic(f) }

// Adapt turns a test's body into the function of a job.
func Adapt(body func(*Rank)) func(*comm.Comm) error {
	return func(c *comm.Comm) (err error) {
		f := new(failure)
		defer func() {
			if value := recover(); value == f {
				err = errors.New(f.text.String())
			} else if value != nil {
				panic(value)
			}
		}()
		body(&Rank{c, require.New(f)})
		return nil
	}
}

// Runtime starts an ARMCI runtime on the rank's group.
func (r *Rank) Runtime(options ...armci.Option) *armci.Runtime {
	rt, err := armci.New(r.Comm, options...)
	r.NoError(err)
	return rt
}

// Mix is a way to spread a job's ranks over the engines.
type Mix string

// The mixes.
const (
	Shm   Mix = "shm"   // one host
	Pt2pt Mix = "pt2pt" // every other rank is remote
	Mixed Mix = "mixed" // two hosts
)

// Mixes returns the mixes that differ for n ranks.
func Mixes(n int) []Mix { return []Mix{Shm, Pt2pt, Mixed}[:min(n, 3)] }

// Options returns the options of [comm.Run] that make the mix.
func (m Mix) Options() []comm.Option {
	switch m {
	case Pt2pt:
		return []comm.Option{comm.Engine("pt2pt")}
	case Mixed:
		return []comm.Option{comm.Engine("shm,pt2pt"), comm.Hosts(2)}
	}
	return []comm.Option{comm.Engine("shm,pt2pt")}
}

// Run runs body on n goroutine ranks, and fails t if the job fails or hangs.
func Run(t require.TestingT, n int, body func(*Rank), options ...comm.Option) {
	ctx, cancel := context.WithTimeout(context.Background(), hangTime())
	defer cancel()
	if err := comm.Run(n, Adapt(body), append([]comm.Option{comm.WithContext(ctx)}, options...)...); err != nil {
		t.Errorf("%v", err)
		t.FailNow()
	}
}

// Each is [Run] under each mix in turn.
func Each(t *testing.T, n int, body func(*Rank), options ...comm.Option) {
	t.Helper()
	for _, mix := range Mixes(n) {
		t.Run(string(mix), func(t *testing.T) { Run(t, n, body, append(mix.Options(), options...)...) })
	}
}
