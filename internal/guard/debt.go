package guard

import "sync/atomic"

// Debt notes that a fence has been put off, so that many operations can share one.
//
// Only the owner of a biased guard runs into debt, and so only on amd64. Stores leave in order
// there: whichever goroutine sees the note and clears it, the stores before it are visible.
type Debt struct{ owed uint32 }

// LeaveOwing is [Guard.LeaveFenced], but may leave the fence to d.
func (g *Guard) LeaveOwing(p Pin, d *Debt) {
	if p {
		d.owed = 1
	}
	g.Leave(p)
}

// Pay makes the stores of the operations that were left owing visible before any later load.
func (d *Debt) Pay() {
	if atomic.LoadUint32(&d.owed) != 0 {
		atomic.StoreUint32(&d.owed, 0)
	}
}
