package shm

import (
	"github.com/go-pgas/pgas/internal/kernel"
)

// Segment pairs a local slice with as many elements of a target, from Offset on.
type Segment[T kernel.Element] struct {
	Offset int
	Local  []T
}

// Single elements have loops of their own, since a loop that also makes calls keeps nothing in
// registers.

// PutSegments copies checked segments to there.
func PutSegments[T kernel.Element](there []T, segments []Segment[T]) {
	for i := 0; i < len(segments); i++ {
		for ; i < len(segments) && len(segments[i].Local) == 1; i++ {
			there[segments[i].Offset] = segments[i].Local[0]
		}
		if i < len(segments) && len(segments[i].Local) > 0 {
			kernel.Copy(kernel.Bytes(there[segments[i].Offset:]), kernel.Bytes(segments[i].Local))
		}
	}
}

// GetSegments fills checked segments from there.
func GetSegments[T kernel.Element](there []T, segments []Segment[T]) {
	for i := 0; i < len(segments); i++ {
		for ; i < len(segments) && len(segments[i].Local) == 1; i++ {
			segments[i].Local[0] = there[segments[i].Offset]
		}
		if i < len(segments) && len(segments[i].Local) > 0 {
			s := &segments[i]
			kernel.Copy(kernel.Bytes(s.Local), kernel.Bytes(there[s.Offset:][:len(s.Local)]))
		}
	}
}

// UpdateSegments applies an atomic operation to checked segments.
func UpdateSegments[T kernel.Element](m *Memory, by *Locker, u kernel.Update, segments []Segment[T]) error {
	size, address := uintptr(kernel.SizeOf[T]()), m.Address
	for len(segments) > 0 {
		var stripes stripeSet
		n, room := 0, uintptr(StripeBytes)
		for _, s := range segments[:min(len(segments), batchRuns)] {
			first, bytes := address+uintptr(s.Offset)*size, uintptr(len(s.Local))*size
			if bytes > room {
				break
			}
			stripes[uint8(first/StripeBytes)], stripes[uint8((first+bytes)/StripeBytes)] = 1, 1
			n, room = n+1, room-bytes
		}
		if n == 0 {
			local := kernel.Bytes(segments[0].Local)
			if err := m.Apply(by, u, local, nil, kernel.Rows{Dst: segments[0].Offset * int(size), Bytes: len(local), Count: 1}); err != nil {
				return err
			}
			segments = segments[1:]
			continue
		}
		if err := m.Locks.acquireAll(&stripes, by); err != nil {
			return err
		}
		updateSegments(kernel.Cast[T](m.Bytes), u, segments[:n])
		m.Locks.releaseAll(&stripes)
		segments = segments[n:]
	}
	return nil
}

func updateSegments[T kernel.Element](there []T, u kernel.Update, segments []Segment[T]) {
	if u.Op == AtomicGet {
		GetSegments(there, segments)
		return
	}
	scale, scaled := kernel.ValueOf[T](u.Scale), u.Op == kernel.ScaledSum
	for i := 0; i < len(segments); i++ {
		for ; scaled && i < len(segments) && len(segments[i].Local) == 1; i++ {
			there[segments[i].Offset] += kernel.Scaled(scale, segments[i].Local[0])
		}
		if i == len(segments) || len(segments[i].Local) == 0 {
			continue
		}
		switch s := &segments[i]; {
		case scaled:
			kernel.AddScaled(there[s.Offset:], scale, s.Local)
		case u.Op == kernel.Sum && len(s.Local) == 1:
			there[s.Offset] += s.Local[0]
		default:
			kernel.Combine(u, kernel.Bytes(there[s.Offset:]), kernel.Bytes(s.Local))
		}
	}
}
