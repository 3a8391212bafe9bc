package datatype_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/datatype"
	"github.com/go-pgas/pgas/internal/jobtest"
	"github.com/go-pgas/pgas/win"
)

// apply is an operation on int32 between two type maps, one element at a time in list order.
func apply(op win.Op, dst []byte, to typeMap, src []byte, from typeMap) {
	order := binary.NativeEndian
	for i := 0; i < len(to.bytes); i += 4 {
		value := order.Uint32(src[from.bytes[i]:])
		if op == win.Sum {
			value += order.Uint32(dst[to.bytes[i]:])
		}
		order.PutUint32(dst[to.bytes[i]:], value)
	}
}

func TestTransfersBetweenRandomTypes(t *testing.T) {
	const windowBytes, mostBytes = 1 << 16, 1 << 14
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		w, err := win.Allocate[byte](r.Comm, windowBytes)
		r.NoError(err)
		r.NoError(w.LockAll())
		peer, types, tried := 1-r.Rank(), samples(4), 0
		for seed := 10_000 * r.Rank(); tried < 200; seed += 2 {
			a, b := types.Example(seed), types.Example(seed+1)
			if a.Size()*b.Size() == 0 || a.Size()*b.Size() > mostBytes {
				continue
			}
			origin, originSpan := repeated(a, b.Size()/4)
			target, targetSpan := repeated(b, a.Size()/4)
			if max(originSpan, targetSpan) > windowBytes {
				continue
			}
			tried++
			for _, op := range []win.Op{win.Put, win.Get, win.Sum, win.Replace, win.AtomicGet} {
				here, there := noise(seed, originSpan), noise(-seed-99, targetSpan)
				r.NoError(w.Put(there, peer, 0))
				wantHere, wantThere := slices.Clone(here), slices.Clone(there)
				if op.Reads() {
					apply(op, wantHere, origin.model, there, target.model)
				} else {
					apply(op, wantThere, target.model, here, origin.model)
				}
				from, to := win.Origin[byte]{Data: here, Type: &origin.Type}, win.Target{Rank: peer, Type: &target.Type}
				if tried%2 == 0 {
					r.NoError(w.Transfer(op, from, to))
				} else {
					var request win.Request
					r.NoError(w.Start(&request, op, from, to))
					r.NoError(request.Wait())
				}
				r.NoError(w.Get(there, peer, 0))
				r.True(slices.Equal(wantHere, here) && slices.Equal(wantThere, there), "%v from %s to %s", op, a.text, b.text)
			}
		}
		r.NoError(w.UnlockAll())
		r.NoError(w.Free())
	})
}

func TestAccumulateRefusesBytesThatSplitElements(t *testing.T) {
	jobtest.Each(t, 2, func(r *jobtest.Rank) {
		w, err := win.Allocate[byte](r.Comm, 16)
		r.NoError(err)
		r.NoError(w.LockAll())
		whole, split := datatype.Of[float64](), datatype.Vector(8, 1, 2, datatype.Of[byte]())
		for _, sides := range [][2]*datatype.Type{{&whole, &split}, {&split, &whole}} {
			err := w.Transfer(win.Sum, win.Origin[byte]{Data: noise(1, 16), Type: sides[0]}, win.Target{Rank: 1 - r.Rank(), Type: sides[1]})
			r.ErrorIs(err, comm.ErrType)
		}
		r.NoError(w.UnlockAll())
		r.NoError(r.Barrier())
		r.Equal(make([]byte, 16), w.Local())
	})
}
