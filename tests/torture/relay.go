package torture

import (
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/gatest"
	"github.com/go-pgas/pgas/win"
)

// relay is the phase that checks order and fences. A rank writes a box and signals the next, which
// reads the box and then writes another. The box is often on a third rank.
func (r *trial[T]) relay() error {
	return r.inEpoch("relay", func() error {
		writer, budget := r.common.IntN(r.Size()), 4096+2*len(r.model)
		for hops := 1 + r.common.IntN(24); hops > 0 && budget > 0; hops-- {
			reader, t := r.common.IntN(r.Size()), r.ofBox(r.boxIn(r.common, gatest.Whole(r.shape)))
			if err := r.hop(writer, reader, t); err != nil {
				return within(err, "from rank %d to rank %d", writer, reader)
			}
			writer, budget = reader, budget-len(t.offsets)
		}
		return nil
	})
}

func (r *trial[T]) hop(writer, reader int, t *transfer[T]) error {
	t.op, t.nonblocking = win.Put, oneIn(r.common, 3)
	// A flag follows earlier writes to its own rank with no fence, whatever window they are in.
	byFlag := oneIn(r.common, 2)
	ordered := byFlag && r.byRank && t.box.Lo[0] == reader && !t.nonblocking
	if byFlag {
		r.signals++
	}
	operands := values[T](generator(r.common.Uint64()), len(t.offsets))
	if r.Rank() == 0 { // one rank speaks for all when the models are merged
		for i, offset := range t.offsets {
			r.model[offset] = operands[i]
		}
	}
	if r.Rank() == writer {
		err := r.start(r.private, t, operands)
		if err == nil && !ordered {
			err = r.store.fence(r.private)
		}
		if err == nil {
			err = inTurn(func() error { return t.finish(r.shape) }, func() error { return r.signal(reader, byFlag) })
		}
		if err != nil {
			return err
		}
	}
	if r.Rank() != reader {
		return nil
	}
	if err := r.awaitSignal(writer, byFlag); err != nil {
		return err
	}
	return r.do(r.private, &transfer[T]{op: win.Get, box: t.box, offsets: t.offsets, want: operands}, nil)
}

func (t *team) signal(to int, byFlag bool) error {
	if byFlag {
		return t.flags.At(to).PutFlag(nil, t.flags.At(to), t.signals)
	}
	return comm.Send(t.Comm(), []byte{}, to, 0)
}

func (t *team) awaitSignal(from int, byFlag bool) error {
	if byFlag {
		return t.flags.At(t.Rank()).WaitFor(t.signals)
	}
	_, err := comm.Recv(t.Comm(), []byte{}, from, 0)
	return err
}
