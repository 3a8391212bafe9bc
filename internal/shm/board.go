package shm

import (
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/wait"
)

const (
	slotBytes = 32 << 10
	// BoardBytes is the shared memory that each member gives a board.
	BoardBytes = 2*slotBytes + 2*cacheLine
	// Trouble is the stamp of a member that cannot do its part. It agrees with no stamp.
	Trouble = 0
	// flatReduceBytes is how much a member reads in all before it pays to divide a reduction.
	flatReduceBytes = 16 << 10
)

// signal is how a member says that it has reached a round.
type signal struct {
	word  atomic.Uint64 // the call's stamp, and the round in the low bits
	short [8]byte       // a payload of up to this length
}

const roundBits = 16

// Rounds alternate between two signals and two slots: a member reaches round r+2 only after all
// have begun r+1, and so have finished reading r.
type panel struct {
	// Members pair up on the line of the even one. Whoever writes second has the other's signal
	// with the same cache miss, which halves the time of a barrier.
	signals  [2][2]signal
	slots    [2][slotBytes]byte // longer payloads
	departed atomic.Int32       // members that will never look at this panel again
}

// Member is one rank's place on a board.
type Member struct {
	Memory []byte // BoardBytes of its memory, zeroed
	Bell   *wait.Bell
	Rank   int // in the job
}

// Board runs collectives among the members of a group that share a host. In each round every
// member writes its own signal and reads all the others, so a barrier is one cache miss deep.
//
// Every round carries a stamp that identifies the call. A collective stops after the first round
// in which stamps differ and returns false, on every member.
type Board struct {
	panels []*panel
	bells  []*wait.Bell
	ranks  []int
	me     int
	round  uint16
	waiter *wait.Waiter
}

// NewBoard returns member me's side of a board.
func NewBoard(members []Member, me int, waiter *wait.Waiter) *Board {
	b := &Board{me: me, waiter: waiter}
	for _, m := range members {
		b.panels = append(b.panels, view[panel](m.Memory))
		b.bells = append(b.bells, m.Bell)
		b.ranks = append(b.ranks, m.Rank)
	}
	return b
}

// Exchange shows payload to the other members and waits for theirs. The reason's ranks are
// filled in here.
func (b *Board) Exchange(why wait.Reason, stamp uint64, payload []byte) (agreed bool, err error) {
	b.round++
	word := stamp<<roundBits | uint64(b.round)
	if len(payload) > 0 {
		copy(b.shown(b.me, len(payload)), payload)
	}
	b.signal(b.me).word.Store(word)
	for _, bell := range b.bells {
		bell.Ring()
	}
	agreed = stamp != Trouble
	for member := range b.panels {
		if member == b.me {
			continue
		}
		theirs := b.signal(member)
		seen := theirs.glance(b.round, b.waiter.Crowded)
		if uint16(seen) != b.round {
			why.Ranks = b.ranks[member : member+1]
			err := b.waiter.Until(why, func() bool {
				seen = theirs.word.Load()
				return uint16(seen) == b.round
			})
			if err != nil {
				return false, err
			}
		}
		agreed = agreed && seen == word
	}
	return agreed, nil
}

func (b *Board) signal(member int) *signal {
	return &b.panels[member&^1].signals[member%2][b.round%2]
}

// glance watches for a round for about as long as a cache line takes to cross the machine, and
// returns the last word seen.
func (s *signal) glance(round uint16, crowded bool) (word uint64) {
	const looks = 64
	for range looks {
		if word = s.word.Load(); uint16(word) == round || crowded {
			break
		}
		kernel.Pause() // fewer looks leave the line with its writer for longer
	}
	return word
}

// shown returns a member's payload in the current round, given its length.
func (b *Board) shown(member, n int) []byte {
	if s := b.signal(member); n <= len(s.short) {
		return s.short[:n]
	}
	return b.panels[member].slots[b.round%2][:n]
}

// chunk is a whole number of elements of every kind.
func chunk(data []byte, done int) []byte { return data[done:min(done+slotBytes, len(data))] }

// Allgather copies each member's bytes to all, at the place given by its entry in places.
func (b *Board) Allgather(why wait.Reason, stamp uint64, mine, all []byte, places []int) (bool, error) {
	for done := 0; done == 0 || done < len(mine); done += slotBytes {
		part := chunk(mine, done)
		if agreed, err := b.Exchange(why, stamp, part); !agreed {
			return false, err
		}
		for member, place := range places {
			copy(all[place*len(mine)+done:], b.shown(member, len(part)))
		}
	}
	return true, nil
}

// Broadcast copies the data of member root to the others.
func (b *Board) Broadcast(why wait.Reason, stamp uint64, data []byte, root int) (bool, error) {
	for done := 0; done == 0 || done < len(data); done += slotBytes {
		part, payload := chunk(data, done), []byte(nil)
		if b.me == root {
			payload = part
		}
		if agreed, err := b.Exchange(why, stamp, payload); !agreed {
			return false, err
		}
		if b.me != root {
			copy(part, b.shown(root, len(part)))
		}
	}
	return true, nil
}

// Allreduce combines the members' data in their order, so that all get the same bits.
func (b *Board) Allreduce(why wait.Reason, stamp uint64, u kernel.Update, data []byte) (bool, error) {
	if len(data) == 0 {
		return b.Exchange(why, stamp, nil)
	}
	members := len(b.panels)
	for done := 0; done < len(data); done += slotBytes {
		part := chunk(data, done)
		if agreed, err := b.Exchange(why, stamp, part); !agreed {
			return false, err
		}
		if members == 2 || members*len(part) <= flatReduceBytes {
			b.reduce(u, part, 0, len(part))
			continue
		}
		// Each member reduces a share, and a second round gathers the shares.
		size := u.Kind.Size()
		start := func(member int) int { return len(part) / size * member / members * size }
		b.reduce(u, part, start(b.me), start(b.me+1))
		if agreed, err := b.Exchange(why, stamp, part[start(b.me):start(b.me+1)]); !agreed {
			return false, err
		}
		for member := range members {
			copy(part[start(member):], b.shown(member, start(member+1)-start(member)))
		}
	}
	return true, nil
}

func (b *Board) reduce(u kernel.Update, part []byte, from, to int) {
	copy(part[from:to], b.shown(0, len(part))[from:to])
	for member := 1; member < len(b.panels); member++ {
		kernel.Combine(u, part[from:to], b.shown(member, len(part))[from:to])
	}
}

// Depart follows the last round. When it returns, this member's memory may be reused.
func (b *Board) Depart(why wait.Reason) error {
	for i, p := range b.panels {
		p.departed.Add(1)
		b.bells[i].Ring()
	}
	return b.waiter.Until(why, func() bool { return int(b.panels[b.me].departed.Load()) == len(b.panels) })
}
