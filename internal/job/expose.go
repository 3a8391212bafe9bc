package job

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/slab"
)

// Exposure is this rank's side of a window: the memory that it opens to a group.
type Exposure struct {
	// Guard is held by this rank's operations on any member's memory.
	Guard  guard.Guard
	Memory shm.Memory
	// Resolve, if set before exposing, replaces Memory for requests that come by pt2pt.
	Resolve func(low, high int) (memory *shm.Memory, base int, err error)

	// Lent counts the pins that users' code holds, for which Withdraw cannot wait: it may be that
	// very code which calls it.
	Lent atomic.Int32
	// Serial counts the group's exposures, and so is the same on all members.
	Serial int

	// Annex, if set, is withdrawn along with this one. Its offer says that it is an annex.
	Annex *Exposure

	key     uint64
	piece   slab.Piece
	borrows bool // Memory has another owner
}

// Offer is the memory that a member brings to a window.
type Offer struct {
	Size     int    // bytes to allocate,
	Existing []byte // unless this is not nil
	// Fallible must be set, on all members, if taking a share can fail on only some.
	Fallible bool
	Annex    bool // the memory serves another exposure, and does not count as a window
}

// Share is how this rank reaches one member's memory.
type Share struct {
	shm.Memory // Locks is set if the member is on this host, and Bytes if it is Mapped too
	Mapped     bool
	Size       int
	Key        uint64 // names the memory in requests by pt2pt
}

// The fields of the record that each member shows the others.
const (
	offerRegion = iota
	offerRegionSize
	offerOffset
	offerSize
	offerAddress
	offerKey
	offerUncommitted
	offerAvailable // the host's memory, or else -1 if the record brings nothing that can fail
	offerFields
)

// Expose opens memory to the group and hands each member's share to take. It is collective.
func (g *Group) Expose(call Call, x *Exposure, offer Offer, take func(member int, s Share) error) error {
	r := g.rank
	pin := r.guard.Enter()
	defer r.guard.Leave(pin)
	if err := r.Waiter.Err(); err != nil {
		return fault.In(call.Name, err)
	}
	x.Guard.Open()
	err := g.tryExpose(call, x, offer, take)
	if errors.Is(err, fault.NoMemory) { // on all members: the memory that they keep may be enough
		call.Err = cmp.Or(call.Err, classify(r.allocator.Trim()))
		if err = g.Agree(call); err == nil {
			err = g.tryExpose(call, x, offer, take)
		}
	}
	if err == nil && !offer.Annex {
		g.windows.Add(1)
		g.serial++
		x.Serial = g.serial
	}
	return err
}

// tryExpose takes one exchange if all the memory is committed and mapped already. Otherwise a
// second one tells every member whether all of them managed that.
func (g *Group) tryExpose(call Call, x *Exposure, offer Offer, take func(member int, s Share) error) error {
	r := g.rank
	var mine [offerFields]int
	index := -1
	if call.Err == nil {
		index, call.Err = g.prepare(x, offer, &mine)
	}
	g.offers = slices.Grow(g.offers[:0], offerFields*len(g.members))[:offerFields*len(g.members)]
	err := g.Allgather(call, kernel.Mixed, kernel.Bytes(mine[:]), kernel.Bytes(g.offers))
	if err == nil {
		fallible, wanted, available := g.survey()
		if wanted > available {
			call.Err = shortage(wanted, available)
		} else if x.piece.Uncommitted > 0 {
			call.Err = classify(r.allocator.Commit(x.piece))
		}
		for member := 0; member < len(g.members) && call.Err == nil; member++ {
			call.Err = g.reach(x, member, take)
		}
		if err = fault.In(call.Name, call.Err); fallible || offer.Fallible {
			err = g.Agree(call)
		}
	}
	if err != nil {
		// After a failure of the job a peer may still write, so the memory stays until the end.
		if r.Waiter.Err() == nil {
			err = errors.Join(err, r.retire(x))
		}
		return err
	}
	if index >= len(g.announced) {
		g.announced = append(g.announced, make([]bool, index+1-len(g.announced))...)
	}
	if index >= 0 {
		g.announced[index] = true
	}
	return nil
}

// prepare finds or reserves this member's memory and fills in its record. It returns the index of
// the memory's region, or -1.
func (g *Group) prepare(x *Exposure, offer Offer, record *[offerFields]int) (index int, err error) {
	r, bytes, available := g.rank, offer.Existing, 0
	var region slab.Region
	var offset int
	var inSlab bool
	if bytes != nil {
		region, index, offset, inSlab = r.allocator.Find(bytes)
		if x.borrows = len(bytes) > 0; x.borrows { // even outside this rank's slabs, it may be in a neighbour's
			r.Borrow(bytes)
		}
	} else if x.piece, available, err = r.reserve(offer.Size); err != nil {
		return -1, err
	} else {
		p := &x.piece
		bytes, region, index, offset, inSlab = p.Bytes, p.Region, p.Index, p.Offset, len(p.Bytes) > 0
	}
	x.Memory = shm.Memory{Bytes: bytes, Address: kernel.Address(bytes), Locks: &r.self.control.Locks}
	r.exposures.add(x)
	*record = [offerFields]int{
		offerSize: len(bytes), offerAddress: int(x.Memory.Address), offerKey: int(x.key),
		offerUncommitted: x.piece.Uncommitted, offerAvailable: -1,
	}
	if !inSlab {
		return -1, nil
	}
	record[offerRegion], record[offerRegionSize], record[offerOffset] = region.Offset, len(region.Bytes), offset
	if index >= len(g.announced) || !g.announced[index] {
		r.self.publish(region, offset)
		record[offerAvailable] = math.MaxInt
	}
	if x.piece.Uncommitted > 0 {
		record[offerAvailable] = available
	}
	return index, nil
}

// survey reports whether any member has something to commit or map, and what this host's members
// want and have. They read the latter before any of them commits, so they reach one verdict.
func (g *Group) survey() (fallible bool, wanted, available int) {
	available = math.MaxInt
	for member, rank := range g.members {
		if record := g.offers[member*offerFields:]; record[offerAvailable] >= 0 {
			if fallible = true; g.rank.SharesHost(rank) {
				wanted, available = wanted+record[offerUncommitted], min(available, record[offerAvailable])
			}
		}
	}
	return fallible, wanted, available
}

func (g *Group) reach(x *Exposure, member int, take func(member int, s Share) error) (err error) {
	record := g.offers[member*offerFields:][:offerFields]
	s := Share{Size: record[offerSize], Key: uint64(record[offerKey])}
	s.Address = uintptr(record[offerAddress])
	if member == g.me {
		s.Memory, s.Mapped = x.Memory, true
	} else if rank := g.members[member]; g.rank.SharesHost(rank) {
		n := g.rank.neighbours[rank]
		s.Locks, s.Mapped = &n.control.Locks, record[offerRegionSize] > 0 || s.Size == 0
		if record[offerRegionSize] > 0 {
			at := Spot{int64(record[offerRegion]), int64(record[offerRegionSize]), int64(record[offerOffset])}
			if s.Bytes, err = g.rank.Reach(rank, at, s.Size); err != nil {
				return err
			}
		}
	}
	return take(member, s)
}
