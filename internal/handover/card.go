package handover

import (
	"crypto/sha256"
	"fmt"
	"math/big"
	"math/bits"
	"os"

	"github.com/go-pgas/pgas/internal/host"
)

// A digest stands for a name of any length. The zero digest is an unknown name.
type digest [8]byte

func digestOf(name string) digest {
	sum := sha256.Sum256([]byte(name))
	return digest(sum[:])
}

// A card is what a rank publishes in the first round.
type card struct {
	hostKey digest
	kernel  digest // one boot of one machine
	network digest // a network namespace of that kernel
	address string // of its socket; empty if it has no file
	cores   []byte // its affinity mask, as a big-endian number
}

func newCard(hostKey, address string) card {
	c := card{hostKey: digestOf(hostKey), address: address}
	boot, err := bootID()
	if err != nil {
		// Good enough for counting cores, but not for trusting loopback.
		boot, _ = os.Hostname()
	} else if namespace, err := networkNamespace(); err == nil {
		c.network = digestOf(boot + namespace)
	}
	c.kernel = digestOf(boot)
	var mask big.Int
	for _, core := range host.Affinity() {
		mask.SetBit(&mask, core, 1)
	}
	c.cores = mask.Bytes()
	return c
}

// encode spends one byte on the length of the address, which the kernel limits to 108.
func (c card) encode() []byte {
	encoded := append(append(c.hostKey[:], c.kernel[:]...), c.network[:]...)
	encoded = append(append(encoded, byte(len(c.address))), c.address...)
	return append(encoded, c.cores...)
}

func decodeCards(encoded [][]byte) ([]card, error) {
	const size = len(digest{})
	const header = 3*size + 1
	cards := make([]card, len(encoded))
	for rank, b := range encoded {
		if len(b) < header || len(b) < header+int(b[header-1]) {
			return nil, fmt.Errorf("%w: the card of rank %d is cut short at %d bytes", ErrConfig, rank, len(b))
		}
		end := header + int(b[header-1])
		cards[rank] = card{digest(b), digest(b[size:]), digest(b[2*size:]), string(b[header:end]), b[end:]}
	}
	return cards, nil
}

// mayShare reports whether two ranks should try to reach each other.
func (c card) mayShare(other card) bool {
	return c.hostKey == other.hostKey && c.address != "" && other.address != ""
}

// anyMayShare reports whether some pair of ranks should.
func anyMayShare(cards []card) bool {
	seen := map[digest]bool{}
	for _, c := range cards {
		if c.address == "" {
			continue
		}
		if seen[c.hostKey] {
			return true
		}
		seen[c.hostKey] = true
	}
	return false
}

// describeMachine fills in what the cards say about the machine of rank. Sharing memory proves a
// kernel and a network namespace where the cards cannot.
func (h *Host) describeMachine(cards []card, rank int) {
	own := cards[rank]
	var cores, mask big.Int
	h.OneMachine = true
	for other, c := range cards {
		if c.kernel == own.kernel || h.Leaders[other] == h.Leaders[rank] {
			h.MachineRanks++
			cores.Or(&cores, mask.SetBytes(c.cores))
		}
		// Comparing with rank 0 gives every rank the same answer.
		if h.Leaders[other] != 0 && (c.network != cards[0].network || c.network == digest{}) {
			h.OneMachine = false
		}
	}
	for _, word := range cores.Bits() {
		h.MachineCores += bits.OnesCount(uint(word))
	}
}
