package win

import "runtime"

// Misdirect makes the system calls for a rank use another address of its process.
func (w *window) Misdirect(rank int, address uintptr) { w.targets[rank].Address = address }

// Crosses reports whether system calls serve a rank.
func (w *window) Crosses(rank int) bool { return w.targets[rank].process.Works() }

// Requests returns how many requests there have been for the first lock that a rank hosts.
func (m *Mutexes) Requests(rank int) (int, error) {
	n, err := m.locks.words.FetchAndOp(NoOp, 0, rank, m.locks.at(0)+asked)
	return int(n), err
}

// AwaitHead returns when a waiter has reserved a rank's latch, or the job has failed.
func (w *window) AwaitHead(rank int) error {
	for !w.epochs.locks.latches[rank].reserved() && w.locker.Waiter.Err() == nil {
		runtime.Gosched()
	}
	return w.locker.Waiter.Err()
}
