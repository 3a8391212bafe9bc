package shm

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// ApplyNest is [Memory.Apply] for each turn of some loops, which it may change.
func (m *Memory) ApplyNest(by *Locker, u *kernel.Update, local []byte, rows *kernel.Rows, outer []kernel.Turns) error {
	switch {
	case len(outer) == 0:
		return m.Apply(by, *u, local, nil, *rows)
	case u.Op == Put:
		kernel.CopyNest(m.Bytes, local, rows, outer)
		return nil
	case u.Op == Get:
		for i := range outer {
			t := &outer[i]
			t.DstStride, t.SrcStride = t.SrcStride, t.DstStride
		}
		kernel.CopyNest(local, m.Bytes, new(plan.Swap(*rows)), outer)
		return nil
	}
	if reach, _, _, ok := rows.Reach(outer); ok && u.Op != AtomicGet && reach <= m.StripeRoom(rows.Dst) {
		lock := m.LockAt(rows.Dst)
		if err := lock.Acquire(by); err != nil {
			return err
		}
		kernel.CombineNest(u, m.Bytes, local, rows, outer)
		lock.Release()
		return nil
	}
	last := len(outer) - 1
	for n := range outer[last].Count {
		if err := m.ApplyNest(by, u, local, new(rows.Turn(&outer[last], n)), outer[:last]); err != nil {
			return err
		}
	}
	return nil
}
