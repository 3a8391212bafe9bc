//go:build !amd64 || race || purego

package kernel

import "sync/atomic"

// StoreRelease stores v after all of the caller's earlier reads and writes.
func StoreRelease(p *uint32, v uint32) { atomic.StoreUint32(p, v) }
