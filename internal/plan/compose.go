package plan

import "github.com/go-pgas/pgas/internal/kernel"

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
	return out.Resize(p.lower+min(reach, 0), p.extent+max(reach, -reach))
}

// Shift returns p moved by n bytes.
func (p *Plan) Shift(n int) Plan {
	out := *p
	if !inLimit(n) || !inLimit(p.offset+n) || !inLimit(p.low+n) || !inLimit(p.high+n) {
		return Defective(TooLarge, n)
	}
	out.offset, out.low, out.high = p.offset+n, p.low+n, p.high+n
	return out.Resize(p.lower+n, p.extent)
}

// Resize returns p with another lower bound and extent.
func (p *Plan) Resize(lower, extent int) Plan {
	switch {
	case !inLimit(lower):
		return Defective(TooLarge, lower)
	case !inLimit(extent):
		return Defective(TooLarge, extent)
	}
	out := *p
	out.lower, out.extent = lower, extent
	return out
}

// runCount returns how many runs p lists, with its loops unrolled.
func (p *Plan) runCount() int {
	if p.size == 0 {
		return 0
	}
	n := max(len(p.runs), 1)
	for _, loop := range p.loops {
		n *= loop.Count // cannot pass the size
	}
	return n
}

// Join returns n plans, one after another. It may ask for each part more than once.
func Join(kind kernel.Kind, n int, part func(i int) Plan) Plan {
	total, lower, upper := 0, Limit, -Limit
	for i := range n {
		p := part(i)
		if p.defect != Sound {
			return p
		}
		if total += p.runCount(); total > MaxRuns {
			return Defective(TooManyRuns, total)
		}
		if p.size != 0 || p.extent != 0 {
			lower, upper = min(lower, p.lower), max(upper, p.lower+p.extent)
		}
	}
	runs := make([]Run, 0, total)
	for i := range n {
		p := part(i)
		walk := p.Walk(0)
		runs = walk.AppendRuns(runs, MaxRuns+1, Limit)
	}
	out := Irregular(kind, runs)
	if lower == Limit {
		return out
	}
	return out.Resize(lower, upper-lower)
}
