package win

import (
	"encoding/binary"
	"math"

	"github.com/go-pgas/pgas/internal/guard"
	"github.com/go-pgas/pgas/internal/kernel"
)

// FetchAdd is [Window.FetchAndOp] with [Sum].
func (w *Window[T]) FetchAdd(value T, rank, offset int) (old T, err error) {
	if kernel.IsComplex[T]() {
		return w.FetchAndOp(Sum, value, rank, offset)
	}
	bits, err := w.addOne(kernel.KindOf[T](), kernel.ScalarOf(value).First, rank, offset, true)
	return kernel.ValueOf[T](kernel.Scalar{First: bits}), err
}

// addOne adds a real element, which is the start of the bytes of value, and returns the old one in
// the same way if fetch is set.
func (w *window) addOne(kind kernel.Kind, value uint64, rank, offset int, fetch bool) (old uint64, err error) {
	pin := w.home.Guard.EnterAs(guard.Caller())
	if t := w.ready(rank); t != nil {
		base, ok := t.holds(kind, offset, kind.Size())
		if !ok && w.dynamic != nil {
			t, base, ok = w.regionHolds(kind, rank, offset, kind.Size())
		}
		if ok {
			if element, lock := t.Bytes[base:], t.LockAt(base); lock.Try(w.locker) {
				switch order := binary.NativeEndian; kind {
				case kernel.Float64:
					old = order.Uint64(element)
					order.PutUint64(element, math.Float64bits(math.Float64frombits(old)+math.Float64frombits(value)))
				case kernel.Int64, kernel.Uint64:
					old = order.Uint64(element)
					order.PutUint64(element, old+value)
				default:
					old = addNarrow(kind, element, value)
				}
				lock.ReleaseFenced()
				w.home.Guard.Leave(pin)
				return old, nil
			}
		}
	}
	return w.addOneInFull(pin, kind, value, rank, offset, fetch)
}

func addNarrow(kind kernel.Kind, element []byte, value uint64) (old uint64) {
	switch kind {
	case kernel.Float32:
		return fetchAdd[float32](element, value)
	case kernel.Int32, kernel.Uint32:
		return fetchAdd[uint32](element, value)
	case kernel.Int16, kernel.Uint16:
		return fetchAdd[uint16](element, value)
	}
	return fetchAdd[uint8](element, value)
}

func fetchAdd[T Element](element []byte, value uint64) uint64 {
	p := &kernel.Cast[T](element)[0]
	old := *p
	*p += kernel.ValueOf[T](kernel.Scalar{First: value})
	return kernel.ScalarOf(old).First
}

func (w *window) addOneInFull(pin guard.Pin, kind kernel.Kind, value uint64, rank, offset int, fetch bool) (old uint64, err error) {
	u, operand := kernel.Update{Op: kernel.Sum, Kind: kind}, kernel.BytesOf(&value)[:kind.Size()]
	if !fetch {
		return 0, w.doInFull(pin, u, operand, rank, offset)
	}
	err = w.fetchOne(pin, u, operand, kernel.BytesOf(&old)[:kind.Size()], rank, offset)
	return old, err
}
