package win

import (
	"bytes"
	"math"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/crossmem"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/settings"
	"github.com/go-pgas/pgas/internal/shm"
)

// This file reaches the ordinary memory of a rank on this host. An access goes to that rank's
// desk if it is waiting in the library, and otherwise by system calls. There an update reads,
// combines and writes back under the owner's stripe lock, like any other. Both ways say exactly how
// much they did, so after a failure pt2pt does the rest and nothing is applied twice.

const (
	crossBatchBytes = 64 << 20
	// The kernel pins pages for each run, so pt2pt is the faster for many short ones.
	crossFewRuns, crossShortRun = 16, 512
)

// crosses reports whether an access to a target that has a process goes by this file.
func (w *window) crosses(t *target, there *plan.Plan) bool {
	return w.suitsSystemCalls(t, there) || t.process.Works() && !t.peer.Pending() && w.visitor(t).Likely(there)
}

func (w *window) suitsSystemCalls(t *target, there *plan.Plan) bool {
	runs := there.Runs()
	return w.engines&settings.Pt2pt == 0 || t.process.Works() && (runs <= crossFewRuns || there.Size()/runs > crossShortRun)
}

func (w *window) visitor(t *target) *shm.Visitor { return w.group.Owner().Visitor(t.peer.Rank()) }

// crossTransfer performs a checked access.
func (w *window) crossTransfer(a *access, there *plan.Plan, local []byte, here *plan.Plan) error {
	reads, walk := shm.Reads(a.update.Op), here.Walk(0)
	offset, n := walk.Span()
	packed, inPlace := local[offset:][:n], n == here.Size()
	if !inPlace {
		space := getScratch()
		defer space.release()
		if packed = space.bytes(here.Size()); !reads {
			walk.Pack(packed, local)
		}
	}
	if !reads {
		return w.crossPacked(a, there, packed, nil)
	}
	err := w.crossPacked(a, there, nil, packed)
	if err == nil && !inPlace {
		walk.Unpack(local, packed)
	}
	return err
}

// crossPacked performs a checked access that has a packed operand, packed old values, or both.
func (w *window) crossPacked(a *access, there *plan.Plan, operand, old []byte) error {
	done, err := w.cross(a, there, operand, old, nil)
	if done == there.Size() || err != nil {
		return err
	}
	rest := *there
	if done > 0 {
		at := there.Walk(0)
		at.Skip(done)
		rest = plan.Irregular(a.update.Kind, at.AppendRuns(nil, math.MaxInt, math.MaxInt))
	}
	here := plan.Contiguous(a.update.Kind, rest.Size())
	switch {
	case old == nil:
		return w.send(a, &rest, operand[done:], &here)
	case shm.Reads(a.update.Op):
		return w.send(a, &rest, old[done:], &here)
	}
	return a.target.peer.Stream().Fetch(a.wire(), &rest, operand[min(done, len(operand)):], old[done:])
}

// cross does as much of an access as it can, in whole elements, and returns how many bytes that
// is. If expected is not nil, the access is a compare-and-swap.
func (w *window) cross(a *access, there *plan.Plan, operand, old, expected []byte) (done int, err error) {
	t := a.target
	if err := t.settle(); err != nil {
		return 0, err
	}
	ask := func() (int, error) {
		return w.visitor(t).Ask(&shm.Access{
			Key: t.key, Update: a.update, Base: a.start + a.base, Layout: there, Operand: operand, Old: old, Expected: expected,
		})
	}
	// A detach waits for the request in hand, so only a series of them needs a pin to be done whole.
	single := shm.OneRequest(there)
	if single {
		if done, err = ask(); done > 0 || err != nil {
			return done, err
		}
	}
	if w.dynamic != nil {
		users, err := w.pinRegion(a)
		if err != nil {
			return 0, err
		}
		defer atomic.AddInt64(users, -1)
	}
	if !single {
		done, err = ask()
	}
	if done == there.Size() || err != nil || !w.suitsSystemCalls(t, there) {
		return done, err
	}
	return w.crossBySystemCalls(a, there, done, operand, old, expected)
}

// crossBySystemCalls goes on with an access of which some bytes are done.
func (w *window) crossBySystemCalls(a *access, there *plan.Plan, done int, operand, old, expected []byte) (_ int, err error) {
	var room [crossmem.MaxRuns]plan.Run
	t, op, at := a.target, a.update.Op, there.Walk(a.base)
	for at.Skip(done); at.Left() > 0 && err == nil && t.process.Works(); {
		runs, n := nextBatch(room[:0], &at, t, a.update)
		var moved int
		switch op {
		case shm.Put:
			moved = t.process.Write(operand[done:][:n], t.Address, runs)
		case shm.Get:
			moved = t.process.Read(old[done:][:n], t.Address, runs)
		default:
			moved, err = w.crossUpdate(a, runs, n, part(operand, done, n), part(old, done, n), expected)
		}
		if moved < n {
			done += moved &^ (a.update.Kind.Size() - 1)
			break
		}
		done += n
	}
	if err == nil && done < there.Size() && w.engines&settings.Pt2pt == 0 {
		err = w.unreachable(a.rank)
	}
	return done, err
}

func part(packed []byte, from, n int) []byte {
	if packed == nil {
		return nil
	}
	return packed[from:][:n]
}

// nextBatch passes and returns the runs for one call, and their bytes. Those of an atomic operation
// begin in one stripe and do not overlap.
func nextBatch(runs []plan.Run, at *plan.Cursor, t *target, u kernel.Update) ([]plan.Run, int) {
	total, element, atomic := 0, u.Kind.Size(), u.Op != shm.Put && u.Op != shm.Get
	for at.Left() > 0 && len(runs) < cap(runs) && total < crossBatchBytes {
		offset, n := at.Span()
		n = min(n, crossBatchBytes-total)
		if atomic {
			if last := len(runs) - 1; last >= 0 && (offset < runs[last].Offset+runs[last].Bytes || t.LockAt(offset) != t.LockAt(runs[0].Offset)) {
				break
			}
			n = min(n, (t.StripeRoom(offset)+element-1)&-element)
		}
		at.Skip(n)
		runs, total = append(runs, plan.Run{Offset: offset, Bytes: n}), total+n
	}
	return runs, total
}

// crossUpdate applies an atomic operation to a batch of n bytes, and returns how many it did.
func (w *window) crossUpdate(a *access, runs []plan.Run, n int, operand, old, expected []byte) (int, error) {
	t, space := a.target, getScratch()
	defer space.release()
	both, lock := space.bytes(2*n), t.LockAt(runs[0].Offset)
	before, after := both[:n], both[n:]
	if err := lock.Acquire(w.locker); err != nil {
		return 0, err
	}
	defer lock.ReleaseFenced()
	if t.process.Read(before, t.Address, runs) < n {
		return 0, nil
	}
	copy(old, before)
	if operand == nil || expected != nil && !bytes.Equal(before, expected) {
		return n, nil
	}
	copy(after, before)
	kernel.Combine(a.update, after, operand)
	moved := t.process.Write(after, t.Address, runs)
	// An element that straddles two pages may be half written. It gets its old bytes back.
	if torn := moved % a.update.Kind.Size(); torn > 0 {
		start := moved - torn
		for ; start >= runs[0].Bytes; runs = runs[1:] {
			start -= runs[0].Bytes
		}
		if t.process.Write(before[moved-torn:moved], t.Address, []plan.Run{{Offset: runs[0].Offset + start, Bytes: torn}}) < torn {
			return 0, fault.Engine.Errorf("process_vm_writev failed in the middle of an element of rank %d", a.rank)
		}
	}
	return moved, nil
}
