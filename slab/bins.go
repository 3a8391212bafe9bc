package slab

import "math/bits"

// Bins stand in rows of 32. Row 0 steps through the sizes below 2 KiB by 64
// bytes, and each later row divides one power of two evenly:
//
//	row  sizes            step
//	0    under 2 KiB      64
//	1    2 KiB to 4 KiB   64
//	2    4 KiB to 8 KiB   128
//	3    8 KiB to 16 KiB  256
const (
	columnBits = 5
	columns    = 1 << columnBits
	rows       = 64
)

// bins holds free blocks by size, the most recently freed first in each bin.
type bins struct {
	rowsInUse    uint64       // bit r: some bin of row r has a block
	columnsInUse [rows]uint32 // bit c of word r: bin r*columns+c has a block
	first        [rows * columns]*block
}

// stepBits returns log2 of the step between the bins around size, counted in
// units of the alignment.
func stepBits(size int) int { return max(0, bits.Len(uint(size)/alignment)-(columnBits+1)) }

// binOf returns the last bin whose least size is no more than size.
func binOf(size int) uint {
	step := stepBits(size)
	return uint(step)*columns + uint(size)/alignment>>step
}

// roundToBin rounds size up to the least size of a bin.
func roundToBin(size int) int { return roundUp(size, alignment<<stepBits(size)) }

// find returns a block from the first bin, at or after size's, that has one.
func (t *bins) find(size int) *block {
	bin := binOf(size)
	row, column := bin/columns, bin%columns
	candidates := t.columnsInUse[row] >> column << column
	if candidates == 0 {
		later := t.rowsInUse >> (row + 1) << (row + 1)
		if later == 0 {
			return nil
		}
		row = uint(bits.TrailingZeros64(later))
		candidates = t.columnsInUse[row]
	}
	return t.first[row*columns+uint(bits.TrailingZeros32(candidates))]
}

func (t *bins) insert(b *block) {
	bin := binOf(b.len())
	b.next = t.first[bin]
	if b.next != nil {
		b.next.prev = b
	}
	t.first[bin] = b
	t.columnsInUse[bin/columns] |= 1 << (bin % columns)
	t.rowsInUse |= 1 << (bin / columns)
}

func (t *bins) remove(b *block) {
	prev, next := b.prev, b.next
	b.prev, b.next = nil, nil
	if next != nil {
		next.prev = prev
	}
	if prev != nil {
		prev.next = next
		return
	}
	bin := binOf(b.len())
	t.first[bin] = next
	if next == nil {
		row := bin / columns
		t.columnsInUse[row] &^= 1 << (bin % columns)
		if t.columnsInUse[row] == 0 {
			t.rowsInUse &^= 1 << row
		}
	}
}

// resize gives a free block a new span and puts it first in that span's bin.
func (t *bins) resize(b *block, to span) {
	if t.first[binOf(to.len())] == b { // usual when a small piece is cut from a large block
		b.span = to
		return
	}
	t.remove(b)
	b.span = to
	t.insert(b)
}
