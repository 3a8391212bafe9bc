package pt2pt

import (
	"encoding/binary"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/mail"
	"github.com/go-pgas/pgas/internal/plan"
	"github.com/go-pgas/pgas/internal/shm"
)

// A request is a header, a table that describes the target's layout, and a payload. Header and
// table are little-endian; elements are in the ranks' own byte order, which the link has checked
// to be the same.
//
//	 0  verb, op, kind, form   one byte each
//	 4  entries in the table   uint32
//	 8  key                    uint64: the window, or a message's context
//	16  offset                 int64: of the layout, or a message's tag, or a rank
//	24  length                 int64: of each run, or of a message or text
//	32  scale                  one element, padded to 16 bytes
const headerBytes = 48

type verb uint8

const (
	verbTransfer verb = iota + 1 // payload: the data, unless op reads; then the reply has it
	verbFetch                    // payload: the operand, unless op is NoOp; reply: the old values
	verbSwap                     // payload: expected and replacement; reply: the old value
	verbFlush                    // empty reply
	verbMessage                  // payload: the message
	verbRing                     // wake the target's sleepers
	verbWatch                    // ask to be sent verbLeft
	verbLeft                     // the sender has finished its work; offset counts its messages sent back
	verbListen                   // messages may be sent back along this stream
	verbFailure                  // payload: why the job failed; op holds the class
	verbProbe                    // empty reply, which is refused unless the window has the run
)

type form uint8

const (
	formLoops   form = iota // entries of count and stride, around one run
	formOffsets             // entries of a uint32 to add to the header's offset; all runs have one length
	formRuns                // entries of offset and length
)

// Limits of one request. An origin cuts larger operations into several.
const (
	maxLoops     = 64 // more cannot fit in plan.Limit
	maxRuns      = 16 << 10
	maxFetch     = 64 << 10
	maxTextBytes = 1000
)

var wire = binary.LittleEndian

type header struct {
	verb           verb
	form           form
	entries        int
	key            uint64
	offset, length int
	update         kernel.Update
}

func (h *header) encode(b []byte) {
	_ = b[headerBytes-1]
	b[0], b[1], b[2], b[3] = byte(h.verb), byte(h.update.Op), byte(h.update.Kind), byte(h.form)
	wire.PutUint32(b[4:], uint32(h.entries))
	wire.PutUint64(b[8:], h.key)
	putInt(b[16:], h.offset)
	putInt(b[24:], h.length)
	binary.NativeEndian.PutUint64(b[32:], h.update.Scale.First)
	binary.NativeEndian.PutUint64(b[40:], h.update.Scale.Second)
}

func (h *header) decode(b []byte) error {
	// Field by field, since copying a whole header would stall on these narrow stores.
	h.verb, h.update.Op, h.update.Kind, h.form = verb(b[0]), kernel.Op(b[1]), kernel.Kind(b[2]), form(b[3])
	h.entries, h.key, h.offset, h.length = int(wire.Uint32(b[4:])), wire.Uint64(b[8:]), getInt(b[16:]), getInt(b[24:])
	h.update.Scale.First, h.update.Scale.Second = binary.NativeEndian.Uint64(b[32:]), binary.NativeEndian.Uint64(b[40:])
	switch {
	case h.verb < verbTransfer || h.verb > verbProbe:
		return fault.Protocol.Errorf("unknown request %d", h.verb)
	case h.form > formRuns || !h.update.Kind.Valid():
		return fault.Protocol.Errorf("unknown layout form %d or element kind %d", h.form, h.update.Kind)
	case h.entries > maxRuns || h.form == formLoops && h.entries > maxLoops || h.verb > verbSwap && h.entries > 0:
		return fault.Protocol.Errorf("a layout of %d entries is too long", h.entries)
	case h.length < 0 || h.length > plan.Limit || h.verb == verbFailure && h.length > maxTextBytes:
		return fault.Protocol.Errorf("a length of %d is out of range", h.length)
	case h.verb <= verbSwap && !shm.Supports(h.update.Op, h.update.Kind):
		return fault.Protocol.Errorf("%v is not defined on %v", h.update.Op, h.update.Kind)
	}
	return nil
}

func putInt(b []byte, n int) { wire.PutUint64(b, uint64(n)) }
func getInt(b []byte) int    { return int(wire.Uint64(b)) }

func (h *header) tableBytes() int {
	if h.form == formOffsets {
		return 4 * h.entries
	}
	return 16 * h.entries
}

func messageHeader(e mail.Envelope) header {
	return header{verb: verbMessage, key: e.Context, offset: e.Tag, update: kernel.Update{Kind: e.Kind}}
}

func (h *header) envelope(from int) mail.Envelope {
	return mail.Envelope{Context: h.key, From: from, Tag: h.offset, Kind: h.update.Kind}
}
