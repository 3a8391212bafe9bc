package shm

import (
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/race"
)

// Clerk is a rank in its role of serving its own [Desk]. It is the waiter's [wait.Desk].
type Clerk struct {
	Desk   *Desk
	Locker *Locker
	// Resolve returns the memory of the window with a key, and what to add to the positions
	// [low, high) to index it.
	Resolve func(key uint64, low, high int) (memory *Memory, base int, err error)
	Served  atomic.Int64 // requests
}

// Serve opens the desk and applies what is posted there. It reports whether there was anything.
func (c *Clerk) Serve() (worked bool) {
	if !c.Desk.open.Load() {
		c.Desk.open.Store(true)
	}
	for i := range c.Desk.slots {
		s := &c.Desk.slots[i]
		if turn := atomic.LoadUint32(&s.turn); turn%2 == 1 && s.claim(turn) {
			race.Sync()
			if c.apply(s) != nil {
				s.flags |= refused
			}
			race.Sync()
			kernel.StoreRelease(&s.turn, turn+1)
			c.Served.Add(1)
			worked = true
		}
	}
	if worked {
		standBack()
	}
	return worked
}

// apply fails before it has changed anything, unless the job has failed.
func (c *Clerk) apply(s *slot) error {
	f, size := s.form, 0
	blocks := s.blockList()[:f.blocks]
	for i := range blocks {
		size += int(blocks[i].bytes * blocks[i].count)
	}
	// The visitor has checked that all blocks lie in the memory of the first.
	first := blocks[0].offset
	m, base, err := c.Resolve(s.key, first, first+1)
	if err != nil {
		return err
	}
	u := kernel.Update{Op: f.op, Kind: f.kind}
	argument, operand, old := s.parts(f, size)
	switch {
	case f.flags&hasExpected != 0:
		return m.CompareAndSwap(c.Locker, base+first, argument, operand, old)
	case operand == nil:
		operand = old
	}
	copy(u.Scale.Bytes(), argument)
	for i, done := 0, 0; i < len(blocks) && err == nil; i++ {
		rows := blocks[i].unpacked().Packed(done)
		rows.Dst, done = rows.Dst+base, done+rows.Count*rows.Bytes
		switch {
		case rows.Count == 1 && u.Op == Put:
			kernel.CopyAcross(m.Bytes[rows.Dst:], operand[rows.Src:done])
		case rows.Count == 1 && u.Op == Get:
			kernel.CopyAcross(old[rows.Src:], m.Bytes[rows.Dst:][:rows.Bytes])
		default:
			err = m.Apply(c.Locker, u, operand, old, rows)
		}
	}
	return err
}

// Close tells visitors that nobody serves any more.
func (c *Clerk) Close() { c.Desk.open.Store(false) }

// Called reports whether a visitor has asked for the desk to open since the last call.
func (c *Clerk) Called() bool { return c.Desk.called.Load() && c.Desk.called.Swap(false) }

// Finish waits for the requests that are being applied. Later ones resolve their memory anew.
func (c *Clerk) Finish() (err error) {
	for i := 0; i < deskSlots && err == nil; i++ {
		s := &c.Desk.slots[i]
		if turn := s.claimed.Load() - 1; s.at(turn) {
			err = c.Locker.Waiter.Retry(func() bool { return !s.at(turn) })
		}
	}
	race.Sync()
	return err
}
