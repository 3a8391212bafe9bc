package comm

import (
	"context"

	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/slab"
)

// Comm is one rank's handle on a group of ranks (MPI_Comm). Ranks are numbered within the group.
//
// A nil Comm, which is what a rank gets for a group that it is not in, has no ranks: its Rank is -1,
// and its collectives and messages return [ErrFreed].
type Comm job.Group

func (c *Comm) group() *job.Group {
	if g := (*job.Group)(c); g != nil && g.Owner() != nil {
		return g
	}
	return job.NoGroup()
}

// Rank returns the caller's number in the group, from 0.
func (c *Comm) Rank() int { return c.group().Me() }

// Size returns the number of ranks in the group.
func (c *Comm) Size() int { return len(c.group().Members()) }

// Translate returns the number in other of a rank of c, or -1 if either lacks it
// (MPI_Group_translate_ranks, ARMCI_Absolute_id).
func (c *Comm) Translate(rank int, other *Comm) int {
	if c.group().Check(rank) != nil {
		return -1
	}
	return other.group().Position(c.group().Members()[rank])
}

// Hosts returns the host of each rank, numbered from 0 in order of appearance, and how many hosts
// there are. Ranks are on one host when they share memory.
func (c *Comm) Hosts() (hostOf []int, hosts int) { return c.group().Hosts() }

// Context ends when the job fails or ends. Its cause says why. Long computations can watch it.
func (c *Comm) Context() context.Context { return c.group().Owner().Context() }

// Abort fails the job in the caller's name, from any goroutine (MPI_Abort, ARMCI_Error). Returning
// an error from the function given to [Main] or [Run] does the same.
func (c *Comm) Abort(cause error) { c.group().Owner().Abort(cause) }

// Stats is what one rank has used so far, in all of its groups.
type Stats struct {
	Memory      slab.Stats
	Connections int // to and from other ranks, by pt2pt
	Requests    int // sent over them: operations, fences and messages
}

// Stats returns the caller's figures.
func (c *Comm) Stats() Stats {
	rank := c.group().Owner()
	traffic := rank.Endpoint.Counts()
	return Stats{Memory: rank.Memory(), Connections: traffic.Dialled + traffic.Accepted, Requests: traffic.Requests}
}
