package comm

import (
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"
)

// Describe returns a line that says which calls this rank's goroutines wait in, and for which
// ranks of the job. Any goroutine may call it. Under [Main], SIGQUIT prints it.
func (c *Comm) Describe() string { return c.group().Owner().Describe() }

// describeOnQuit answers each SIGQUIT with the rank's waits and its goroutines' stacks, until stop
// is called. The rank goes on: if it exited, the others would report that and not their own waits.
func describeOnQuit(world *Comm) (stop func()) {
	quit := make(chan os.Signal, 1)
	signal.Notify(quit, syscall.SIGQUIT)
	go func() {
		for range quit {
			fmt.Fprintln(os.Stderr, "pgas:", world.Describe())
			const grouped = 1
			_ = pprof.Lookup("goroutine").WriteTo(os.Stderr, grouped) // there is nowhere else to report
		}
	}()
	return func() {
		signal.Stop(quit)
		close(quit)
	}
}
