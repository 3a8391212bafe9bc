package linalg

import (
	"cmp"

	"github.com/go-pgas/pgas/internal/kernel"
)

const (
	tileSide   = 1024    // of c: each element that is fetched is used up to this many times
	depthBytes = 2 << 10 // of a full tile's row of a, in one step: what the kernel takes in one pass
)

// multiply sets tile = alpha*op(a)[rows, depth]*op(b)[depth, cols] + beta*tile. It goes along the
// depth in steps, and begins the gets of each before it multiplies the one before.
func (p *product[T]) multiply(rows, cols, depth span, beta T, tile matrix[T]) error {
	if p.alpha == 0 || depth.len() == 0 {
		p.gemm.apply(NoTrans, NoTrans, 0, matrix[T]{rows: tile.rows}, matrix[T]{cols: tile.cols}, beta, tile)
		return nil
	}
	steps := p.steps(rows, cols, depth)
	var a, b [2]matrix[T]
	start := func(_, n int) error {
		stage, step := &p.space.stages[n], steps.next()
		var errA, errB error
		a[n], errA = p.a.fetch(&stage.gets, &stage.a, rows, step)
		b[n], errB = p.b.fetch(&stage.gets, &stage.b, step, cols)
		return cmp.Or(errA, errB)
	}
	return p.space.pipeline(func(int) bool { return steps.left > 0 }, start, func(_, n int) {
		p.gemm.apply(p.a.trans, p.b.trans, p.alpha, a[n], b[n], beta, tile)
		beta = 1
	})
}

// stepper cuts the depth where the caller's own parts of a and b begin and end. It starts with
// those, so that there is work to do while the first gets travel, and wraps around.
type stepper struct {
	depth, ownA, ownB span
	at, left          int
	longest           int // of a step that needs a get
}

func (p *product[T]) steps(rows, cols, depth span) stepper {
	s := stepper{depth: depth, at: depth.lo, left: depth.len()}
	s.longest = depthBytes / kernel.SizeOf[T]() * max(1, tileSide/max(rows.len(), cols.len()))
	if p.a.ownRows.holds(rows) {
		s.ownA = p.a.ownCols
	}
	if p.b.ownCols.holds(cols) {
		s.ownB = p.b.ownRows
	}
	if first := max(s.ownA.lo, s.ownB.lo); depth.lo < first && first < depth.hi {
		s.at = first
	}
	return s
}

func (s *stepper) next() span {
	if s.at == s.depth.hi {
		s.at = s.depth.lo
	}
	step := span{s.at, min(s.at+s.left, s.depth.hi)}
	for _, edge := range [...]int{s.ownA.lo, s.ownA.hi, s.ownB.lo, s.ownB.hi} {
		if edge > step.lo {
			step.hi = min(step.hi, edge)
		}
	}
	if !s.ownA.holds(step) || !s.ownB.holds(step) {
		step = step.part(0, ceilDiv(step.len(), s.longest))
	}
	s.at, s.left = step.hi, s.left-step.len()
	return step
}
