package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// emitDot emits sums of products over whole vectors. Each loop stores 16 bytes of partial sums of
// x*y, lane by lane; a complex one stores 16 more, with the components of y swapped.
func emitDot() {
	f := family{entry: "vectorDot", signature: "func(loop int, x, y *byte, bytes int, sums *byte)"}
	for _, l := range levels {
		for _, k := range numbers {
			f.loop("dot%s%s", k.name, l.name)
			l.dot(k)
		}
	}
	f.finish()
}

func (l level) dot(k kind) {
	const unroll, rx, ry = 4, 8, 9
	w, groups := l.width, k.size/k.part
	x, y, bytes := param("x"), param("y"), param("bytes")
	for i := range groups * unroll {
		zero(i)
	}
	steps := func(label string, vectors int) {
		build.JMP(to(label + "_test"))
		hotLabel(label)
		for i := range vectors {
			move(w, at(x, i*w), vec(rx, w))
			move(w, at(y, i*w), vec(ry, w))
			if k.fma == nil {
				l.multiply(k, w, ry, rx)
				k.add(vec(rx, w), vec(i, w), vec(i, w))
				continue
			}
			k.fma(vec(ry, w), vec(rx, w), vec(i, w))
			if k.complex() {
				k.swap(vec(ry, w), vec(ry, w))
				k.fma(vec(ry, w), vec(rx, w), vec(unroll+i, w))
			}
		}
		build.ADDQ(imm(vectors*w), x)
		build.ADDQ(imm(vectors*w), y)
		build.SUBQ(imm(vectors*w), bytes)
		build.Label(label + "_test")
		build.CMPQ(bytes, imm(vectors*w))
		build.JAE(to(label))
	}
	steps("unrolled", unroll)
	steps("single", 1)

	sums := param("sums")
	for g := range groups {
		sum := g * unroll
		for i := 1; i < unroll; i++ {
			k.add(vec(sum+i, w), vec(sum, w), vec(sum, w))
		}
		if l == avx512 {
			build.VEXTRACTF64X4(operand.U8(1), vec(sum, 64), vec(rx, 32))
			k.add(vec(rx, 32), vec(sum, 32), vec(sum, 32))
		}
		build.VEXTRACTF128(operand.U8(1), vec(sum, 32), vec(rx, 16))
		k.add(vec(rx, 16), vec(sum, 16), vec(sum, 16))
		move(16, vec(sum, 16), at(sums, 16*g))
	}
	leave()
}
