package pt2pt

import (
	"math"
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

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
