package linalg

import (
	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/kernel"
)

// panels is a square matrix cut into strips of columns, which are dealt to the ranks in turn. A
// pivot search or a row swap then stays within a rank, and a panel travels as one contiguous get.
// The panels lie one below another in a tall array, each rank's together.
type panels[T Float] struct {
	store           operand[T]
	n, width, ranks int
	lowerOnly       bool  // a panel starts at its diagonal block, and not at row 0
	starts          []int // of each panel, in the rows of the store
}

// panelWidth is as deep as the multiply likes, unless that leaves a rank too few panels to even out
// the work.
func panelWidth[T Float](n, ranks int) int {
	const unit, widest, fewest = 8, 256, 6
	return min(max(n/(fewest*ranks)/unit, 1)*unit, widest, depthBytes/kernel.SizeOf[T](), max(n, 1))
}

// newPanels is collective.
func newPanels[T Float](rt *armci.Runtime, n int, lowerOnly bool) (p panels[T], err error) {
	p = panels[T]{n: n, width: panelWidth[T](n, rt.Size()), ranks: rt.Size(), lowerOnly: lowerOnly}
	p.starts = make([]int, ceilDiv(n, p.width))
	rankStarts, height := make([]int, max(min(p.ranks, p.count()), 1)), 0
	for rank := range rankStarts {
		rankStarts[rank] = height
		for k := rank; k < p.count(); k += p.ranks {
			p.starts[k], height = height, height+p.rows(k).len()
		}
	}
	p.store.axes, p.store.trans = 2, NoTrans
	p.store.array, err = ga.New[T](rt, []int{height, p.width}, ga.Name("factors"), ga.Irregular(rankStarts, []int{0}))
	return p, err
}

func (p *panels[T]) count() int      { return len(p.starts) }
func (p *panels[T]) owner(k int) int { return k % p.ranks }

// cols returns the columns of panel k, which are also the rows of its diagonal block.
func (p *panels[T]) cols(k int) span { return span{k * p.width, min((k+1)*p.width, p.n)} }

// rows returns the rows that panel k stores.
func (p *panels[T]) rows(k int) span {
	if p.lowerOnly {
		return p.below(k)
	}
	return span{0, p.n}
}

// below returns the rows of panel k from its diagonal block down.
func (p *panels[T]) below(k int) span { return span{k * p.width, p.n} }

// place returns where some rows of panel k are in the store.
func (p *panels[T]) place(k int, rows span) (storeRows, storeCols span) {
	return rows.from(p.rows(k).lo - p.starts[k]), span{0, p.cols(k).len()}
}

// own returns rows of one of the caller's panels, while the store is borrowed.
func (p *panels[T]) own(k int, rows span) matrix[T] { return p.store.inPlace(p.place(k, rows)) }

// fetch returns rows of any panel, which are valid once the stage's gets have been waited for.
func (p *panels[T]) fetch(s *stage, k int, rows span) (matrix[T], error) {
	rows, cols := p.place(k, rows)
	return p.store.fetch(&s.gets, &s.a, rows, cols)
}

// getRow copies the start of row i, up to the end of panel last.
func (p *panels[T]) getRow(i, last int, row []T) error {
	var gets armci.Handle
	for k := range last + 1 {
		if p.store.array.NbGet(&gets, boxOf(p.place(k, span{i, i + 1})), row[p.cols(k).lo:]) != nil {
			break // the handle keeps the error
		}
	}
	return gets.Wait()
}
