package shm

import "github.com/go-pgas/pgas/internal/kernel"

// ApplyNest is [Memory.Apply] for each turn of some loops. It may change them, and the rows.
func (m *Memory) ApplyNest(by *Locker, u *kernel.Update, local []byte, rows *kernel.Rows, outer []kernel.Turns) error {
	switch u.Op {
	case Put:
		kernel.CopyNest(m.Bytes, local, rows, outer)
		return nil
	case Get:
		rows.Dst, rows.DstStride, rows.Src, rows.SrcStride = rows.Src, rows.SrcStride, rows.Dst, rows.DstStride
		for i := range outer {
			t := &outer[i]
			t.DstStride, t.SrcStride = t.SrcStride, t.DstStride
		}
		kernel.CopyNest(local, m.Bytes, rows, outer)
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
	if last < 0 {
		return m.Apply(by, *u, local, nil, *rows)
	}
	var turn kernel.Rows // inside the loop, the recursion would move it to the heap
	for n := range outer[last].Count {
		turn = rows.Turn(&outer[last], n)
		if err := m.ApplyNest(by, u, local, &turn, outer[:last]); err != nil {
			return err
		}
	}
	return nil
}
