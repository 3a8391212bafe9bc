package main

import (
	"math"
	"sync"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileRows lists the heights of the tiles, in the order of the table.
var tileRows = []int{1, 2, 4, 6}

func emitGemm() {
	tiles := family{
		entry:     "vectorTile",
		signature: "func(loop int, a, b, c *byte, aStride, bStride, cStride, ahead, depth, lastLanes int, factors *byte, readC bool)",
	}
	expansions := family{entry: "vectorExpand", signature: "func(loop int, panel *byte, depth int, weights *byte)"}
	for _, l := range levels {
		for _, k := range []kind{float32Kind, float64Kind} {
			for _, rows := range tileRows {
				for vectors := 1; vectors <= l.panelVectors(); vectors++ {
					tiles.loop("tile%dx%d%s%s", rows, vectors, k.name, l.name)
					(&tile{level: l, kind: k, rows: rows, vectors: vectors}).emit()
				}
			}
		}
		for _, k := range []kind{complex64Kind, complex128Kind} {
			expansions.loop("expand%s%s", k.name, l.name)
			l.expand(k)
		}
	}
	tiles.finish()
	expansions.finish()
}

// panelVectors returns the width of the widest tile, whose sums fill three quarters of the registers.
func (l level) panelVectors() int { return l.width / 16 }

// A tile computes C = alpha*A*B + beta*C for a piece of C that fits in registers. It uses only
// lastLanes lanes of the last vector in each row of B and C.
type tile struct {
	level
	kind          kind
	rows, vectors int
	masked        bool
}

const avx2Mask = 15

func (t *tile) sum(i, j int) reg.Register { return vec(i*t.vectors+j, t.width) }

// spare numbers the registers that hold no sums.
func (t *tile) spare(i int) int { return t.rows*t.vectors + i }

func (t *tile) emit() {
	lanes := param("lastLanes")
	t.loadMask(clone(lanes))
	c := newStrided(param("c"), param("cStride"), t.rows)
	for i := range t.rows {
		for j := range t.vectors {
			if t.level == avx512 && i*t.vectors+j >= 16 {
				build.VPXORD(t.sum(i, j), t.sum(i, j), t.sum(i, j))
			} else {
				zero(i*t.vectors + j)
			}
		}
		for offset := 0; offset < t.vectors*t.width; offset += cacheLine {
			build.PREFETCHT0(c.row(i, offset))
		}
	}
	if t.level == avx2 && t.vectors == t.panelVectors() { // AVX2 masks are not free
		build.CMPQ(lanes, imm(t.width/t.kind.size))
		build.JNE(to("partial"))
		t.accumulate("whole")
		t.update("whole", c)
		build.Label("partial")
	}
	t.masked = true
	t.accumulate("masked")
	t.update("masked", c)
}

func (t *tile) loadMask(lanes reg.Register) {
	if t.level == avx512 {
		bits := build.GP64()
		build.XORQ(bits, bits)
		build.BTSQ(lanes, bits)
		build.DECQ(bits)
		build.KMOVW(bits.As32(), reg.K1)
		return
	}
	window := build.GP64()
	build.LEAQ(maskWindow(), window)
	build.NEGQ(lanes)
	move(32, operand.Mem{Base: window, Index: lanes, Scale: uint8(t.kind.size), Disp: 32}, vec(avx2Mask, 32))
}

// maskWindow returns 32 bytes of ones followed by 32 of zeros.
var maskWindow = sync.OnceValue(func() operand.Mem {
	m := build.GLOBL("maskWindow", build.RODATA|build.NOPTR)
	for i := range 4 {
		build.DATA(8*i, operand.U64(math.MaxUint64))
	}
	build.DATA(56, operand.U64(0)) // extends the symbol
	return m
})

// whole reports whether all lanes of vector j are in use.
func (t *tile) whole(j int) bool { return !t.masked || j < t.vectors-1 }

// transfer loads or stores vector j of a row.
func (t *tile) transfer(j int, from, to operand.Op) {
	_, load := from.(operand.Mem)
	switch single := t.kind.size == 4; {
	case t.whole(j):
		move(t.width, from, to)
	case t.level == avx2:
		build.VMASKMOVPS(from, vec(avx2Mask, 32), to)
	case load && single:
		build.VMOVUPS_Z(from, reg.K1, to)
	case load:
		build.VMOVUPD_Z(from, reg.K1, to)
	case single:
		build.VMOVUPS(from, reg.K1, to)
	default:
		build.VMOVUPD(from, reg.K1, to)
	}
}

// accumulate adds one outer product for each step along the depth.
func (t *tile) accumulate(name string) {
	a := newStrided(param("a"), param("aStride"), t.rows)
	b, bStride, ahead, depth := param("b"), param("bStride"), param("ahead"), param("depth")
	element := t.spare(t.vectors)
	hotLabel(name + "_step")
	for j := range t.vectors {
		t.transfer(j, at(b, j*t.width), vec(t.spare(j), t.width))
	}
	for i := range t.rows {
		t.broadcast(t.kind.size, a.row(i, 0), element)
		for j := range t.vectors {
			t.kind.fma(vec(t.spare(j), t.width), vec(element, t.width), t.sum(i, j))
		}
	}
	build.PREFETCHT1(indexed(a.bases[0], ahead, 0))
	a.advance(imm(t.kind.size))
	build.ADDQ(bStride, b)
	build.DECQ(depth)
	build.JNZ(to(name + "_step"))
}

// update scales the sums and stores them, first adding beta*C if readC is set.
func (t *tile) update(name string, c strided) {
	factors, factor, old := param("factors"), vec(t.spare(0), t.width), vec(t.spare(1), t.width)
	each := func(emit func(j int, sum reg.Register, place operand.Mem)) {
		for i := range t.rows {
			for j := range t.vectors {
				emit(j, t.sum(i, j), c.row(i, j*t.width))
			}
		}
	}
	t.broadcast(t.kind.size, at(factors, 0), t.spare(0))
	each(func(_ int, sum reg.Register, _ operand.Mem) { t.kind.mul(factor, sum, sum) })
	readC := build.Load(build.Param("readC"), build.GP8())
	build.TESTB(readC, readC)
	build.JZ(to(name + "_store"))
	t.broadcast(t.kind.size, at(factors, t.kind.size), t.spare(0))
	each(func(j int, sum reg.Register, place operand.Mem) {
		if t.whole(j) {
			t.kind.fma(place, factor, sum)
			return
		}
		t.transfer(j, place, old)
		t.kind.fma(old, factor, sum)
	})
	build.Label(name + "_store")
	each(func(j int, sum reg.Register, place operand.Mem) { t.transfer(j, sum, place) })
	leave()
}

// expand rewrites depth pairs of full panel rows. Each row of a pair becomes a weighted sum of
// the first row and of that row with its components swapped; weights has 16 bytes for each of
// the four terms.
func (l level) expand(k kind) {
	const x, swapped, result = 4, 5, 6
	w, rowBytes := l.width, l.panelVectors()*l.width
	panel, depth, weights := param("panel"), param("depth"), param("weights")
	for i := range 4 {
		l.broadcast(16, at(weights, 16*i), i)
	}
	build.Label("pair")
	for j := range l.panelVectors() {
		move(w, at(panel, j*w), vec(x, w))
		k.swap(vec(x, w), vec(swapped, w))
		for row := range 2 {
			k.mul(vec(2*row, w), vec(x, w), vec(result, w))
			k.fma(vec(2*row+1, w), vec(swapped, w), vec(result, w))
			move(w, vec(result, w), at(panel, row*rowBytes+j*w))
		}
	}
	build.ADDQ(imm(2*rowBytes), panel)
	build.DECQ(depth)
	build.JNZ(to("pair"))
	leave()
}
