// Package job is one rank's life in a job: joining, groups and their collectives, messages, the
// memory behind windows, failure and leaving. Package comm is its typed face, and package win
// builds on its exposures.
package job

import (
	"context"
	"errors"
	"io"
	"math"
	"sync"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/host"
	"github.com/go-pgas/pgas/internal/link"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/profile"
	"github.com/go-pgas/pgas/internal/pt2pt"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/internal/wait"
	"github.com/go-pgas/pgas/slab"
)

// Rank is one member of a job.
type Rank struct {
	Settings settings.Job
	Launcher string
	Waiter   wait.Waiter
	Locker   shm.Locker
	Unfenced guard.Debt // of non-blocking puts
	Clerk    shm.Clerk
	Endpoint *pt2pt.Endpoint
	Profile  *profile.Recorder // nil unless the job is profiled

	id      int
	leaders []int // for each rank of the job, the first rank of its host

	guard      guard.Guard // held by whatever touches shared memory outside a window
	backing    backing
	allocator  *slab.Allocator
	self       *neighbour
	neighbours map[int]*neighbour // the ranks of this host, self included
	visitors   []*shm.Visitor     // to their desks, by rank
	postman    shm.Postman
	sends      sendQueues
	exposures  exposures

	world     *Group
	departure *Group // for the last barrier, which must match no other call
	groups    atomic.Uint64

	ctx     context.Context
	cancel  context.CancelCauseFunc
	failure failureState
	service sync.WaitGroup
}

type backing interface {
	slab.Backing
	io.Closer
}

// The rank's first piece of memory holds its control block and two boards.
const firstPieceBytes = shm.ControlBytes + 2*shm.BoardBytes

// newRank makes a rank that has its memory but knows no other rank. It closes b on failure.
func newRank(ctx context.Context, id int, s settings.Job, b backing, machineRanks int, inProcess bool) (*Rank, Spot, error) {
	keep := s.KeepBytes
	if keep < 0 {
		const mostKept, shareOfHost = 1 << 30, 8
		keep = min(mostKept, host.TotalMemory()/shareOfHost/machineRanks)
	}
	r := &Rank{Settings: s, id: id, backing: b, self: &neighbour{}}
	r.allocator = slab.New(b, slab.Config{Budget: s.Registrations, Keep: keep})
	piece, err := r.allocator.Alloc(firstPieceBytes)
	if err != nil {
		return nil, Spot{}, errors.Join(classify(err), b.Close())
	}
	r.ctx, r.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	r.self.attach(piece.Bytes, inProcess)
	r.inviteProbes()
	r.neighbours = map[int]*neighbour{id: r.self}
	r.Waiter = wait.Waiter{Bell: r.self.Bell, InProcess: inProcess, HasLeft: r.hasLeft, Abandoned: r.abandoned}
	r.Locker = shm.Locker{Name: uint32(id) + 1, Waiter: &r.Waiter}
	r.Clerk = shm.Clerk{Desk: &r.self.control.Desk, Locker: &r.Locker, Resolve: engineView{r}.Resolve}
	r.postman = shm.Postman{Inbox: r.self.Inbox, Box: mail.NewBox(r.self.Bell)}
	return r, r.self.publish(piece.Region, piece.Offset), nil
}

// crowded reports whether ranks outnumber the cores that they may use.
func crowded(ranks, cores int) bool {
	if quota, limited := host.CPUQuota(); limited {
		cores = min(cores, int(math.Floor(quota)))
	}
	return ranks > cores
}

// start completes a rank whose neighbours and leaders are known.
func (r *Rank) start(ctx context.Context, network link.Link) {
	r.Endpoint = pt2pt.New(pt2pt.Config{Rank: engineView{r}, Size: len(r.leaders), Link: network, Locker: &r.Locker, Mailbox: r.postman.Box})
	r.Waiter.Network, r.Waiter.Desk = r.Endpoint, &r.Clerk
	r.visitors = make([]*shm.Visitor, len(r.leaders))
	for rank, n := range r.neighbours {
		r.visitors[rank] = shm.NewVisitor(&n.control.Desk, n.Bell, &r.Locker)
	}
	r.startProfile()
	everyone := make([]int, len(r.leaders))
	for i := range everyone {
		everyone[i] = i
	}
	r.world = r.firstGroup(everyone, 0)
	r.departure = r.firstGroup(everyone, 1)
	r.departure.passive = true
	r.failure.unwatchContext = context.AfterFunc(ctx, func() { r.abortAs(fault.CodeOf(ctx.Err()), context.Cause(ctx)) })
	r.Endpoint.Start()
	r.service.Go(r.serve)
}

// firstGroup makes a group of all ranks on one of the boards that every rank starts with.
func (r *Rank) firstGroup(everyone []int, board int) *Group {
	g := r.newGroup(everyone, r.id, 0, board)
	g.arrange(func(member int) []byte {
		return r.neighbours[member].first[shm.ControlBytes+board*shm.BoardBytes:]
	})
	return g
}

// World returns the group of all ranks, to the goroutine that will make most of the rank's calls.
func (r *Rank) World() *Group {
	r.guard.Open()
	return r.world
}

// ID returns the rank's number in the job.
func (r *Rank) ID() int { return r.id }

// Context ends when the job fails or the rank leaves it.
func (r *Rank) Context() context.Context { return r.ctx }

// Memory returns the state of the rank's slabs.
func (r *Rank) Memory() slab.Stats { return r.allocator.Stats() }

// SharesHost reports whether a rank of the job shares memory with this one.
func (r *Rank) SharesHost(rank int) bool { return r.leaders[rank] == r.leaders[r.id] }

// Visitor returns the way to the desk of a rank on this host.
func (r *Rank) Visitor(rank int) *shm.Visitor { return r.visitors[rank] }

// Wake makes the waits of a rank look again at what this one has written to it.
func (r *Rank) Wake(rank int) error {
	if peer := r.Endpoint.Peer(rank); !r.SharesHost(rank) || peer.Pending() {
		return peer.Stream().Ring()
	}
	return r.guarded(func() error {
		r.neighbours[rank].Bell.Ring()
		return nil
	})
}

// guarded runs work, unless the rank has left the job and its memory may be gone.
func (r *Rank) guarded(work func() error) error {
	defer r.guard.Leave(r.guard.Enter())
	if r.guard.Closed() {
		return r.Waiter.Err()
	}
	return work()
}
