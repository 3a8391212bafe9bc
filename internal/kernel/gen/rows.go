package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const factor = 12 // and 13

// A rowLoop applies one element-wise operation to every row of a block.
//
// The row length picks a loop once for all rows. Odd lengths need no masks: the first and last
// vectors of a row overlap their neighbours, and are computed before anything in the row is
// stored, so the overlap is written twice with the same values.
type rowLoop struct {
	level
	kind        kind // of size 1 for a copy
	scaled, sum bool
	stream      bool // copy long rows around the caches

	dst, src, dstStride, srcStride, bytes, count reg.Register
}

func emitRows() {
	f := family{
		entry:     "vectorRows",
		signature: "func(loop int, dst, src *byte, dstStride, srcStride, bytes, count int, scale *byte)",
	}
	for _, l := range levels {
		f.loop("copy%s", l.name)
		(&rowLoop{level: l, kind: kind{size: 1}}).emit()
		f.loop("stream%s", l.name)
		(&rowLoop{level: l, kind: kind{size: 1}, stream: true}).emit()
		f.loop("string%s", l.name)
		emitStringCopy()
		for _, k := range numbers[:4] {
			f.loop("sum%s%s", k.name, l.name)
			(&rowLoop{level: l, kind: k, sum: true}).emit()
		}
		for _, k := range numbers {
			f.loop("scaledSum%s%s", k.name, l.name)
			(&rowLoop{level: l, kind: k, sum: true, scaled: true}).emit()
		}
	}
	f.finish()
}

// emitStringCopy copies each row with the processor's own string move.
func emitStringCopy() {
	r := rowLoop{dst: param("dst"), src: param("src"), dstStride: param("dstStride"), srcStride: param("srcStride"), bytes: param("bytes"), count: param("count")}
	build.Label("row")
	build.MOVQ(r.dst, reg.RDI)
	build.MOVQ(r.src, reg.RSI)
	build.MOVQ(r.bytes, reg.RCX)
	// avo has no form of REP MOVSB. Naming its registers keeps others out of them.
	build.Instruction(&ir.Instruction{Opcode: "REP; MOVSB", Inputs: []operand.Op{reg.RDI, reg.RSI, reg.RCX}, Outputs: []operand.Op{reg.RDI, reg.RSI, reg.RCX}})
	r.nextRow("row")
}

func (r *rowLoop) emit() {
	r.dst, r.src = param("dst"), param("src")
	r.dstStride, r.srcStride = param("dstStride"), param("srcStride")
	r.bytes, r.count = param("bytes"), param("count")
	if r.scaled {
		r.loadFactor(r.kind, param("scale"), factor)
	}
	if r.stream {
		r.long("stream", false)
		return
	}
	build.CMPQ(r.bytes, imm(4*r.width))
	build.JA(to("long"))
	for width := r.kind.size; width <= r.width; width *= 2 {
		if width <= 16 {
			r.short(width, 1)
		}
		if width > r.kind.size || width > 16 {
			r.short(width, 2)
		}
	}
	r.short(r.width, 4)
	build.Label("long")
	build.CMPQ(r.count, imm(1))
	build.JNE(to("many"))
	r.long("one", false)
	build.Label("many")
	r.long("many", true)
}

// short emits the loop for rows that a few pieces of the given width cover, half of them
// counted from each end. Longer rows fall through.
func (r *rowLoop) short(width, pieces int) {
	name := fmt.Sprintf("rows%dx%d", pieces, width)
	longest := pieces * width
	if pieces == 2 && width < 16 {
		longest-- // the next single piece is exact
	}
	if pieces < 4 {
		build.CMPQ(r.bytes, imm(longest))
		build.JA(to("after_" + name))
	}
	place := func(i int) func(reg.Register) operand.Mem {
		return func(base reg.Register) operand.Mem {
			if 2*i < pieces {
				return at(base, i*width)
			}
			return indexed(base, r.bytes, (i-pieces)*width)
		}
	}
	build.Label(name)
	for i := range pieces {
		r.compute(width, place(i), i)
	}
	for i := range pieces {
		r.store(width, i, place(i)(r.dst))
	}
	r.nextRow(name)
	if pieces < 4 {
		build.Label("after_" + name)
	}
}

// long emits the loop for rows of more than four vectors. Between the first and the last
// vector, its stores are aligned if the elements are. The hardware is slow to pick up each new row,
// so the loop can prefetch the next one as it goes.
func (r *rowLoop) long(name string, prefetch bool) {
	const first, last, unroll = 4, 5, 4
	w := r.width
	offset, lastOffset, unrolledEnd := build.GP64(), build.GP64(), build.GP64()
	build.LEAQ(at(r.bytes, -w), lastOffset)
	build.LEAQ(at(r.bytes, -unroll*w), unrolledEnd)
	body := func(vectors int) {
		for i := range vectors {
			r.compute(w, func(base reg.Register) operand.Mem { return indexed(base, offset, i*w) }, i)
		}
		for i := range vectors {
			if r.stream {
				build.VMOVNTDQ(vec(i, w), indexed(r.dst, offset, i*w))
			} else {
				r.store(w, i, indexed(r.dst, offset, i*w))
			}
		}
		build.ADDQ(imm(vectors*w), offset)
	}

	build.Label(name + "_row")
	var ahead []reg.Register
	if prefetch {
		ahead = append(ahead, clone(r.src), clone(r.dst))
		build.ADDQ(r.srcStride, ahead[0])
		build.ADDQ(r.dstStride, ahead[1])
	}
	fetchAhead := func(place func(reg.Register) operand.Mem) {
		for _, base := range ahead {
			build.PREFETCHT0(place(base))
		}
	}
	fetchAhead(func(base reg.Register) operand.Mem { return at(base, 0) })
	fetchAhead(func(base reg.Register) operand.Mem { return indexed(base, r.bytes, -1) })
	r.compute(w, func(base reg.Register) operand.Mem { return at(base, 0) }, first)
	r.compute(w, func(base reg.Register) operand.Mem { return indexed(base, lastOffset, 0) }, last)
	build.MOVQ(r.dst, offset)
	build.ORQ(imm(-w), offset)
	build.NEGQ(offset)
	if r.kind.size > 1 {
		build.ANDQ(imm(-r.kind.size), offset)
	}
	build.CMPQ(offset, unrolledEnd)
	build.JAE(to(name + "_single"))

	hotLabel(name + "_unrolled")
	for o := 0; o < unroll*w; o += cacheLine {
		fetchAhead(func(base reg.Register) operand.Mem { return indexed(base, offset, o) })
	}
	body(unroll)
	build.CMPQ(offset, unrolledEnd)
	build.JB(to(name + "_unrolled"))
	build.CMPQ(offset, lastOffset)
	build.JAE(to(name + "_ends"))

	build.Label(name + "_single")
	fetchAhead(func(base reg.Register) operand.Mem { return indexed(base, offset, 0) })
	body(1)
	build.CMPQ(offset, lastOffset)
	build.JB(to(name + "_single"))

	build.Label(name + "_ends")
	r.store(w, last, indexed(r.dst, lastOffset, 0))
	r.store(w, first, at(r.dst, 0))
	r.nextRow(name + "_row")
}

func (r *rowLoop) nextRow(label string) {
	build.ADDQ(r.dstStride, r.dst)
	build.ADDQ(r.srcStride, r.src)
	build.DECQ(r.count)
	build.JNZ(to(label))
	if r.stream {
		build.SFENCE() // streaming stores are otherwise unordered
	}
	leave()
}

// compute leaves in register x the new value of the width bytes at place.
func (r *rowLoop) compute(width int, place func(base reg.Register) operand.Mem, x int) {
	switch width {
	case 1:
		build.VPINSRB(operand.U8(0), place(r.src), vec(scratch, 16), vec(x, 16))
	case 2:
		build.VPINSRW(operand.U8(0), place(r.src), vec(scratch, 16), vec(x, 16))
	default:
		move(width, place(r.src), vec(x, width))
	}
	if r.scaled {
		r.scale(r.kind, width, factor, x)
	}
	if r.sum {
		var old operand.Op = place(r.dst)
		if width < 16 {
			move(width, old, vec(scratch, width))
			old = vec(scratch, width)
		}
		r.kind.add(old, vec(x, width), vec(x, width))
	}
}

func (r *rowLoop) store(width, x int, place operand.Mem) {
	switch width {
	case 1:
		build.VPEXTRB(operand.U8(0), vec(x, 16), place)
	case 2:
		build.VPEXTRW(operand.U8(0), vec(x, 16), place)
	default:
		move(width, vec(x, width), place)
	}
}
