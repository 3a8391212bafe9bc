package sparse

import (
	"iter"
	"math"
	"slices"

	"github.com/go-pgas/pgas/internal/fault"
)

// footprint is the columns that a rank's entries are in: what it needs of a vector. It is worked
// out once, so that a product fetches just those, to slots in a small buffer: first the long runs,
// then the single columns.
type footprint struct {
	runs    []run
	singles []int
	width   int     // slots in all
	slots   []int32 // of each entry's column
}

// run is the indices from lo up to hi.
type run struct{ lo, hi int }

const (
	widestGap   = 4  // of unneeded columns within a run
	shortestRun = 32 // in needed columns
)

func footprintOf(columns []int64) (footprint, error) {
	var f footprint
	needed, places := distinct(columns)
	slotOf := make([]int, len(needed))
	var singles []int // by their place in needed
	for first, end := 0, 1; first < len(needed); first, end = end, end+1 {
		for end < len(needed) && needed[end]-needed[end-1] <= widestGap+1 {
			end++
		}
		r := run{int(needed[first]), int(needed[end-1]) + 1}
		for i := first; i < end; i++ {
			if slotOf[i] = f.width + int(needed[i]) - r.lo; end-first < shortestRun {
				singles = append(singles, i)
			}
		}
		if end-first >= shortestRun {
			f.runs, f.width = append(f.runs, r), f.width+r.hi-r.lo
		}
	}
	for _, i := range singles {
		f.singles, slotOf[i], f.width = append(f.singles, int(needed[i])), f.width, f.width+1
	}
	if f.width > math.MaxInt32 {
		return f, fault.Argument.Errorf("one rank's rows span %d columns, past the limit of 2^31-1", f.width)
	}
	f.slots = make([]int32, len(columns))
	for k, place := range places {
		f.slots[k] = int32(slotOf[place])
	}
	return f, nil
}

// distinct returns the different columns in order, and the place of each entry's among them. It
// sorts only if they are too far apart for a table.
func distinct(columns []int64) (needed []int64, places []int) {
	const spanPerEntry = 4
	if len(columns) == 0 {
		return nil, nil
	}
	places = make([]int, len(columns))
	least := slices.Min(columns)
	span := slices.Max(columns) - least + 1
	if span/spanPerEntry > int64(len(columns)) {
		needed = slices.Clone(columns)
		slices.Sort(needed)
		needed = slices.Compact(needed)
		for k, column := range columns {
			places[k], _ = slices.BinarySearch(needed, column)
		}
		return needed, places
	}
	table := make([]int, span)
	for _, column := range columns {
		table[column-least] = 1
	}
	for i, used := range table {
		if used != 0 {
			table[i], needed = len(needed), append(needed, least+int64(i))
		}
	}
	for k, column := range columns {
		places[k] = table[column-least]
	}
	return needed, places
}

// longRuns yields the first slot of each long run, and the run.
func (f *footprint) longRuns() iter.Seq2[int, run] {
	return func(yield func(int, run) bool) {
		slot := 0
		for _, r := range f.runs {
			if !yield(slot, r) {
				return
			}
			slot += r.hi - r.lo
		}
	}
}

// firstSingle returns the slot of the first single column.
func (f *footprint) firstSingle() int { return f.width - len(f.singles) }

// allRuns returns the columns in the order of their slots, each single one as a run.
func (f *footprint) allRuns() []run {
	runs := slices.Grow(slices.Clone(f.runs), len(f.singles))
	for _, column := range f.singles {
		runs = append(runs, run{column, column + 1})
	}
	return runs
}
