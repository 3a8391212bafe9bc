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

	// Annex, if set, is exposed and withdrawn along with this one, in the same exchanges.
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
	// AnnexSize is the bytes to allocate for the exposure's annex, if it has one.
	AnnexSize int
}

// Share is how this rank reaches one member's memory.
type Share struct {
	shm.Memory // Locks is set if the member is on this host, and Bytes if it is Mapped too
	Mapped     bool
	Size       int
	Key        uint64 // names the memory in requests by pt2pt
	Annex      bool   // it is the member's annex
}

// The fields of the record that each member shows the others. A second one follows for an annex.
const (
	offerSize = iota
	offerKey
	offerUncommitted
	offerAvailable // the host's memory, or else -1 if the record brings nothing that can fail
	offerPlace
	offerFields = offerPlace + len(Place{})
)

// Expose opens memory to the group and hands each member's share to take. It is collective.
func (g *Group) Expose(call Call, x *Exposure, offer Offer, take func(member int, s Share) error) error {
	r := g.rank
	pin := r.guard.Enter()
	defer r.guard.Leave(pin)
	if err := r.Waiter.Err(); err != nil {
		return fault.In(call.Name, err)
	}
	parts := []*Exposure{x, x.Annex}
	if x.Annex == nil {
		parts = parts[:1]
	}
	for _, part := range parts {
		part.Guard.Open()
	}
	err := g.tryExpose(call, parts, offer, take)
	if errors.Is(err, fault.NoMemory) { // on all members: the memory that they keep may be enough
		call.Err = cmp.Or(call.Err, classify(r.allocator.Trim()))
		if err = g.Agree(call); err == nil {
			err = g.tryExpose(call, parts, offer, take)
		}
	}
	if err == nil {
		g.windows.Add(1)
		g.serial++
		x.Serial = g.serial
	}
	return err
}

// tryExpose takes one exchange if all the memory is committed and mapped already. Otherwise a
// second one tells every member whether all of them managed that.
func (g *Group) tryExpose(call Call, parts []*Exposure, offer Offer, take func(member int, s Share) error) error {
	r, mine := g.rank, make([]int64, 2*offerFields)[:len(parts)*offerFields]
	for i, offer := range []Offer{offer, {Size: offer.AnnexSize}}[:len(parts)] {
		if call.Err == nil {
			call.Err = g.prepare(parts[i], offer, mine[i*offerFields:])
		}
	}
	g.offers = slices.Grow(g.offers[:0], len(mine)*len(g.members))[:len(mine)*len(g.members)]
	err := g.Allgather(call, kernel.Mixed, kernel.Bytes(mine), kernel.Bytes(g.offers))
	if err == nil {
		fallible, wanted, available := g.survey(len(parts))
		if wanted > available {
			call.Err = shortage(wanted, available)
		} else {
			call.Err = g.reachAll(parts, take)
		}
		if err = fault.In(call.Name, call.Err); fallible || offer.Fallible {
			err = g.Agree(call)
		}
	}
	for i, part := range parts {
		region := Place(mine[i*offerFields+offerPlace:]).region()
		switch {
		case err == nil && region.InSlab() && !slices.Contains(g.announced, region):
			g.announced = append(g.announced, region)
		case err != nil && r.Waiter.Err() == nil: // once the job has failed, a peer may still write
			err = errors.Join(err, r.retire(part))
		}
	}
	return err
}

// prepare finds or reserves this member's memory and fills in its record.
func (g *Group) prepare(x *Exposure, offer Offer, record []int64) (err error) {
	r, bytes, available := g.rank, offer.Existing, 0
	if bytes == nil {
		if x.piece, available, err = r.reserve(offer.Size); err != nil {
			return err
		}
		bytes = x.piece.Bytes
	} else if x.borrows = len(bytes) > 0; x.borrows {
		r.Borrow(bytes)
	}
	place := r.Locate(bytes)
	x.Memory = r.memoryAt(place, bytes)
	r.exposures.add(x)
	switch {
	case x.piece.Uncommitted > 0:
	case place.InSlab() && !slices.Contains(g.announced, place.region()):
		available = math.MaxInt
	default:
		available = -1
	}
	record[offerSize], record[offerKey] = int64(len(bytes)), int64(x.key)
	record[offerUncommitted], record[offerAvailable] = int64(x.piece.Uncommitted), int64(available)
	copy(record[offerPlace:], place[:])
	return nil
}

// survey reports whether any member has something to commit or map, and what this host's members
// want and have. They read the latter before any of them commits, so they reach one verdict.
func (g *Group) survey(parts int) (fallible bool, wanted, available int) {
	available = math.MaxInt
	for i := range parts * len(g.members) {
		if record := g.offers[i*offerFields:]; record[offerAvailable] >= 0 {
			if fallible = true; g.rank.SharesHost(g.members[i/parts]) {
				wanted, available = wanted+int(record[offerUncommitted]), min(available, int(record[offerAvailable]))
			}
		}
	}
	return fallible, wanted, available
}

// reachAll commits this member's memory, and takes every member's share.
func (g *Group) reachAll(parts []*Exposure, take func(member int, s Share) error) error {
	for i, x := range parts {
		if x.piece.Uncommitted > 0 {
			if err := g.rank.allocator.Commit(x.piece); err != nil {
				return classify(err)
			}
		}
		for member := range g.members {
			s, err := g.reach(x, member, g.offers[(member*len(parts)+i)*offerFields:])
			if s.Annex = i > 0; err == nil {
				err = take(member, s)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *Group) reach(x *Exposure, member int, record []int64) (s Share, err error) {
	s = Share{Size: int(record[offerSize]), Key: uint64(record[offerKey])}
	if member == g.me {
		s.Memory, s.Mapped = x.Memory, true
	} else if place := Place(record[offerPlace:]); g.rank.SharesHost(g.members[member]) {
		s.Mapped = place.InSlab() || s.Size == 0
		s.Memory, err = g.rank.Reach(place, s.Size)
	}
	return s, err
}
