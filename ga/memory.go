package ga

import (
	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
)

// Memory is one rank's account, in bytes, over all of its groups.
type Memory struct {
	// Used is held by arrays, other windows and groups (GA_Inquire_memory).
	Used int
	// Limit is PGAS_MEMORY_LIMIT, or 0 for none (GA_Memory_limited). An array that would take any
	// rank past it fails on all with [comm.ErrNoMemory].
	Limit int
	// Available is what is left under the limit and on the host, whose other ranks draw on the same
	// memory (GA_Memory_avail).
	Available int
}

// MemoryUse returns the calling rank's account. It is not collective.
func MemoryUse(rt *armci.Runtime) (Memory, error) {
	if rt == nil {
		return Memory{}, fault.In("ga.MemoryUse", errNoRuntime())
	}
	rank := (*job.Group)(rt.Comm()).Owner()
	used, available, err := rank.Usage()
	return Memory{Used: used, Limit: rank.Settings.MemoryLimit, Available: available}, fault.In("ga.MemoryUse", err)
}
