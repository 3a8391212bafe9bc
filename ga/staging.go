package ga

import (
	"cmp"
	"sync"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/strided"
	"github.com/go-pgas/pgas/win"
)

// A blocking get of several remote pieces should cost one round trip, not one each. Non-blocking
// gets would move the caller's buffer to the heap, so the pieces land in a stage first.

const (
	stageBytes = 512 << 10
	// stagedPieceBytes is the piece for which the extra copy costs as much as a round trip.
	stagedPieceBytes = 64 << 10
)

type stage struct {
	bytes   [stageBytes]byte
	pending win.Request
}

var stages = sync.Pool{New: func() any { return new(stage) }}

func (a *Array[T]) worthStaging(w *walk) bool {
	return a.memory.Window().Remote(w.rank) && w.length() <= stagedPieceBytes/kernel.SizeOf[T]()
}

// getTogether gets the rest of a walk's pieces, as many at once as the stage holds.
func (a *Array[T]) getTogether(w *walk, data []T, strides []int) (err error) {
	s, dims := stages.Get().(*stage), len(strides)
	for more := true; more; {
		again, pieces, room := *w, 0, kernel.Cast[T](s.bytes[:])
		for ; more && err == nil && len(kernel.Bytes(room)) >= stagedPieceBytes; more, pieces = w.next(), pieces+1 {
			if !a.worthStaging(w) {
				err = a.doPiece(w, win.Get, 0, data, strides)
				continue
			}
			err = a.memory.At(w.rank).Add(w.offset).StartS(&s.pending, win.Get, 0, room[:w.length()], w.shape[:dims], nil, w.strides[:dims])
			room = room[w.length():]
		}
		err = cmp.Or(err, s.pending.Wait())
		for room = kernel.Cast[T](s.bytes[:]); pieces > 0 && err == nil; pieces-- {
			if shape := again.shape[:dims]; a.worthStaging(&again) {
				err = strided.Copy(strided.Block[T]{Data: data[again.within(strides):], Shape: shape, Strides: strides}, strided.Block[T]{Data: room, Shape: shape})
				room = room[again.length():]
			}
			again.next()
		}
		if err != nil {
			return err // a failed get may still write to the stage, which so is not reused
		}
	}
	stages.Put(s)
	return nil
}
