package job

import "github.com/go-pgas/pgas/internal/host"

// Usage returns the bytes that count against the rank's memory limit, and how many more it could
// allocate now.
func (r *Rank) Usage() (used, available int, err error) {
	stats := r.allocator.Stats()
	used = stats.LiveBytes - firstPieceBytes
	if available, err = host.AvailableMemory(); err != nil {
		return 0, 0, err
	}
	available += stats.KeptBytes
	if limit := r.Settings.MemoryLimit; limit > 0 {
		available = min(available, max(limit-used, 0))
	}
	return used, available, nil
}
