package ga

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Option changes how an array is made. All ranks give the same options.
//
// At most one of [Chunk], [Irregular], [BlockCyclic] and [Tiled] says how the array is cut into
// blocks. [Grid], [Restrict] and [Mirrored] say who holds them.
type Option func(config) config // by value, which keeps a config off the heap

// config holds the options. A list is nil only if its option was not given.
type config struct {
	name        string
	style, also style // how the array is cut, and another way that contradicts it
	lengths     []int
	starts      [][]int
	grid, ranks []int
	mirrored    bool
	ghosts      []int
	periodic    []bool
}

// style is the name of the option that cuts an array.
type style string

const (
	byChunk   style = "Chunk"
	byStarts  style = "Irregular"
	byCycle   style = "BlockCyclic"
	byTiles   style = "Tiled"
	byDefault style = ""
)

func (c config) cutBy(s style, lengths []int, starts [][]int) config {
	if c.style != s {
		c.also = cmp.Or(c.also, c.style)
	}
	c.style, c.lengths, c.starts = s, lengths, starts
	return c
}

// given makes an empty list of arguments differ from an option that is absent.
func given[E any](list []E) []E {
	if list == nil {
		return []E{}
	}
	return list
}

// Name names the array in errors (GA_Set_array_name).
func Name(name string) Option { return func(c config) config { c.name = name; return c } }

// Chunk gives the least length of a rank's block on each axis (GA_Set_chunk). A length of 1 or less
// leaves an axis free, and the array's own length keeps it whole.
func Chunk(lengths ...int) Option {
	return func(c config) config { return c.cutBy(byChunk, given(lengths), nil) }
}

// Irregular gives, for each axis, the indices at which its blocks start (GA_Set_irreg_distr). Each
// list starts at 0 and never falls; a repeated index makes an empty block. Blocks are numbered in
// row-major order and dealt to the ranks in turn, or over a [Grid]
// (GA_Set_tiled_irreg_proc_grid).
func Irregular(starts ...[]int) Option {
	return func(c config) config { return c.cutBy(byStarts, nil, starts) }
}

// BlockCyclic cuts the array into blocks of the given lengths, shorter at the far edges, and deals
// them to the ranks in row-major order (GA_Set_block_cyclic). With a [Grid] it is ScaLAPACK's
// layout, in which a rank's blocks merge into one local matrix (GA_Set_block_cyclic_proc_grid).
func BlockCyclic(lengths ...int) Option {
	return func(c config) config { return c.cutBy(byCycle, given(lengths), nil) }
}

// Tiled is [BlockCyclic] over a grid, with each block contiguous in memory
// (GA_Set_tiled_proc_grid). Without a [Grid], it picks one.
func Tiled(lengths ...int) Option {
	return func(c config) config { return c.cutBy(byTiles, given(lengths), nil) }
}

// Grid arranges the ranks that hold data, in row-major order, with so many along each axis. Block
// (i, j) then belongs to the rank at (i mod ranks[0], j mod ranks[1]). Alone, it cuts each axis into
// that many nearly equal parts.
func Grid(ranks ...int) Option { return func(c config) config { c.grid = given(ranks); return c } }

// Restrict puts the data on the listed ranks only, in that order (GA_Set_restricted). All ranks of
// the group still take part in collective calls.
func Restrict(ranks ...int) Option { return func(c config) config { c.ranks = given(ranks); return c } }

// Mirrored gives each host a copy of the whole array, spread over that host's ranks
// (GA_Pgroup_get_mirror). One-sided calls and queries address the caller's copy, and
// [Array.Merge] sums the copies.
func Mirrored() Option { return func(c config) config { c.mirrored = true; return c } }

// Ghosts surrounds each block with so many ghost cells on both sides of each axis (GA_Set_ghosts).
// See [Array.UpdateGhosts].
func Ghosts(widths ...int) Option {
	return func(c config) config { c.ghosts = given(widths); return c }
}

// Periodic says for each axis whether its [Ghosts] wrap around the array's edges. By default none do.
func Periodic(axes ...bool) Option {
	return func(c config) config { c.periodic = given(axes); return c }
}

// spell returns the arguments of New on which the ranks must agree.
func (c *config) spell(kind kernel.Kind, shape []int) string {
	text := append(make([]byte, 0, 96), kind.String()...)
	for axis, length := range shape {
		text = strconv.AppendInt(append(text, " x"[min(axis, 1)]), int64(length), 10)
	}
	text = spellName(text, c.name)
	text = spellList(text, string(c.style), c.lengths)
	for _, starts := range c.starts {
		text = spellList(text, string(c.style), starts)
	}
	text = spellList(spellList(spellList(text, "Grid", c.grid), "Restrict", c.ranks), "Ghosts", c.ghosts)
	for axis, periodic := range c.periodic {
		if periodic {
			text = strconv.AppendInt(append(text, ", Periodic on axis "...), int64(axis), 10)
		}
	}
	if c.mirrored {
		text = append(text, ", Mirrored"...)
	}
	return string(text)
}

func spellName(text []byte, name string) []byte {
	if name == "" {
		return text
	}
	return strconv.AppendQuote(append(text, ' '), name)
}

func spellList(text []byte, option string, values []int) []byte {
	if values == nil {
		return text
	}
	return append(append(append(text, ", "...), option...), fault.Ints(values)...)
}

// check refuses a shape and options that make no sense on any group.
func (c *config) check(shape []int) error {
	if err := checkShape(shape); err != nil {
		return err
	}
	switch {
	case c.also != byDefault:
		return fault.Argument.Errorf("%s and %s are two ways to cut the array", c.also, c.style)
	case c.style == byChunk && c.grid != nil:
		return fault.Argument.Errorf("Chunk is a hint for choosing a grid, and Grid leaves no choice")
	case c.periodic != nil && c.ghosts == nil:
		return fault.Argument.Errorf("Periodic needs Ghosts")
	case c.periodic != nil && len(c.periodic) != len(shape):
		return fault.Argument.Errorf("Periodic has %d values for shape %s: each axis needs one", len(c.periodic), fault.Ints(shape))
	case c.style == byStarts:
		if err := checkStarts(c.starts, shape); err != nil {
			return err
		}
	}
	return cmp.Or(
		checkPerAxis(string(c.style), c.lengths, shape, c.style != byChunk, 1),
		checkPerAxis("Grid", c.grid, shape, true, 1),
		checkPerAxis("Ghosts", c.ghosts, shape, true, 0),
	)
}

func checkShape(shape []int) error {
	if len(shape) < 1 || len(shape) > MaxDims {
		return fault.Argument.Errorf("%d dimensions: an array has 1 to %d", len(shape), MaxDims)
	}
	n := 1
	for _, length := range shape {
		if length < 0 {
			return fault.Argument.Errorf("shape %s has a negative length", fault.Ints(shape))
		}
		var ok bool
		if n, ok = plan.Product(max(length, 1), n); !ok {
			return fault.NoMemory.Errorf("shape %s is past the limit of 2^60 elements", fault.Ints(shape))
		}
	}
	return nil
}

func checkPerAxis(option string, values, shape []int, bounded bool, least int) error {
	switch {
	case values == nil:
	case len(values) != len(shape):
		return fault.Argument.Errorf("%s%s for shape %s: each axis needs one value", option, fault.Ints(values), fault.Ints(shape))
	case bounded && slices.Min(values) < least:
		return fault.Argument.Errorf("%s%s has a value below %d", option, fault.Ints(values), least)
	}
	return nil
}

func checkStarts(all [][]int, shape []int) error {
	if len(all) != len(shape) {
		return fault.Argument.Errorf("Irregular has %d lists for shape %s: each axis needs one", len(all), fault.Ints(shape))
	}
	for axis, starts := range all {
		if len(starts) == 0 || starts[0] != 0 {
			return fault.Argument.Errorf("Irregular: the first block of axis %d must start at 0", axis)
		}
		for n := 1; n < len(starts); n++ {
			if starts[n] < starts[n-1] || starts[n] > shape[axis] {
				return fault.Argument.Errorf("Irregular: block %d of axis %d starts at %d, outside %d to %d", n, axis, starts[n], starts[n-1], shape[axis])
			}
		}
	}
	return nil
}
