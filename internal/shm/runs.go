package shm

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// updateRuns applies an atomic operation that writes between packed and runs placed at origin,
// and returns how many bytes that was.
func (m *Memory) updateRuns(by *Locker, u kernel.Update, origin int, runs []plan.Run, packed []byte) (done int, err error) {
	for address := m.Address + uintptr(origin); len(runs) > 0; {
		var stripes stripeSet
		n, total := 0, 0
		for _, run := range runs[:min(len(runs), batchRuns)] {
			if total+run.Bytes > StripeBytes {
				break
			}
			first := address + uintptr(run.Offset)
			stripes[stripeOf(first)], stripes[stripeOf(first+uintptr(run.Bytes))] = 1, 1
			n, total = n+1, total+run.Bytes
		}
		if n == 0 {
			n, total = 1, runs[0].Bytes
			err = m.Apply(by, u, packed, nil, kernel.Rows{Dst: origin + runs[0].Offset, Src: done, Bytes: total, Count: 1})
		} else if err = m.Locks.acquireAll(&stripes, by); err == nil {
			combineRuns(u, m.Bytes, origin, runs[:n], packed[done:])
			m.Locks.releaseAll(&stripes)
		}
		if err != nil {
			return 0, err
		}
		runs, done = runs[n:], done+total
	}
	return done, nil
}

func combineRuns(u kernel.Update, there []byte, origin int, runs []plan.Run, packed []byte) {
	for len(runs) > 0 {
		n := addElements(u, there, origin, runs, packed)
		if runs, packed = runs[n:], packed[n*u.Kind.Size():]; len(runs) > 0 {
			kernel.Combine(u, there[origin+runs[0].Offset:], packed[:runs[0].Bytes])
			runs, packed = runs[1:], packed[runs[0].Bytes:]
		}
	}
}

// addElements does the leading runs that add a single number, for which a kernel call would cost
// many times the sum. It returns how many they are.
func addElements(u kernel.Update, there []byte, origin int, runs []plan.Run, packed []byte) int {
	if u.Op != kernel.Sum && u.Op != kernel.ScaledSum || runs[0].Bytes != u.Kind.Size() {
		return 0
	}
	switch u.Kind {
	case kernel.Float64:
		return addElementsOf[float64](u, there, origin, runs, packed)
	case kernel.Float32:
		return addElementsOf[float32](u, there, origin, runs, packed)
	case kernel.Complex128:
		return addElementsOf[complex128](u, there, origin, runs, packed)
	case kernel.Complex64:
		return addElementsOf[complex64](u, there, origin, runs, packed)
	case kernel.Int64, kernel.Uint64: // signed and unsigned integers wrap alike
		return addElementsOf[int64](u, there, origin, runs, packed)
	case kernel.Int32, kernel.Uint32:
		return addElementsOf[int32](u, there, origin, runs, packed)
	default:
		return 0
	}
}

func addElementsOf[T kernel.Number](u kernel.Update, there []byte, origin int, runs []plan.Run, packed []byte) int {
	size, values := kernel.SizeOf[T](), kernel.Cast[T](packed)
	scale, scaled := kernel.ValueOf[T](u.Scale), u.Op == kernel.ScaledSum
	for i, run := range runs {
		if run.Bytes != size {
			return i
		}
		value, at := values[i], origin+run.Offset
		if scaled {
			value = kernel.Scaled(scale, value)
		}
		kernel.Cast[T](there[at : at+size])[0] += value // in a window of bytes it may lie at any offset
	}
	return len(runs)
}
