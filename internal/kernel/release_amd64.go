//go:build !race && !purego

package kernel

// StoreRelease stores v after all of the caller's earlier reads and writes. A plain store does
// that on amd64, where sync/atomic pays for a full fence; the call keeps the compiler from moving it.
//
//go:noinline
func StoreRelease(p *uint32, v uint32) { *p = v }
