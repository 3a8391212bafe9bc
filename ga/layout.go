package ga

import (
	"slices"

	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/plan"
)

// MaxBlocks is the most blocks that a layout can have. Every rank keeps a table of them all.
const MaxBlocks = 1 << 24

// layout is the options of an array, resolved for its group. It fills in a distribution in three
// steps: it cuts the axes, deals the blocks to ranks, and stores each rank's blocks in its memory.
type layout struct {
	*config
	shape   []int
	holders []int // the ranks that hold data, or nil for all
	size    int   // how many they are

	// A part is a span that may be empty. The owner of a block is its place in a grid of holders,
	// whose period on each axis is cycle, modulo their number.
	parts, cycle [MaxDims]int
}

// lay fills in a distribution. Its time and memory are linear in the number of blocks.
func (d *distribution) lay(shape []int, cfg *config, c *comm.Comm) error {
	l := layout{config: cfg, shape: shape, holders: cfg.ranks, size: c.Size()}
	if err := l.findHolders(d, c); err != nil {
		return err
	}
	if err := l.countParts(); err != nil {
		return err
	}
	if cfg.ghosts != nil {
		d.halo = new(halo)
		copy(d.halo.width[:], cfg.ghosts)
		copy(d.halo.periodic[:], cfg.periodic)
		if err := d.halo.checkSize(shape, &l.parts); err != nil {
			return err
		}
	}
	l.deal(d, l.cut(d))
	if cfg.style == byCycle && cfg.grid != nil {
		d.storeMerged(cfg.grid, c.Rank())
	} else {
		d.storeApart(c)
	}
	return nil
}

func (l *layout) findHolders(d *distribution, c *comm.Comm) error {
	if l.ranks != nil {
		if err := (*job.Group)(c).CheckList(l.ranks); err != nil {
			return fault.In("Restrict", err)
		}
		if l.size = len(l.ranks); l.size == 0 {
			return fault.Argument.Errorf("Restrict lists no rank")
		}
	}
	if !l.mirrored {
		return nil
	}
	hostOf, _ := c.Hosts()
	var near []int
	for n := range l.size {
		if rank := l.holder(n); hostOf[rank] == hostOf[c.Rank()] {
			near = append(near, rank)
		}
	}
	if near == nil {
		return fault.Argument.Errorf("Restrict%s leaves the host of rank %d nowhere to keep its copy", fault.Ints(l.ranks), c.Rank())
	}
	l.holders, l.size = near, len(near)
	d.mirrored, d.replica = true, hostOf[c.Rank()] != hostOf[0]
	return nil
}

func (l *layout) holder(n int) int {
	if l.holders == nil {
		return n
	}
	return l.holders[n]
}

func (l *layout) countParts() error {
	dims := len(l.shape)
	if l.grid != nil && boundedProduct(l.grid) != l.size {
		return fault.Argument.Errorf("Grid%s for the %d ranks that hold data", fault.Ints(l.grid), l.size)
	}
	switch {
	case l.style == byStarts:
		for axis, starts := range l.starts {
			l.parts[axis] = len(starts)
		}
	case l.style == byCycle || l.style == byTiles:
		for axis, length := range l.shape {
			l.parts[axis] = max(length-1, 0)/l.lengths[axis] + 1
		}
	case l.grid != nil:
		copy(l.parts[:], l.grid)
	default:
		l.parts = chooseGrid(l.shape, l.lengths, l.size)
	}
	if boundedProduct(l.parts[:dims]) > MaxBlocks {
		return fault.Argument.Errorf("%s cuts shape %s into %s blocks, past the limit of %d in all",
			l.style, fault.Ints(l.shape), fault.Ints(l.parts[:dims]), MaxBlocks)
	}
	if l.cycle = l.parts; l.grid != nil {
		copy(l.cycle[:], l.grid)
	} else if l.style == byTiles {
		l.cycle = chooseGrid(l.parts[:dims], nil, l.size)
	}
	return nil
}

// boundedProduct multiplies positive factors, and stops just past plan.Limit.
func boundedProduct(factors []int) int {
	n := 1
	for _, factor := range factors {
		var ok bool
		if n, ok = plan.Product(factor, n); !ok {
			return plan.Limit + 1
		}
	}
	return n
}

// end returns where a part ends, given where it starts.
func (l *layout) end(axis, part, lo int) int {
	left := l.shape[axis] - lo
	switch {
	case part == l.parts[axis]-1:
		return lo + left
	case l.style == byStarts:
		return l.starts[axis][part+1]
	case l.style == byCycle || l.style == byTiles:
		return lo + l.lengths[axis]
	}
	return lo + max(left/(l.parts[axis]-part), min(left, 1))
}

// cut makes the axes. For an irregular layout, in which any part may be empty, it returns the part
// that each span is.
func (l *layout) cut(d *distribution) (partOf [MaxDims][]int) {
	total := 0
	for _, parts := range l.parts {
		total += parts
	}
	spans := slices.Grow(d.room.spans[:0], total)
	d.axes = slices.Grow(d.room.axes[:0], len(l.shape))
	for axis := range l.shape {
		spans = spans[len(spans):]
		for part, lo := 0, 0; part < l.parts[axis]; part++ {
			hi := l.end(axis, part, lo)
			if hi == lo {
				continue
			}
			if spans, lo = append(spans, span{lo: lo, hi: hi}), hi; l.style == byStarts {
				partOf[axis] = append(partOf[axis], part)
			}
		}
		d.axes = append(d.axes, newAxis(slices.Clip(spans)))
	}
	return partOf
}

func (l *layout) deal(d *distribution, partOf [MaxDims][]int) {
	d.makeHomes()
	d.eachBlock(func(block int, at *[MaxDims]int) {
		place := 0
		for axis, part := range at[:len(d.axes)] {
			if partOf[axis] != nil {
				part = partOf[axis][part]
			}
			place = place*l.cycle[axis] + part%l.cycle[axis]
		}
		d.homes[block].rank = l.holder(place % l.size)
	})
}

func (d *distribution) makeHomes() {
	blocks := 1
	for axis := range d.axes {
		blocks *= len(d.axes[axis].spans)
	}
	d.homes, d.mine = slices.Grow(d.room.homes[:0], blocks)[:blocks], d.room.mine[:0]
}

// storeApart gives each block a contiguous piece of its rank's memory.
func (d *distribution) storeApart(c *comm.Comm) {
	for axis := range d.axes {
		d.stack(axis, len(d.axes[axis].spans))
	}
	used := slices.Grow(make([]int, 0, 32), c.Size())[:c.Size()]
	d.eachBlock(func(block int, at *[MaxDims]int) {
		h := &d.homes[block]
		h.base = used[h.rank]
		if used[h.rank] += d.storage(at); h.rank == c.Rank() {
			d.mine, d.local = append(d.mine, block), used[h.rank]
		}
	})
}

// storeMerged makes all the blocks of a rank in a grid one row-major array.
func (d *distribution) storeMerged(grid []int, me int) {
	for axis, period := range grid {
		d.stack(axis, period)
	}
	d.eachBlock(func(block int, at *[MaxDims]int) {
		if d.homes[block].rank == me {
			d.mine, d.local = append(d.mine, block), d.storage(at)
		}
	})
}

// stack lays every period-th span of an axis end to end in storage, each between its ghosts.
func (d *distribution) stack(axis, period int) {
	spans, width := d.axes[axis].spans, 0
	if d.halo != nil {
		width = d.halo.width[axis]
	}
	for first := range min(period, len(spans)) {
		length := 0
		for n := first; n < len(spans); n += period {
			s := &spans[n]
			s.shift, length = length+width-s.lo, length+s.hi-s.lo+2*width
		}
		for n := first; n < len(spans); n += period {
			spans[n].pitch = length
		}
	}
}

// storage returns the size of the piece of memory in which a block lies.
func (d *distribution) storage(at *[MaxDims]int) int {
	size := 1
	for axis := range d.axes {
		size *= d.axes[axis].spans[at[axis]].pitch
	}
	return size
}

// clip returns the distribution of a box, in which each element stays with its rank.
func (d *distribution) clip(origin, shape []int, c *comm.Comm) *distribution {
	part := &distribution{mirrored: d.mirrored, replica: d.replica, halo: d.halo}
	var first [MaxDims]int
	for axis, lo := range origin {
		var spans []span
		if all := &d.axes[axis]; shape[axis] > 0 {
			first[axis] = all.find(lo)
			for _, s := range all.spans[first[axis] : all.find(lo+shape[axis]-1)+1] {
				spans = append(spans, span{lo: max(s.lo-lo, 0), hi: min(s.hi-lo, shape[axis])})
			}
		}
		part.axes = append(part.axes, newAxis(spans))
	}
	part.makeHomes()
	part.eachBlock(func(block int, at *[MaxDims]int) {
		source := 0
		for axis := range d.axes {
			source = source*len(d.axes[axis].spans) + first[axis] + at[axis]
		}
		part.homes[block].rank = d.homes[source].rank
	})
	part.storeApart(c)
	return part
}
