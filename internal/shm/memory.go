package shm

import (
	"bytes"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Beside the kernels' operations, which all update the target atomically, there are three more.
// Their values are part of the wire format.
const (
	Put       kernel.Op = 0x80 + iota // write without locks
	Get                               // read without locks
	AtomicGet                         // read each element atomically
)

// Reads reports whether op moves data from the target to the origin.
func Reads(op kernel.Op) bool { return op == Get || op == AtomicGet }

// Supports reports whether op is defined on elements of a kind.
func Supports(op kernel.Op, kind kernel.Kind) bool {
	switch op {
	case Put, Get:
		return kind.Valid()
	case AtomicGet:
		op = kernel.NoOp
	}
	return op.Supports(kind)
}

// Memory is a piece of some rank's memory that this process can address.
type Memory struct {
	Bytes   []byte
	Address uintptr // picks the locks: of Bytes in the owner's file, or else in its process
	Locks   *Locks
}

// Transfer applies u between two layouts of equal size, both already checked against their
// memory. The target's is placed at base.
func (m *Memory) Transfer(by *Locker, u kernel.Update, base int, target *plan.Plan, local []byte, origin *plan.Plan) error {
	if there, ok := target.Block(); ok {
		if here, ok := origin.Block(); ok {
			there.Offset += base
			if rows := plan.Pair(there, here); rows.Count*rows.Bytes == target.Size() {
				return m.Apply(by, u, local, nil, rows)
			}
		}
	}
	there, here := target.Walk(base), origin.Walk(0)
	if offset, n := here.Span(); n == here.Left() {
		return m.Stream(by, u, &there, local[offset:][:n], nil)
	}
	for there.Left() > 0 {
		if err := m.Apply(by, u, local, nil, plan.Match(&there, &here)); err != nil {
			return err
		}
	}
	return nil
}

// Write applies u, which does not read, to one run at offset.
func (m *Memory) Write(by *Locker, u *kernel.Update, offset int, data []byte) error {
	if u.Op == Put {
		kernel.Copy(m.Bytes[offset:], data)
	} else if lock := m.LockAt(offset); len(data) <= m.StripeRoom(offset) && lock.Try(by) {
		kernel.Combine(*u, m.Bytes[offset:], data)
		lock.Release()
	} else {
		return m.Apply(by, *u, data, nil, kernel.Rows{Dst: offset, Bytes: len(data), Count: 1})
	}
	return nil
}

// Stream applies u between packed and the next bytes at the cursor. If old is not nil, it
// receives what an update found there.
func (m *Memory) Stream(by *Locker, u kernel.Update, at *plan.Cursor, packed, old []byte) error {
	switch u.Op {
	case Put:
		at.Unpack(m.Bytes, packed)
		return nil
	case Get:
		at.Pack(packed, m.Bytes)
		return nil
	}
	for done := 0; done < len(packed); {
		if old == nil && u.Op != AtomicGet {
			origin, runs := at.WholeRuns(len(packed) - done)
			n, err := m.updateRuns(by, u, origin, runs, packed[done:])
			if done += n; done == len(packed) || err != nil {
				return err
			}
		}
		for rows, blocks, distance := at.TakePacked(len(packed) - done); blocks > 0; blocks, rows.Dst = blocks-1, rows.Dst+distance {
			rows.Src, done = done, done+rows.Count*rows.Bytes
			if err := m.Apply(by, u, packed, old, rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// Apply applies u to rows, whose Dst side is m and whose Src side is local, whichever way the
// data goes. If old is not nil, it is laid out as local and receives what an update found.
func (m *Memory) Apply(by *Locker, u kernel.Update, local, old []byte, rows kernel.Rows) error {
	switch u.Op {
	case Put:
		kernel.CopyRows(m.Bytes, local, rows)
		return nil
	case Get:
		kernel.CopyRows(local, m.Bytes, plan.Swap(rows))
		return nil
	case AtomicGet:
		u.Op, old = kernel.NoOp, local
	}
	// Rows that overlap each find what those before have left.
	for ; old != nil && rows.Count > 1 && max(rows.DstStride, -rows.DstStride) < rows.Bytes; rows.Count-- {
		if err := m.Apply(by, u, local, old, kernel.Rows{Dst: rows.Dst, Src: rows.Src, Bytes: rows.Bytes, Count: 1}); err != nil {
			return err
		}
		rows.Dst, rows.Src = rows.Dst+rows.DstStride, rows.Src+rows.SrcStride
	}
	for piece := range m.stripes(rows, u.Kind.Size()) {
		lock := m.LockAt(piece.Dst)
		if err := lock.Acquire(by); err != nil {
			return err
		}
		if old != nil {
			kernel.CopyRows(old, m.Bytes, plan.Swap(piece))
		}
		if u.Op != kernel.NoOp {
			kernel.CombineRows(u, m.Bytes, local, piece)
		}
		lock.Release()
	}
	return nil
}

// LockAt returns the lock of the element at offset.
func (m *Memory) LockAt(offset int) *Lock { return m.Locks.At(m.Address + uintptr(offset)) }

// StripeRoom returns how many bytes from offset on are in its stripe.
func (m *Memory) StripeRoom(offset int) int {
	return StripeBytes - int((m.Address+uintptr(offset))%StripeBytes)
}

// stripes cuts rows, in order, into pieces whose elements all begin in one stripe.
func (m *Memory) stripes(rows kernel.Rows, element int) func(yield func(kernel.Rows) bool) {
	return func(yield func(kernel.Rows) bool) {
		for done := 0; rows.Count > 0; { // done counts bytes of a row that crosses stripes
			piece := rows
			// An element that begins in the stripe may end beyond it.
			room := m.StripeRoom(rows.Dst+done) + element - 1
			switch {
			case done > 0 || rows.Bytes > room:
				piece.Dst, piece.Src, piece.Count = rows.Dst+done, rows.Src+done, 1
				piece.Bytes = min(rows.Bytes-done, room&-element)
				done += piece.Bytes
			case rows.DstStride < 0:
				piece.Count = 1
			case (rows.Count-1)*rows.DstStride > room-rows.Bytes:
				piece.Count = (room-rows.Bytes)/rows.DstStride + 1
			}
			if !yield(piece) {
				return
			}
			if done == 0 || done == rows.Bytes {
				done = 0
				rows.Dst += piece.Count * rows.DstStride
				rows.Src += piece.Count * rows.SrcStride
				rows.Count -= piece.Count
			}
		}
	}
}

// CompareAndSwap stores replacement in the element at offset if its bytes equal expected, and
// copies what it found to old.
func (m *Memory) CompareAndSwap(by *Locker, offset int, expected, replacement, old []byte) error {
	lock := m.LockAt(offset)
	if err := lock.Acquire(by); err != nil {
		return err
	}
	element := m.Bytes[offset:][:len(old)]
	copy(old, element)
	if bytes.Equal(old, expected) {
		copy(element, replacement)
	}
	lock.ReleaseFenced()
	return nil
}
