package job

import (
	"sync"

	"github.com/go-pgas/pgas/internal/crossmem"
)

// probe is what is known of reaching a neighbour's ordinary memory by system calls.
type probe struct {
	token   crossmem.Token // filled in by the neighbour itself
	once    sync.Once
	process *crossmem.Process
}

// inviteProbes shows this rank's card to its neighbours, if the settings allow.
func (r *Rank) inviteProbes() {
	if r.Settings.CrossMemory {
		r.self.control.Card = r.self.probe.token.Card()
	}
}

// Process returns a way to reach the ordinary memory of a rank on this host, or nil. Each rank is
// probed once, but a failure later on ends only the way that met it: one window's memory may be
// unusual.
func (r *Rank) Process(rank int) *crossmem.Process {
	if !r.Settings.CrossMemory {
		return nil
	}
	n := r.neighbours[rank]
	n.probe.once.Do(func() { n.probe.process = crossmem.Probe(n.control.Card) })
	return n.probe.process.Again()
}
