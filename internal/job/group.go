package job

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
)

// Group is one rank's view of an ordered set of ranks. Members are numbered by their position in
// it; "job rank" is the number in the whole job.
type Group struct {
	rank    *Rank
	me      int
	members []int  // job ranks
	context uint64 // of users' messages; the next one is that of collectives
	tag     int    // of the messages of collectives
	passive bool   // its collectives go on after ranks have left
	state   atomic.Uint32
	windows atomic.Int64 // alive
	serial  int          // of the last one made

	// A collective runs on the board within each host, and by messages between the hosts' first
	// members. Until a group has its board, each member counts as a host.
	board     *shm.Board // nil for a member that is alone on its host
	boardHome Exposure
	locals    []int // the members on this host
	local     int   // this member's index among them
	heads     []int // the job rank of each host's first member
	host      int   // this host's index among them
	byHost    []int // all members, host after host
	doublings int   // so far; only the hosts' first members count them

	announced []Place // the regions that the members have mapped at this rank's word
	offers    []int64 // scratch for their exchange

	positions func() map[int]int // from job rank to member
	others    func() []int       // the job ranks of the other members
}

// The states of a group.
const (
	groupIdle = iota
	groupBusy
	groupFreed
)

func (r *Rank) newGroup(members []int, me int, context uint64, tag int) *Group {
	g := &Group{rank: r, me: me, members: members, context: context, tag: tag}
	g.positions = sync.OnceValue(func() map[int]int {
		positions := make(map[int]int, len(members))
		for member, rank := range members {
			positions[rank] = member
		}
		return positions
	})
	g.others = sync.OnceValue(func() []int { return slices.Concat(members[:me], members[me+1:]) })
	return g
}

// NoGroup stands for a group that the caller is not in. It has no owner, and is like a freed one.
func NoGroup() *Group {
	g := (*Rank)(nil).newGroup(nil, -1, 0, 0)
	g.state.Store(groupFreed)
	return g
}

// scatter makes each member a host of its own.
func (g *Group) scatter() {
	g.locals, g.heads, g.host = []int{g.me}, g.members, g.me
	g.byHost = make([]int, len(g.members))
	for i := range g.byHost {
		g.byHost[i] = i
	}
}

// arrange sorts the members into hosts, and makes the board from the memory of those on this one.
func (g *Group) arrange(boardOf func(member int) []byte) {
	hostOf, hosts := g.Hosts()
	g.scatter()
	slices.SortStableFunc(g.byHost, func(a, b int) int { return cmp.Compare(hostOf[a], hostOf[b]) })
	g.locals, g.heads, g.host = nil, make([]int, 0, hosts), hostOf[g.me]
	var seats []shm.Member
	for _, member := range g.byHost {
		rank := g.members[member]
		if hostOf[member] == len(g.heads) {
			g.heads = append(g.heads, rank)
		}
		if hostOf[member] == g.host {
			g.locals = append(g.locals, member)
			seats = append(seats, shm.Member{Memory: boardOf(member), Bell: g.rank.neighbours[rank].Bell, Rank: rank})
		}
	}
	if g.local = slices.Index(g.locals, g.me); len(seats) > 1 {
		g.board = shm.NewBoard(seats, g.local, &g.rank.Waiter)
	}
}

// Hosts returns the host of each member, numbered in order of appearance, and how many there are.
func (g *Group) Hosts() (hostOf []int, hosts int) {
	numbers := map[int]int{}
	hostOf = make([]int, len(g.members))
	for member, rank := range g.members {
		leader := g.rank.leaders[rank]
		if _, seen := numbers[leader]; !seen {
			numbers[leader] = len(numbers)
		}
		hostOf[member] = numbers[leader]
	}
	return hostOf, len(numbers)
}

// Owner returns the rank whose view g is.
func (g *Group) Owner() *Rank { return g.rank }

// Me returns that rank's number in the group.
func (g *Group) Me() int { return g.me }

// Members returns the members' job ranks, which must not be changed.
func (g *Group) Members() []int { return g.members }

// Position returns the member with a job rank, or -1.
func (g *Group) Position(rank int) int {
	if rank >= 0 && rank < len(g.members) && g.members[rank] == rank {
		return rank
	}
	if member, ok := g.positions()[rank]; ok {
		return member
	}
	return -1
}

// Check returns an error unless member is one of the group's.
func (g *Group) Check(member int) error {
	if uint(member) >= uint(len(g.members)) {
		return fault.Rank.Errorf("rank %d in a group of %d", member, len(g.members))
	}
	return nil
}

// CheckList returns an error unless members are distinct members of the group.
func (g *Group) CheckList(members []int) error {
	seen := make(map[int]bool, len(members))
	for _, member := range members {
		if err := g.Check(member); err != nil {
			return err
		}
		if seen[member] {
			return fault.Argument.Errorf("rank %d is listed twice", member)
		}
		seen[member] = true
	}
	return nil
}

// Subgroup makes a group of some members, in the order listed. It is collective over them alone,
// and the list must be valid and include the caller.
func (g *Group) Subgroup(call Call, list []int) (*Group, error) {
	if g.state.Load() == groupFreed {
		return nil, fault.In(call.Name, g.errFreed())
	}
	members, hash := make([]int, len(list)), uint64(len(list))
	for i, member := range list {
		members[i], hash = g.members[member], mix(hash, uint64(member))
	}
	// Until it has a context, the new group talks in its parent's, under a tag of its own.
	r := g.rank
	sub := r.newGroup(members, slices.Index(list, g.me), g.context, int(hash>>2)|2)
	sub.scatter()

	const countBits = 36
	context := []uint64{(uint64(r.id)<<countBits | r.groups.Add(1)) << 1}
	if err := sub.Broadcast(call, kernel.Uint64, kernel.Bytes(context), 0); err != nil {
		return nil, err
	}
	boards := make([][]byte, len(list))
	err := sub.Expose(call, &sub.boardHome, Offer{Size: shm.BoardBytes}, func(member int, s Share) error {
		boards[member] = s.Bytes
		return nil
	})
	if err != nil {
		return nil, err
	}
	sub.context, sub.tag = context[0], 0
	sub.windows.Store(0)
	sub.serial = 0
	sub.arrange(func(member int) []byte { return boards[member] })
	return sub, nil
}

// Free releases a subgroup. It is collective.
func (g *Group) Free(call Call) error {
	if g.rank != nil && g == g.rank.world {
		call.Err = fault.Argument.Errorf("the group of the whole job cannot be freed")
	} else if n := g.windows.Load(); n > 0 {
		call.Err = fault.Argument.Errorf("%d windows or arrays on the group have not been freed", n)
	}
	if err := g.Agree(call); err != nil {
		return err
	}
	g.state.Store(groupFreed)
	g.rank.postman.Box.Forget(g.context)
	g.rank.postman.Box.Forget(g.context + 1)
	return fault.In(call.Name, g.rank.guarded(func() error {
		g.rank.self.Bell.Ring() // for receives that will now never be answered
		if g.board != nil {
			if err := g.board.Depart(g.reason(call.Name)); err != nil {
				return err
			}
		}
		return g.rank.retire(&g.boardHome)
	}))
}

func (g *Group) errFreed() error {
	if g.rank == nil {
		return fault.Freed.Errorf("the group is nil, as it is for a rank that is not in it")
	}
	return fault.Freed.Errorf("the group has been freed")
}
