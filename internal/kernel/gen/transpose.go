package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// emitTranspose emits loops that transpose a strip of square tiles, one register wide, going down
// the source and along the destination. Strides are in bytes.
func emitTranspose() {
	f := family{entry: "vectorTranspose", signature: "func(loop int, dst, src *byte, dstStride, srcStride, tiles int)"}
	for _, l := range levels {
		for _, size := range []int{4, 8, 16} {
			f.loop("transpose%d%s", 8*size, l.name)
			l.transpose(size)
		}
	}
	f.finish()
}

// transpose first transposes elements within 16-byte lanes, and then the lanes.
func (l level) transpose(size int) {
	w, side, perLane := l.width, l.width/size, 16/size
	dst, src, tiles := param("dst"), param("src"), param("tiles")
	dstStride, srcStride := param("dstStride"), param("srcStride")

	// Row i of the tile is in register rows[i].
	rows, spare := make([]int, side), side
	for i := range rows {
		rows[i] = i
	}
	// butterfly replaces each pair of rows that are gap apart by two mixtures of them.
	butterfly := func(gap int, low, high instruction) {
		for i := range side {
			if i&gap == 0 {
				a, b := vec(rows[i], w), vec(rows[i+gap], w)
				low(b, a, vec(spare, w))
				high(b, a, b)
				rows[i], spare = spare, rows[i]
			}
		}
	}
	lanes := func(selector uint8) instruction {
		return func(ops ...operand.Op) {
			if l == avx2 {
				build.VPERM2F128(operand.U8(selector), ops[0], ops[1], ops[2])
			} else {
				build.VSHUFF64X2(operand.U8(selector), ops[0], ops[1], ops[2])
			}
		}
	}

	build.Label("tile")
	for i := range side {
		move(w, at(src, 0), vec(rows[i], w))
		build.ADDQ(srcStride, src)
	}
	switch size {
	case 4:
		butterfly(2, build.VUNPCKLPS, build.VUNPCKHPS)
		butterfly(1, build.VUNPCKLPS, build.VUNPCKHPS)
	case 8:
		butterfly(1, build.VUNPCKLPD, build.VUNPCKHPD)
	}
	if l == avx2 {
		butterfly(perLane, lanes(0x20), lanes(0x31))
	} else {
		butterfly(perLane, lanes(0x88), lanes(0xdd))
		butterfly(2*perLane, lanes(0x88), lanes(0xdd))
	}
	out := clone(dst)
	for i := range side {
		move(w, vec(rows[i], w), at(out, 0))
		build.ADDQ(dstStride, out)
	}
	build.ADDQ(imm(w), dst)
	build.DECQ(tiles)
	build.JNZ(to("tile"))
	leave()
}
