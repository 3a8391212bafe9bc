package comm

import (
	"context"
	"fmt"
	"os"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/settings"
)

// Option changes how a job is run.
type Option func(*config)

type config struct {
	ctx       context.Context
	hosts     int
	overrides []settings.Override
}

// Set gives a PGAS_* setting a value, whatever the environment says.
func Set(name, value string) Option {
	return func(c *config) { c.overrides = append(c.overrides, settings.Override{Name: name, Value: value}) }
}

// Engine limits the engines, as PGAS_ENGINE does: "shm", "pt2pt", "shm,pt2pt" or "^shm".
func Engine(choice string) Option { return Set("PGAS_ENGINE", choice) }

// Hosts makes [Run] split its ranks, in order, over n pretend hosts that talk by TCP on loopback.
// For processes, "pgas run --hosts" does the same.
func Hosts(n int) Option { return func(c *config) { c.hosts = n } }

// WithContext fails the job when ctx ends, which ends every wait with an error that matches ctx's.
func WithContext(ctx context.Context) Option { return func(c *config) { c.ctx = ctx } }

func configure(options []Option) (config, settings.Job, error) {
	c := config{ctx: context.Background(), hosts: 1}
	for _, option := range options {
		option(&c)
	}
	s, err := settings.LoadJob(os.Environ(), c.overrides...)
	if err != nil {
		err = fault.Argument.Errorf("%w", err)
	}
	return c, s, err
}

func warn(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "pgas: warning:", warning)
	}
}

// Run runs a job of n ranks, each a goroutine that calls run, and waits for all of them. It returns
// the error, or the panic, of the rank that failed first. Everything that the job allocated is
// released.
func Run(n int, run func(*Comm) error, options ...Option) error {
	c, s, err := configure(options)
	switch {
	case err != nil:
	case n < 1:
		err = fault.Argument.Errorf("a job of %d ranks", n)
	case c.hosts < 1 || c.hosts > n:
		err = fault.Argument.Errorf("%d hosts for %d ranks", c.hosts, n)
	default:
		warn(s.Warnings)
		return job.Run(c.ctx, n, c.hosts, s, func(world *job.Group) error { return run((*Comm)(world)) })
	}
	return fault.In("comm.Run", err)
}
