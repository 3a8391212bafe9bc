// Package plan is the compiled form of a datatype: nested counted loops around either one run
// of bytes or a list of runs. Sizes and bounds are worked out once, when a plan is built, and a
// [Cursor] walks it in pieces of any size.
//
// A plan is a plain value. It may borrow its loops from the caller's stack, so it holds no other
// pointer that could carry them to the heap; even its error is a code.
package plan

import (
	"math/bits"

	"github.com/go-pgas/pgas/internal/kernel"
)

// Limit bounds every size and displacement, so that adding a few of them cannot overflow.
const Limit = 1 << 60

// Loop repeats what it encloses Count times, Stride bytes apart.
type Loop struct{ Count, Stride int }

// Run is a contiguous range of bytes.
type Run struct{ Offset, Bytes int }

// Plan lists bytes in the order in which they are transferred.
type Plan struct {
	loops     []Loop // outermost first, each of two or more turns
	runs      []Run  // what the loops enclose; if nil, one run of length run
	run       int    // for a list, the length of all its runs, or 0 if they differ
	offset    int    // added to every position
	size      int
	low, high int // the bytes touched lie in [low, high)
	lower     int // MPI's lower bound and extent, which place repeats
	extent    int
	marked    bool // those two were set by Resize, and hide the bounds of unmarked parts
	kind      kernel.Kind
	defect    Defect
	culprit   int
}

// Contiguous returns the plan of n bytes in a row.
func Contiguous(kind kernel.Kind, n int) Plan {
	return Plan{kind: kind, run: n, size: n, high: n, extent: n}
}

// setRegular drops loops of one turn, folds contiguous ones and measures the rest. It returns
// them for the caller to attach, since storing them through p would move them to the heap.
func (p *Plan) setRegular(kind kernel.Kind, offset, run int, loops []Loop) []Loop {
	p.kind, p.offset = kind, offset
	if run < 0 || run > Limit || !inLimit(offset) {
		p.defect, p.culprit = TooLarge, run
		return nil
	}
	kept := len(loops)
	for i := len(loops) - 1; i >= 0; i-- {
		switch loop := loops[i]; {
		case loop.Count < 0:
			p.defect, p.culprit = NegativeCount, loop.Count
			return nil
		case loop.Count == 0:
			run = 0
		case loop.Count == 1:
		case kept == len(loops) && loop.Stride == run:
			run = p.times(loop.Count, run)
		case kept < len(loops) && continues(loops[kept], loop):
			loops[kept].Count = p.times(loop.Count, loops[kept].Count)
		default:
			kept--
			loops[kept] = loop
		}
	}
	if run == 0 {
		return nil
	}
	p.run, p.size, p.low, p.high = run, run, offset, offset+run
	p.enclose(loops[kept:])
	p.lower, p.extent = p.low, p.high-p.low
	return loops[kept:]
}

// Regular returns the plan of loops, outermost first, around a run of bytes at offset. It
// simplifies loops in place, and keeps them.
func Regular(kind kernel.Kind, offset, run int, loops []Loop) (p Plan) {
	p.loops = p.setRegular(kind, offset, run, loops)
	return p
}

// Irregular returns the plan of a list of runs, none of them empty. It keeps the list.
func Irregular(kind kernel.Kind, runs []Run) Plan {
	if len(runs) == 0 {
		return Plan{kind: kind}
	}
	size, low, high, differences := 0, Limit, -Limit, 0
	for _, r := range runs {
		// Each term is in [0, 2*Limit) if it is sound, and no sum overflows before that fails.
		if size += r.Bytes; uint((r.Bytes-1)|size|(r.Offset+Limit)) >= 2*Limit {
			return Defective(TooLarge, r.Bytes)
		}
		low, high, differences = min(low, r.Offset), max(high, r.Offset+r.Bytes), differences|(r.Bytes^runs[0].Bytes)
	}
	if size > Limit || high > Limit {
		return Defective(TooLarge, size)
	}
	p := Plan{kind: kind, runs: runs, size: size, low: low, high: high, lower: low, extent: high - low}
	if differences == 0 {
		p.run = runs[0].Bytes
	}
	if len(runs) == 1 {
		p.runs, p.offset, p.run = nil, p.low, p.size
	}
	return p
}

// Uniform is Irregular, without its pass over the list, for runs that are known to have one length
// and to lie within [low, high).
func Uniform(kind kernel.Kind, runs []Run, low, high int) Plan {
	if len(runs) < 2 {
		return Irregular(kind, runs)
	}
	size, ok := Product(len(runs), runs[0].Bytes)
	if !ok || size <= 0 || !inLimit(low) || !inLimit(high) {
		return Defective(TooLarge, runs[0].Bytes)
	}
	return Plan{kind: kind, runs: runs, run: runs[0].Bytes, size: size, low: low, high: high, lower: low, extent: high - low}
}

// continues reports whether outer steps to just where inner would go next.
func continues(inner, outer Loop) bool {
	span, ok := Product(inner.Count, inner.Stride)
	return ok && span == outer.Stride
}

// enclose widens p's size and bounds by loops.
func (p *Plan) enclose(loops []Loop) {
	for _, loop := range loops {
		p.size = p.times(loop.Count, p.size)
		reach := p.times(loop.Count-1, loop.Stride)
		p.low, p.high = p.low+min(reach, 0), p.high+max(reach, 0)
		if p.low < -Limit || p.high > Limit {
			p.defect, p.culprit, p.low, p.high = TooLarge, loop.Stride, 0, 0
		}
	}
}

// times multiplies, and marks p defective if the product is past the limit.
func (p *Plan) times(count, n int) int {
	product, ok := Product(count, n)
	if !ok {
		p.defect, p.culprit = TooLarge, count
		return 0
	}
	return product
}

// Product returns count*n for a count that is not negative, and whether it is within [Limit].
func Product(count, n int) (int, bool) {
	high, low := bits.Mul64(uint64(count), uint64(max(n, -n)))
	return count * n, high == 0 && low <= Limit
}

// Scale returns a stride in bytes, given it in units, or else one that every plan refuses to step by.
func Scale(stride, unit int) int {
	if _, ok := Product(max(unit, -unit), stride); ok {
		return stride * unit
	}
	return Limit + 1
}

func inLimit(n int) bool { return -Limit <= n && n <= Limit }

// Kind returns the kind of the elements.
func (p *Plan) Kind() kernel.Kind { return p.kind }

// Size returns the number of bytes transferred.
func (p *Plan) Size() int { return p.size }

// Bounds returns the range of bytes touched.
func (p *Plan) Bounds() (low, high int) { return p.low, p.high }

// Extent returns the lower bound and the distance between repeats.
func (p *Plan) Extent() (lower, extent int) { return p.lower, p.extent }

// Fits reports whether p, placed at base, stays inside n bytes. The base is within [Limit].
func (p *Plan) Fits(base, n int) bool {
	return p.size == 0 || base+p.low >= 0 && base+p.high <= n
}

// Nest returns the parts of a regular plan; ok is false for an irregular one.
func (p *Plan) Nest() (offset, run int, loops []Loop, ok bool) {
	return p.offset, p.run, p.loops, p.runs == nil
}

// List returns the parts of an irregular plan with no loops: its runs, what to add to their offsets,
// and their common length or 0. For any other plan it returns no runs.
func (p *Plan) List() (runs []Run, offset, length int) {
	if len(p.loops) > 0 {
		return nil, 0, 0
	}
	return p.runs, p.offset, p.run
}

// Listed returns how many runs an irregular plan has with its loops unrolled, and 0 for a
// regular one.
func (p *Plan) Listed() int {
	if p.runs == nil {
		return 0
	}
	return p.Runs()
}

// Block returns p as one block, if it is one.
func (p *Plan) Block() (Block, bool) {
	switch {
	case p.runs != nil || len(p.loops) > 1:
		return Block{}, false
	case len(p.loops) == 0:
		return Block{p.offset, p.run, 1, p.run}, true
	}
	return Block{p.offset, p.run, p.loops[0].Count, p.loops[0].Stride}, true
}

// Clone returns a copy of p that shares no memory with it.
func (p *Plan) Clone() Plan {
	clone := Plan{
		run: p.run, offset: p.offset, size: p.size, low: p.low, high: p.high,
		lower: p.lower, extent: p.extent, marked: p.marked, kind: p.kind, defect: p.defect, culprit: p.culprit,
	}
	clone.loops = append(clone.loops, p.loops...)
	clone.runs = append(clone.runs, p.runs...)
	return clone
}
