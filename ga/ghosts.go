package ga

import (
	"cmp"
	"errors"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// UpdateGhosts copies to each ghost cell, corners included, the element that it stands for
// (GA_Update_ghosts). Ghosts beyond an edge that is not [Periodic] are left alone, so they can hold
// boundary values. It is collective.
func (a *Array[T]) UpdateGhosts() error {
	call, err := a.beginGhosts("ga.UpdateGhosts")
	if err != nil {
		return err
	}
	call.Err = a.startExchange()
	return a.finishExchange(call)
}

// StartGhosts begins an [Array.UpdateGhosts] (NGA_Update_ghosts_nb). Until [Array.FinishGhosts] the
// array's elements may be read but not written, and its ghosts are undefined. It is collective.
func (a *Array[T]) StartGhosts() error {
	if _, err := a.beginGhosts("ga.StartGhosts"); err != nil {
		return err
	}
	err := a.startExchange()
	a.exchange.err = err // all ranks hear of it when they finish
	return nil
}

// FinishGhosts completes the update that [Array.StartGhosts] began. It is collective.
func (a *Array[T]) FinishGhosts() error {
	call := comm.Call{Name: "ga.FinishGhosts", Detail: a.label, Err: a.checkGhosts(true)}
	if call.Err != nil {
		return a.open(call) // so that the other ranks hear of it
	}
	call.Err = a.exchange.err
	return a.finishExchange(call)
}

// GhostWidths returns the width of the ghosts on each axis, which is 0 where there are none
// (GA_Has_ghosts).
func (a *Array[T]) GhostWidths() []int {
	widths := make([]int, len(a.shape))
	if a.usable() == nil && !a.isPatch && a.dist.halo != nil {
		copy(widths, a.dist.halo.width[:])
	}
	return widths
}

// AccessGhosts is [Array.Access] with the ghosts around each block's data (NGA_Access_ghosts). The
// box is still that of the block alone, whose first element is at index [Array.GhostWidths] of the
// data.
func (a *Array[T]) AccessGhosts(use func(box Box, data strided.Block[T]) error) error {
	if err := a.hasGhosts(); err != nil {
		return a.failed("AccessGhosts", err)
	}
	return a.lend("AccessGhosts", &a.dist.halo.width, use)
}

func (a *Array[T]) hasGhosts() error {
	switch err := a.usable(); {
	case err != nil:
		return err
	case a.isPatch:
		return fault.Argument.Errorf("a patch has no ghosts")
	case a.dist.halo == nil:
		return fault.Argument.Errorf("it was made without Ghosts")
	}
	return nil
}

// checkGhosts returns an error unless the array has ghosts whose update has started, or has not.
func (a *Array[T]) checkGhosts(started bool) error {
	err := a.hasGhosts()
	if running := a.exchange != nil && a.exchange.running; err == nil && running && !started {
		err = fault.Epoch.Errorf("StartGhosts has had no FinishGhosts")
	} else if err == nil && !running && started {
		err = fault.Epoch.Errorf("there has been no StartGhosts")
	}
	return a.named(err)
}

// beginGhosts waits until all ranks have finished writing.
func (a *Array[T]) beginGhosts(name string) (comm.Call, error) {
	call := comm.Call{Name: name, Detail: a.label, Err: a.checkGhosts(false)}
	return call, a.open(call)
}

// ghostExchange is an update of ghosts, worked out once. A rank gets what mapped memory holds by
// itself. With each other partner it swaps one message, which travels along with the closing barrier
// and so costs no round trip.
type ghostExchange[T Number] struct {
	direct   []ghostMove
	partners []ghostPartner[T]
	running  bool
	err      error // of a split update's first half
}

type ghostPartner[T Number] struct {
	rank     int
	in, out  []ghostMove
	buffer   []T // long enough for either message
	expected job.Receiving
}

func (a *Array[T]) planExchange() *ghostExchange[T] {
	x, remote := new(ghostExchange[T]), a.memory.Window().Remote
	in, out := a.dist.ghostMoves(remote)
	for len(in) > 0 {
		rank, n := in[0].from.rank, 1
		for n < len(in) && in[n].from.rank == rank {
			n++
		}
		if remote(rank) {
			p := ghostPartner[T]{rank: rank, in: in[:n], out: out[:n]}
			p.buffer = make([]T, max(elementsOf(p.in), elementsOf(p.out)))
			x.partners, out = append(x.partners, p), out[n:]
		} else {
			x.direct = append(x.direct, in[:n]...)
		}
		in = in[n:]
	}
	return x
}

func elementsOf(moves []ghostMove) (n int) {
	for _, move := range moves {
		n += boundedProduct(move.shape)
	}
	return n
}

func (a *Array[T]) startExchange() error {
	if a.exchange == nil {
		a.exchange = a.planExchange()
	}
	x, group := a.exchange, (*job.Group)(a.rt.Comm())
	x.running = true
	for i := range x.partners {
		x.partners[i].expected = group.ExpectPartner(x.partners[i].rank)
	}
	return a.memory.Window().Borrow(func(storage []T) (err error) {
		for i := range x.partners {
			p := &x.partners[i]
			n, packErr := p.convey(storage, p.out, true)
			err = cmp.Or(err, packErr, group.SendPartner(p.rank, kernel.Bytes(p.buffer[:n])))
		}
		for i := 0; i < len(x.direct) && err == nil; i++ {
			move := &x.direct[i]
			ghosts := strided.Block[T]{Data: storage[move.to.offset:], Shape: move.shape, Strides: move.to.strides}
			err = a.memory.At(move.from.rank).Add(move.from.offset).DoS(win.Get, 0, &ghosts, move.from.strides)
		}
		return err
	})
}

// finishExchange ends an update. Its barrier need not follow the unpacking, since no other rank
// reads ghosts, and what is left can fail only with the job.
func (a *Array[T]) finishExchange(call comm.Call) error {
	x, err := a.exchange, a.rt.Agree(call)
	x.running = errors.Is(err, fault.Mismatch) // then it is still running on the ranks in another call
	if err != nil || len(x.partners) == 0 {
		return err
	}
	return fault.In(call.Name, a.memory.Window().Borrow(func(storage []T) error {
		for i := range x.partners {
			p := &x.partners[i]
			if _, _, _, err := p.expected.Wait(call.Name, kernel.Uint8, kernel.Bytes(p.buffer)); err != nil {
				return err
			}
			if _, err := p.convey(storage, p.in, false); err != nil {
				return err
			}
		}
		return nil
	}))
}

// convey packs the sources of moves into the buffer, or unpacks it to their destinations. It
// returns the number of elements.
func (p *ghostPartner[T]) convey(storage []T, moves []ghostMove, packing bool) (n int, err error) {
	for i := 0; i < len(moves) && err == nil; i++ {
		move := &moves[i]
		packed := strided.Block[T]{Data: p.buffer[n:], Shape: move.shape}
		if n += packed.Len(); packing {
			err = strided.Copy(packed, strided.Block[T]{Data: storage[move.from.offset:], Shape: move.shape, Strides: move.from.strides})
		} else {
			err = strided.Copy(strided.Block[T]{Data: storage[move.to.offset:], Shape: move.shape, Strides: move.to.strides}, packed)
		}
	}
	return n, err
}
