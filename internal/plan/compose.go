package plan

import (
	"math"

	"github.com/go-pgas/pgas/internal/kernel"
)

// MaxRuns bounds the list that an irregular plan is flattened to.
const MaxRuns = 1 << 28

// Repeat returns count copies of p, stride bytes apart.
func (p *Plan) Repeat(count, stride int) Plan {
	switch {
	case p.defect != Sound:
		return Defective(p.defect, p.culprit)
	case count < 0:
		return Defective(NegativeCount, count)
	case count == 0:
		return Plan{kind: p.kind}
	case p.blank():
		return *p
	}
	loops := append([]Loop{{count, stride}}, p.loops...)
	var out Plan
	if p.runs == nil {
		out = Regular(p.kind, p.offset, p.run, loops)
	} else if out = *p; count > 1 {
		out.loops = loops
		out.enclose(loops[:1])
	}
	reach := out.times(count-1, stride)
	return out.place(p.lower+min(reach, 0), p.extent+max(reach, -reach), p.marked)
}

// Shift returns p moved by n bytes.
func (p *Plan) Shift(n int) Plan {
	out := *p
	if !inLimit(n) || !inLimit(p.offset+n) || !inLimit(p.low+n) || !inLimit(p.high+n) {
		return Defective(TooLarge, n)
	}
	out.offset, out.low, out.high = p.offset+n, p.low+n, p.high+n
	return out.place(p.lower+n, p.extent, p.marked)
}

// blank reports whether p has neither data nor markers, and so no bounds.
func (p *Plan) blank() bool { return p.size == 0 && !p.marked }

// Resize returns p with another lower bound and extent. They are MPI's markers: every plan that is
// made of this one keeps them.
func (p *Plan) Resize(lower, extent int) Plan { return p.place(lower, extent, true) }

func (p *Plan) place(lower, extent int, marked bool) Plan {
	switch {
	case !inLimit(lower):
		return Defective(TooLarge, lower)
	case !inLimit(extent):
		return Defective(TooLarge, extent)
	}
	out := *p
	out.lower, out.extent, out.marked = lower, extent, marked
	return out
}

// Runs returns how many runs p lists, with its loops unrolled.
func (p *Plan) Runs() int {
	if p.size == 0 {
		return 0
	}
	n := max(len(p.runs), 1)
	for _, loop := range p.loops {
		n *= loop.Count // cannot pass the size
	}
	return n
}

// Join returns n plans, one after another. If any have markers, only those give its lower bound and
// extent. It may ask for each part more than once.
func Join(kind kernel.Kind, n int, part func(i int) Plan) Plan {
	total, lower, upper, marked := 0, math.MaxInt, math.MinInt, false
	for i := range n {
		p := part(i)
		if p.defect != Sound {
			return p
		}
		if total += p.Runs(); total > MaxRuns {
			return Defective(TooManyRuns, total)
		}
		if p.marked {
			lower, upper, marked = min(lower, p.lower), max(upper, p.lower+p.extent), true
		}
	}
	runs := make([]Run, 0, total)
	for i := range n {
		p := part(i)
		walk := p.Walk(0)
		runs = walk.AppendRuns(runs, MaxRuns+1, Limit)
	}
	out := Irregular(kind, runs)
	if !marked {
		return out
	}
	return out.Resize(lower, upper-lower)
}
