package pt2pt

import (
	"encoding/binary"
	"math"
	"slices"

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

// A reply is a status byte, one text for each bit set in it, and then the data. A text is a class
// of error, a uint16 length and that many bytes.
const (
	earlierRefused  = 1 << iota // a write before this request changed nothing
	thisRefused                 // there is no data
	messageReturned             // alone: not a reply, but a message in the form of a request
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

// layout is loops around a run at offset. A session's also keeps the room for a list of runs.
type layout struct {
	offset, run int
	loops       []plan.Loop
	runs        []plan.Run
}

// appendRequest writes h, completed with a regular layout, and the layout's table.
func appendRequest(out *outlet, h header, l *layout) {
	h.offset, h.length, h.entries = l.offset, l.run, len(l.loops)
	table := h.appendTo(out)
	for i, loop := range l.loops {
		putInt(table[16*i:], loop.Count)
		putInt(table[16*i+8:], loop.Stride)
	}
}

// appendListRequest is appendRequest for a plan that is a list, placed at base.
func appendListRequest(out *outlet, h header, base int, list *plan.Plan) {
	runs, offset, length := list.List()
	low, high := list.Bounds()
	if h.entries = len(runs); length > 0 && high-low <= math.MaxUint32 {
		h.form, h.offset, h.length = formOffsets, base+low, length
		encodeOffsets(h.appendTo(out), runs, offset-low)
		return
	}
	h.form = formRuns
	table := h.appendTo(out)
	for i, run := range runs {
		putInt(table[16*i:], base+offset+run.Offset)
		putInt(table[16*i+8:], run.Bytes)
	}
}

// appendTo writes h, and returns the room for its table.
func (h *header) appendTo(out *outlet) (table []byte) {
	b := out.extend(headerBytes + h.tableBytes())
	h.encode(b)
	return b[headerBytes:]
}

// decode reads a request's table into l, reusing its lists, and returns its plan.
func (l *layout) decode(h *header, table []byte) (plan.Plan, error) {
	var p plan.Plan
	lengths := h.length
	switch h.form {
	case formLoops:
		l.loops = l.loops[:0]
		for i := range h.entries {
			l.loops = append(l.loops, plan.Loop{Count: getInt(table[16*i:]), Stride: getInt(table[16*i+8:])})
		}
		p = plan.Regular(h.update.Kind, h.offset, h.length, l.loops)
	case formOffsets:
		runs := l.room(h.entries)
		furthest := decodeOffsets(runs, table, h.offset, h.length)
		p = plan.Uniform(h.update.Kind, runs, h.offset, h.offset+furthest+h.length)
	default:
		runs := l.room(h.entries)
		for i := range runs {
			runs[i] = plan.Run{Offset: getInt(table[16*i:]), Bytes: getInt(table[16*i+8:])}
			lengths |= runs[i].Bytes
		}
		p = plan.Irregular(h.update.Kind, runs)
	}
	if err := p.Err(); err != nil {
		return p, fault.Protocol.Errorf("%v", err)
	}
	if lengths%h.update.Kind.Size() != 0 {
		return p, fault.Protocol.Errorf("a run is not a whole number of %v elements", h.update.Kind)
	}
	return p, nil
}

// encodeOffsets and decodeOffsets are apart from their callers so that their loops keep everything
// in registers.
//
//go:noinline
func encodeOffsets(table []byte, runs []plan.Run, shift int) {
	for i, entries := 0, kernel.Cast[uint32](table)[:len(runs)]; i < len(runs); i++ {
		wire.PutUint32(kernel.BytesOf(&entries[i]), uint32(runs[i].Offset+shift))
	}
}

// decodeOffsets fills in runs of one length, and returns the largest entry of their table.
//
//go:noinline
func decodeOffsets(runs []plan.Run, table []byte, base, length int) (furthest int) {
	for i, entries := 0, kernel.Cast[uint32](table)[:len(runs)]; i < len(runs); i++ {
		offset := int(wire.Uint32(kernel.BytesOf(&entries[i])))
		runs[i], furthest = plan.Run{Offset: base + offset, Bytes: length}, max(furthest, offset)
	}
	return furthest
}

func (l *layout) room(runs int) []plan.Run {
	l.runs = slices.Grow(l.runs[:0], runs)[:runs]
	return l.runs
}

func messageHeader(e mail.Envelope) header {
	return header{verb: verbMessage, key: e.Context, offset: e.Tag, update: kernel.Update{Kind: e.Kind}}
}

func (h *header) envelope(from int) mail.Envelope {
	return mail.Envelope{Context: h.key, From: from, Tag: h.offset, Kind: h.update.Kind}
}

func appendReturned(out *outlet, e mail.Envelope, data []byte) {
	h, b := messageHeader(e), out.extend(1+headerBytes+len(data))
	b[0], h.length = messageReturned, len(data)
	h.encode(b[1:])
	copy(b[1+headerBytes:], data)
}

// decodeReturned returns how many bytes a returned message has in all, which may be more than b holds.
func (h *header) decodeReturned(b []byte) (int, error) {
	if len(b) < 1+headerBytes {
		return 1 + headerBytes, nil
	}
	if err := h.decode(b[1:]); err != nil {
		return 0, err
	}
	if h.verb != verbMessage || h.length > maxReturnBytes {
		return 0, fault.Protocol.Errorf("request %d of %d bytes among the replies", h.verb, h.length)
	}
	return 1 + headerBytes + h.length, nil
}

func appendText(out *outlet, err error) {
	text := clip(err.Error())
	b := out.extend(3 + len(text))
	b[0] = byte(fault.CodeOf(err))
	wire.PutUint16(b[1:], uint16(len(text)))
	copy(b[3:], text)
}

func clip(text string) string { return text[:min(len(text), maxTextBytes)] }

// status is the head of a reply.
type status struct{ earlier, this error }

// decode returns how many bytes the status has, which may be more than b holds.
func (s *status) decode(b []byte) (int, error) {
	*s = status{}
	if len(b) == 0 {
		return 1, nil
	}
	if b[0] > earlierRefused|thisRefused {
		return 0, fault.Protocol.Errorf("unknown reply status %d", b[0])
	}
	end := 1
	for bit := byte(earlierRefused); bit <= b[0]; bit <<= 1 {
		if b[0]&bit == 0 {
			continue
		}
		start := end + 3
		if len(b) < start {
			return start, nil
		}
		if end = start + int(wire.Uint16(b[start-2:])); len(b) < end {
			return end, nil
		}
		if err := fault.Code(b[start-3]).WithText(string(b[start:end])); bit == earlierRefused {
			s.earlier = err
		} else {
			s.this = err
		}
	}
	return end, nil
}
