package job

import (
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/profile"
	"github.com/go-pgas/pgas/internal/shm"
	"github.com/go-pgas/pgas/internal/wait"
)

// Every collective takes the same three steps, whatever it carries: the members of each host meet
// on their board, the hosts' first members combine by recursive doubling, and each tells its host
// the result. Every step carries a stamp of the call. So members that make different calls still
// meet, and all find out.

// Agree is a barrier that fails on all members if their calls differ or one of them has an error.
func (g *Group) Agree(call Call) error { return g.agree(&call, signature{pattern: barrier}) }

func (g *Group) agree(call *Call, sig signature) error {
	return g.run(call, sig, func(why wait.Reason, stamp uint64) (bool, error) {
		if g.board != nil && len(g.heads) == 1 {
			return g.board.Exchange(why, stamp, nil)
		}
		return g.allreduce(why, stamp, kernel.Update{}, nil)
	})
}

// Allreduce combines the members' data, and gives all of them the same bits.
func (g *Group) Allreduce(call Call, op kernel.Op, kind kernel.Kind, data []byte) error {
	if call.Err == nil && (!op.Supports(kind) || op == kernel.ScaledSum || op >= kernel.Replace) {
		call.Err = fault.Type.Errorf("%v is no reduction of %v", op, kind)
	}
	return g.run(&call, signature{allreduce, kind, len(data), int(op)}, func(why wait.Reason, stamp uint64) (bool, error) {
		u := kernel.Update{Op: op, Kind: kind}
		agreed, err := g.allreduce(why, stamp, u, data)
		if agreed && len(g.members) == 1 && op >= kernel.AbsMin && op <= kernel.LogicalXor {
			u.Op = min(op, kernel.LogicalOr)
			kernel.Combine(u, data, data) // a lone value, too, becomes a magnitude or a truth value
		}
		return agreed, err
	})
}

// Broadcast copies the data of member root to the others.
func (g *Group) Broadcast(call Call, kind kernel.Kind, data []byte, root int) error {
	if call.Err == nil {
		call.Err = g.Check(root)
	}
	return g.run(&call, signature{broadcast, kind, len(data), root}, func(why wait.Reason, stamp uint64) (bool, error) {
		return g.broadcast(why, stamp, data, root)
	})
}

// Allgather copies each member's bytes, of which all have equally many, to its place in all.
func (g *Group) Allgather(call Call, kind kernel.Kind, mine, all []byte) error {
	return g.run(&call, signature{allgather, kind, len(mine), 0}, func(why wait.Reason, stamp uint64) (bool, error) {
		return g.allgather(why, stamp, mine, all)
	})
}

func (g *Group) reason(call string) wait.Reason { return wait.Reason{Call: call, Passive: g.passive} }

func (g *Group) run(call *Call, sig signature, steps func(why wait.Reason, stamp uint64) (agreed bool, err error)) error {
	if !g.state.CompareAndSwap(groupIdle, groupBusy) {
		if g.state.Load() == groupFreed {
			return fault.In(call.Name, g.errFreed())
		}
		return fault.In(call.Name, fault.Mismatch.Errorf("another goroutine of this rank is in a collective of the group"))
	}
	r := g.rank
	if r.Profile != nil {
		defer r.Profile.Begin(profile.Operation{Name: call.Name, Peer: profile.NoPeer, Bytes: sig.bytes}).End()
	}
	defer r.guard.Leave(r.guard.Enter())
	err := r.Waiter.Err() // never nil once the guard is closed
	if err == nil {
		var agreed bool
		if agreed, err = steps(g.reason(call.Name), call.stamp(sig)); !agreed && err == nil {
			err = g.diagnose(call, sig)
		}
	}
	g.state.Store(groupIdle)
	return fault.In(call.Name, err)
}

// allreduce with no data is a barrier.
func (g *Group) allreduce(why wait.Reason, stamp uint64, u kernel.Update, data []byte) (agreed bool, err error) {
	agreed = stamp != shm.Trouble
	if g.board != nil {
		agreed, err = g.board.Allreduce(why, stamp, u, data)
	}
	if len(g.heads) == 1 || err != nil {
		return agreed, err
	}
	return g.combineInPieces(why, stampIf(agreed, stamp), data, data, func(low, high []byte) []byte {
		if len(low) > 0 && len(low) == len(high) {
			kernel.Combine(u, low, high)
		}
		return low
	})
}

func (g *Group) broadcast(why wait.Reason, stamp uint64, data []byte, root int) (agreed bool, err error) {
	source := slices.Index(g.locals, root)
	var held []byte // by this host
	if source >= 0 {
		held = data
	}
	if agreed = stamp != shm.Trouble; g.board != nil {
		agreed, err = g.board.Broadcast(why, stamp, held, max(source, 0))
	}
	if len(g.heads) == 1 || err != nil {
		return agreed, err
	}
	// At most one side of each exchange holds the data, so it travels as down a binomial tree.
	return g.combineInPieces(why, stampIf(agreed, stamp), held, data, concatenate)
}

func (g *Group) allgather(why wait.Reason, stamp uint64, mine, all []byte) (agreed bool, err error) {
	if len(g.heads) == 1 {
		return g.gatherHost(why, stamp, mine, all)
	}
	// The result stays as it is until the hosts agree.
	n, sorted := len(mine), mail.Buffer(len(all))[:len(all)]
	defer mail.Recycle(sorted)
	if agreed, err = g.gatherHost(why, stamp, mine, sorted); err != nil {
		return false, err
	}
	for i, member := range g.locals { // which ascend, so none is overwritten before it moves
		copy(sorted[i*n:], sorted[member*n:][:n])
	}
	if agreed, err = g.combineHosts(why, stampIf(agreed, stamp), sorted[:len(g.locals)*n], sorted, concatenate); agreed {
		for i, member := range g.byHost {
			copy(all[member*n:], sorted[i*n:][:n])
		}
	}
	return agreed, err
}

// gatherHost is allgather among the members of the caller's host.
func (g *Group) gatherHost(why wait.Reason, stamp uint64, mine, all []byte) (agreed bool, err error) {
	if g.board != nil {
		return g.board.Allgather(why, stamp, mine, all, g.locals)
	}
	copy(all[g.me*len(mine):], mine)
	return stamp != shm.Trouble, nil
}

func concatenate(low, high []byte) []byte {
	return append(mail.Grow(low, len(low)+len(high)+stampBytes), high...)
}

func stampIf(agreed bool, stamp uint64) uint64 {
	if agreed {
		return stamp
	}
	return shm.Trouble
}

// pieceBytes, with a stamp, fill a buffer that stays in cache. They are whole elements of any kind.
const pieceBytes = 256<<10 - 16

// combineInPieces is combineHosts for hosts that hold either nothing or as much as the result, which
// so needs buffers for only one piece. Calls that differ are found out by the first.
func (g *Group) combineInPieces(why wait.Reason, stamp uint64, held, result []byte, merge func(low, high []byte) []byte) (bool, error) {
	for {
		n := min(len(result), pieceBytes)
		agreed, err := g.combineHosts(why, stamp, held[:min(len(held), n)], result[:n], merge)
		if !agreed || err != nil || n == len(result) {
			return agreed, err
		}
		held, result = held[min(len(held), n):], result[n:]
	}
}

// combineHosts is the second and third step: it merges what each host holds, in their order, and
// puts that in result on every member.
func (g *Group) combineHosts(why wait.Reason, stamp uint64, held, result []byte, merge func(low, high []byte) []byte) (bool, error) {
	if g.local == 0 {
		merged, err := g.double(why, stamp, append(mail.Buffer(len(held)+stampBytes), held...), merge)
		if err != nil {
			return false, err
		}
		if stamp = stampIf(merged.stamp == stamp && len(merged.data) == len(result), stamp); stamp != shm.Trouble {
			copy(result, merged.data)
		}
		mail.Recycle(merged.data)
	}
	if g.board == nil {
		return stamp != shm.Trouble, nil
	}
	return g.board.Broadcast(why, stamp, result, 0)
}
