package job

import (
	"cmp"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/wait"
	"github.com/go-pgas/pgas/slab"
)

// Withdraw ends exposures: it refuses new operations, completes the others on all members, and
// only then frees the memory. It is collective. If it fails and the job goes on, nothing changes.
//
// A member whose other goroutines use an exposure does not refuse them before it knows that all
// members are in this call. That takes a second exchange, which is spared when no member needs it.
func (g *Group) Withdraw(call Call, all ...*Exposure) error {
	r := g.rank
	defer r.guard.Leave(r.guard.Enter())
	if err := r.Waiter.Err(); err != nil {
		return fault.In(call.Name, err)
	}
	sig, private := signature{pattern: free, bytes: len(all)}, true
	for _, x := range all {
		sig.argument = sig.argument*1_000_003 + x.Serial
		private = private && x.Guard.Private() && (x.Annex == nil || x.Annex.Guard.Private())
		call.Err = cmp.Or(call.Err, x.checkNotLent())
	}
	refused, undecided := 0, [1]byte{1}
	if private && call.Err == nil {
		refused, call.Err = r.quiesce(all)
		undecided[0] = 0
	}
	err := g.run(&call, sig, func(why wait.Reason, stamp uint64) (bool, error) {
		return g.allreduce(why, stamp, kernel.Update{Op: kernel.BitOr, Kind: kernel.Uint8}, undecided[:])
	})
	if err == nil && undecided[0] != 0 {
		if !private {
			refused, call.Err = r.quiesce(all)
		}
		err = g.agree(&call, sig)
	}
	if err != nil {
		for _, x := range all[:refused] {
			for ; x != nil; x = x.Annex {
				x.Guard.Readmit()
			}
		}
		return err
	}
	g.windows.Add(-int64(len(all)))
	for _, x := range all {
		for ; x != nil; x = x.Annex {
			err = cmp.Or(err, r.retire(x))
		}
	}
	return fault.In(call.Name, err)
}

func (x *Exposure) checkNotLent() error {
	if x.Lent.Load() > 0 {
		return fault.Argument.Errorf("its local data is still lent to a callback or loop")
	}
	return nil
}

// quiesce refuses new operations and completes the others. It returns how many of the exposures
// it refused, even after an error.
func (r *Rank) quiesce(all []*Exposure) (refused int, err error) {
	for _, x := range all {
		if !x.Guard.Refuse() {
			return refused, fault.Freed
		}
		refused++
		if err := x.checkNotLent(); err != nil {
			return refused, err
		}
		if x.Annex != nil {
			x.Annex.Guard.Refuse()
		}
		r.self.Bell.Ring() // ends the waits on its memory
		for ; x != nil; x = x.Annex {
			x.Guard.Drain()
		}
	}
	return refused, r.Endpoint.FenceAll()
}

func (r *Rank) retire(x *Exposure) error {
	r.exposures.remove(x)
	if x.borrows {
		x.borrows = false
		r.GiveBack(x.Memory.Bytes)
	}
	err := r.allocator.Free(x.piece)
	x.piece = slab.Piece{}
	return classify(err)
}
