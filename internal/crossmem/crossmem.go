// Package crossmem reads and writes the ordinary memory of another process on this host, with
// process_vm_readv and process_vm_writev. Containers, security modules and other systems often
// deny these calls, so a [Process] exists only after a probe, and is given up at its first failure.
package crossmem

import (
	"bytes"
	"crypto/rand"
	"os"
	"sync/atomic"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// MaxRuns is the most runs that one call moves.
const MaxRuns = 64

// Card lets others find a process: its id, and the address and value of its [Token]. The zero
// Card finds none.
type Card [3]int64

// Token is a random word that proves a process's identity, since in another namespace its id may
// be a stranger's. It must be on the heap, and live for as long as others may probe.
type Token struct{ word int64 }

// Card fills in t and returns this process's card.
func (t *Token) Card() Card {
	word := kernel.BytesOf(&t.word)
	_, _ = rand.Read(word) // never fails
	return Card{int64(os.Getpid()), int64(kernel.Address(word)), t.word}
}

// Process is a process whose memory the calls have been seen to reach.
type Process struct {
	id     int
	failed atomic.Bool
}

// Probe reads a card's token and writes it back. It returns nil unless both work.
func Probe(card Card) *Process {
	p, found, runs := &Process{id: int(card[0])}, make([]byte, 8), []plan.Run{{Bytes: 8}}
	if card == (Card{}) || p.Read(found, uintptr(card[1]), runs) < len(found) ||
		!bytes.Equal(found, kernel.BytesOf(&card[2])) || p.Write(found, uintptr(card[1]), runs) < len(found) {
		return nil
	}
	return p
}

// Again returns the same process with no failure on its record, or nil if p is.
func (p *Process) Again() *Process {
	if p == nil {
		return nil
	}
	return &Process{id: p.id}
}

// Works reports whether there is a process, and no call on it has failed.
func (p *Process) Works() bool { return p != nil && !p.failed.Load() }

// Read fills packed from runs that are placed at an address, and returns exactly how many bytes it
// moved. The runs have as many bytes as packed, which is not empty and under 2 GiB.
func (p *Process) Read(packed []byte, address uintptr, runs []plan.Run) int {
	return p.note(move(p.id, false, packed, address, runs), len(packed))
}

// Write is Read in the other direction.
func (p *Process) Write(packed []byte, address uintptr, runs []plan.Run) int {
	return p.note(move(p.id, true, packed, address, runs), len(packed))
}

func (p *Process) note(moved, wanted int) int {
	if moved < wanted {
		p.failed.Store(true)
	}
	return moved
}
