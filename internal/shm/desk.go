package shm

import (
	"sync/atomic"
	"unsafe"

	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

const (
	deskSlots = 4
	dataBytes = 16 << 10 // in one request
	maxBlocks = 128
	bodyBytes = maxBlocks*blockBytes + dataBytes + linePair - 16 // with the slot's head, whole pairs of lines
	linePair  = 2 * cacheLine                                    // which processors fetch together
)

// Desk is where the ranks of a host hand accesses to a rank whose memory they cannot map. It
// is open while that rank spins in a wait anyway. A [Visitor] posts a request and the rank's
// [Clerk] applies it. Progress never depends on that: until it is claimed, a request can be withdrawn.
type Desk struct {
	open   atomic.Bool
	called atomic.Bool // a visitor asks the rank to wake and open the desk
	_      [linePair - 8]byte
	slots  [deskSlots]slot
}

// slot carries one request at a time. Only the request itself travels between the cores, and with
// one element it is one cache line. The line of holder stays with the visitor, and that of
// claimed with the clerk.
type slot struct {
	_       [linePair]byte // both sides read a slot's first byte in checks for nil, so nobody may write it
	holder  Lock
	ends    uint32 // the turn that ends the last request posted
	_       [linePair - cacheLine - 4]byte
	claimed atomic.Uint32 // the turn that ends the last request claimed
	_       [linePair - 4]byte

	turn uint32 // odd from the posting of a request until its end
	form
	key  uint64
	body [bodyBytes]byte
}

// form says what a request is, and so what its body holds: the blocks, an argument of one element,
// the operand and the old values.
type form struct {
	op     kernel.Op
	kind   kernel.Kind
	blocks uint8
	flags  uint8
}

// The flags of a form.
const (
	hasScale    = 1 << iota // as the argument
	hasExpected             // as the argument: the request is a compare-and-swap
	hasOperand
	hasOld
	refused // by the clerk, which has applied nothing
)

// block is a [plan.Block] that fits in a body.
type block struct {
	offset, stride int
	bytes, count   int32
}

const blockBytes = int(unsafe.Sizeof(block{}))

func (b *block) unpacked() plan.Block {
	return plan.Block{Offset: b.offset, Bytes: int(b.bytes), Count: int(b.count), Stride: b.stride}
}

func (s *slot) blockList() *[maxBlocks]block { return view[[maxBlocks]block](s.body[:]) }

// parts cuts up the body of a request on size bytes. Parts that the form lacks are nil.
func (s *slot) parts(f form, size int) (argument, operand, old []byte) {
	rest := s.body[int(f.blocks)*blockBytes:]
	if f.flags&(hasScale|hasExpected) != 0 {
		argument, rest = rest[:f.kind.Size()], rest[f.kind.Size():]
	}
	if size > cacheLine { // long copies are faster if aligned
		rest = rest[-kernel.Address(rest)%cacheLine:]
	}
	if f.flags&hasOperand != 0 {
		operand, rest = rest[:size], rest[size:]
	}
	if f.flags&hasOld != 0 {
		old = rest[:size]
	}
	return argument, operand, old
}

// claim succeeds once for the request posted at a turn: for the clerk, which then must end it, or
// for the visitor, which has then withdrawn it.
func (s *slot) claim(turn uint32) bool { return s.claimed.CompareAndSwap(turn-1, turn+1) }

func (s *slot) at(turn uint32) bool { return atomic.LoadUint32(&s.turn) == turn }

// standBack follows a side's turn. Looking at once would take the line away while the other side
// still works on it, which between distant cores makes an exchange a third slower.
func standBack() {
	const pauses = 5
	for range pauses {
		kernel.Pause()
	}
}
