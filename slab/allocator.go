package slab

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
)

// Errors of an [Allocator], for use with [errors.Is].
var (
	// ErrBudget means that no region has room and [Config.Budget] allows no more.
	ErrBudget = errors.New("registration budget exhausted")
	// ErrNoMemory means that the backing cannot supply the memory. The backing's
	// own error is wrapped as well.
	ErrNoMemory = errors.New("not enough memory")
	// ErrSize means that a size is negative.
	ErrSize = errors.New("negative size")
	// ErrNotLive means that a piece is already freed or is another allocator's.
	ErrNotLive = errors.New("piece is not live")
)

const (
	alignment = 64
	maxSmall  = 64 << 10        // the largest piece of the small pool
	maxPiece  = math.MaxInt / 4 // past any address space; rounding it cannot overflow
)

// Config sets an allocator's limits. A negative value counts as 0.
type Config struct {
	// Budget is the most regions to register, or 0 for no limit.
	Budget int
	// Keep is the most freed bytes to keep committed for reuse. It counts in
	// whole chunks of 256 KiB.
	Keep int
}

// A Piece is one allocation. The zero Piece is the empty one: it lies in no
// region, and committing or freeing it does nothing.
type Piece struct {
	// Bytes is the memory, with its capacity equal to its length. It may be used
	// once the piece is committed, and until it is freed.
	Bytes  []byte
	Region Region // the region it lies in
	Index  int    // of the region, in order of registration
	Offset int    // of Bytes in the region
	// Uncommitted is the most that [Allocator.Commit] has to commit, in bytes. If
	// it is 0 the piece is usable at once.
	Uncommitted int

	owner  *Allocator
	block  *block
	serial uint64 // tells this piece from the block's later ones
	size   int
}

// Stats is a snapshot of an allocator's use of its backing.
type Stats struct {
	Registrations   int // regions registered
	RegisteredBytes int // their total size
	CommittedBytes  int // the part with memory behind it, KeptBytes included
	LiveBytes       int // total size asked for by the live pieces
	LivePieces      int // pieces reserved and not freed, empty ones apart
	KeptBytes       int // committed, but under no piece
}

// An Allocator hands out pieces of its backing's regions. It is safe for
// concurrent use. It needs no closing, but neither it nor its pieces may be used
// once the backing is closed.
type Allocator struct {
	backing Backing
	config  Config

	// byAddress is replaced, never changed, so that Find takes no lock.
	byAddress atomic.Pointer[[]*slab]

	// committing lets one Commit run at a time, so that a failed one can release
	// its range without harm to another. It is taken before mu.
	committing sync.Mutex

	mu           sync.Mutex // guards the fields below and every slab, block and chunk
	small, large pool
	kept         chunkQueue
	serial       uint64 // of the latest piece
	stats        Stats
}

// New returns an allocator that draws on b. It registers nothing yet.
func New(b Backing, cfg Config) *Allocator {
	a := &Allocator{backing: b, config: Config{Budget: max(0, cfg.Budget), Keep: max(0, cfg.Keep)}}
	a.byAddress.Store(new([]*slab))
	return a
}

// Alloc returns a committed piece of size bytes. It is [Allocator.Reserve]
// followed by [Allocator.Commit].
func (a *Allocator) Alloc(size int) (Piece, error) {
	p, err := a.Reserve(size)
	if err != nil || p.Uncommitted == 0 {
		return p, err
	}
	if err := a.Commit(p); err != nil {
		return Piece{}, errors.Join(err, a.Free(p))
	}
	p.Uncommitted = 0
	return p, nil
}

// Reserve sets aside the addresses of a piece of size bytes and commits nothing.
// Unless the piece's Uncommitted is 0, it must not be read or written before
// [Allocator.Commit]. Size 0 gives the empty piece.
func (a *Allocator) Reserve(size int) (p Piece, err error) {
	switch {
	case size == 0:
		return Piece{}, nil
	case size < 0:
		return Piece{}, fmt.Errorf("slab: reserve %d bytes: %w", size, ErrSize)
	case size > maxPiece:
		return Piece{}, fmt.Errorf("slab: reserve %d bytes: %w: larger than the address space", size, ErrNoMemory)
	}

	a.mu.Lock()
	b, err := a.place(roundToBin(size))
	if err != nil {
		a.mu.Unlock()
		return Piece{}, fmt.Errorf("slab: reserve %d bytes: %w", size, err)
	}
	s, bytes := b.slab, span{b.start, b.start + size}
	var few [2]span
	dirty, uncommitted := a.claimChunks(b, bytes, few[:0])
	a.serial++
	b.serial = a.serial
	p.owner, p.block, p.serial, p.size = a, b, b.serial, size
	a.stats.LivePieces++
	a.stats.LiveBytes += size
	a.mu.Unlock()

	for _, d := range dirty {
		clear(s.region.Bytes[d.start:d.end])
	}
	p.Bytes = s.region.Bytes[bytes.start:bytes.end:bytes.end]
	p.Region, p.Index, p.Offset, p.Uncommitted = s.region, s.index, bytes.start, uncommitted
	return p, nil
}

// place finds a block for a size that roundToBin gave.
func (a *Allocator) place(size int) (*block, error) {
	own, other := &a.small, &a.large
	if size > maxSmall {
		own, other = other, own
	}
	if b := own.take(size); b != nil {
		return b, nil
	}
	err := a.grow(own, size)
	if err == nil {
		return own.take(size), nil
	}
	if b := other.take(size); b != nil {
		return b, nil
	}
	return nil, err
}

// Commit puts memory behind p. Committing a piece again does nothing. After a
// failure p is still reserved: free it, or try again.
func (a *Allocator) Commit(p Piece) error {
	if p.owner == nil {
		return nil
	}
	if p.Uncommitted != 0 { // otherwise do not wait behind another piece's commit
		a.committing.Lock()
		defer a.committing.Unlock()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.live(&p) {
		return notLive("commit", &p)
	}
	s := p.block.slab
	rest := span{p.block.start, p.block.start + p.size}.chunksTouched()
	for {
		run := s.firstUncommitted(rest)
		if run.len() == 0 {
			return nil
		}
		if err := a.commitRun(&p, s, run); err != nil {
			return err
		}
		rest.start = run.end
	}
}

// commitRun commits a run of p's chunks. It lets go of mu meanwhile, so other
// pieces come and go; they see the chunks as uncommitted until it succeeds.
func (a *Allocator) commitRun(p *Piece, s *slab, run span) error {
	offset, size := run.start*chunkSize, run.len()*chunkSize
	a.mu.Unlock()
	err := a.backing.Commit(s.region, offset, size)
	a.mu.Lock()
	switch {
	case err != nil:
		err = fmt.Errorf("slab: commit %d bytes: %w: %w", size, ErrNoMemory, err)
	case !a.live(p):
		err = notLive("commit", p)
	default:
		s.markCommitted(run)
		a.stats.CommittedBytes += size
		return nil
	}
	return errors.Join(err, a.backing.Release(s.region, offset, size))
}

// Free ends the life of p, committed or not. If the error is the backing's, p
// is freed all the same, and the memory that could not be released stays kept.
func (a *Allocator) Free(p Piece) error {
	if p.owner == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.live(&p) {
		return notLive("free", &p)
	}
	s, freed := p.block.slab, p.block.span
	a.stats.LivePieces--
	a.stats.LiveBytes -= p.size
	hole := s.pool.put(p.block)
	a.keepChunks(s, freed, hole)
	return a.trimTo(a.config.Keep)
}

// Trim gives all kept memory back to the system.
func (a *Allocator) Trim() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.trimTo(0)
}

// Stats returns the allocator's current figures.
func (a *Allocator) Stats() Stats {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.stats
}

func (a *Allocator) live(p *Piece) bool { return p.owner == a && p.block.serial == p.serial }

func notLive(call string, p *Piece) error {
	return fmt.Errorf("slab: %s %d bytes at offset %d of region %d: %w", call, p.size, p.Offset, p.Index, ErrNotLive)
}
