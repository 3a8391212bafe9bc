package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A pairLoop sets dst = x op y over a positive number of whole vectors. These loops wait for memory,
// so those for AVX2 serve every level.
type pairLoop struct {
	kind
	x, y, t, u  reg.Register // the operands, of which x takes the result, and two spare registers
	signs, ones reg.Register // in each real component, its top bit and its bottom bit
	zeros       reg.Register
}

// emitPair emits the loops in the order in which the kernel package numbers them.
func emitPair() {
	f := family{entry: "vectorPair", signature: "func(loop int, dst, x, y *byte, bytes int)"}
	logical := func(combine func(a, b, result operand.Op), negate bool) func(*pairLoop) {
		return func(p *pairLoop) { p.logical(combine, negate) }
	}
	bitwise := func(combine func(a, b, result operand.Op)) func(*pairLoop) {
		return func(p *pairLoop) { combine(p.y, p.x, p.x) }
	}
	for _, op := range []struct {
		name  string
		kinds []kind
		emit  func(*pairLoop)
	}{
		{"prod", numbers, (*pairLoop).product},
		{"min", numbers[:4], func(p *pairLoop) { p.extreme(false) }},
		{"max", numbers[:4], func(p *pairLoop) { p.extreme(true) }},
		{"absMin", numbers[:4], func(p *pairLoop) { p.extremeMagnitude(false) }},
		{"absMax", numbers[:4], func(p *pairLoop) { p.extremeMagnitude(true) }},
		{"logicalAnd", numbers[:2], logical(build.VPOR, true)},
		{"logicalOr", numbers[:2], logical(build.VPAND, true)},
		{"logicalXor", numbers[:2], logical(build.VPXOR, false)},
		{"bitAnd", numbers[:1], bitwise(build.VPAND)},
		{"bitOr", numbers[:1], bitwise(build.VPOR)},
		{"bitXor", numbers[:1], bitwise(build.VPXOR)},
		{"divide", numbers[2:4], func(p *pairLoop) { pick(p, build.VDIVPS, build.VDIVPD)(p.y, p.x, p.x) }},
	} {
		for _, k := range op.kinds {
			f.loop("%s%s", op.name, k.name)
			emitPairLoop(k, op.emit)
		}
	}
	f.finish()
}

func emitPairLoop(k kind, body func(*pairLoop)) {
	w := avx2.width
	p := &pairLoop{k, vec(0, w), vec(1, w), vec(2, w), vec(3, w), vec(4, w), vec(5, w), vec(6, w)}
	dst, x, y, bytes, offset := param("dst"), param("x"), param("y"), param("bytes"), build.GP64()
	build.VPXOR(p.zeros, p.zeros, p.zeros)
	build.VPCMPEQD(p.zeros, p.zeros, p.ones)
	pick(p, build.VPSLLD, build.VPSLLQ)(operand.U8(8*k.part-1), p.ones, p.signs)
	pick(p, build.VPSRLD, build.VPSRLQ)(operand.U8(8*k.part-1), p.ones, p.ones)
	build.XORQ(offset, offset)
	hotLabel("loop")
	move(w, indexed(x, offset, 0), p.x)
	move(w, indexed(y, offset, 0), p.y)
	body(p)
	move(w, p.x, indexed(dst, offset, 0))
	build.ADDQ(imm(w), offset)
	build.CMPQ(offset, bytes)
	build.JB(to("loop"))
	leave()
}

// pick chooses an instruction by the width of a component.
func pick[F any](p *pairLoop, narrow, wide F) F {
	if p.part == 4 {
		return narrow
	}
	return wide
}

func (p *pairLoop) product() {
	if !p.complex() {
		avx2.multiply(p.kind, avx2.width, 1, 0)
		return
	}
	if p.part == 4 {
		build.VMOVSHDUP(p.x, p.t)
		build.VMOVSLDUP(p.x, p.x)
	} else {
		build.VUNPCKHPD(p.x, p.x, p.t)
		build.VMOVDDUP(p.x, p.x)
	}
	p.swap(p.y, p.u)
	p.mul(p.y, p.x, p.x)
	p.mul(p.u, p.t, p.t)
	pick(p, build.VADDSUBPS, build.VADDSUBPD)(p.t, p.x, p.x)
}

// extreme is Go's min or max. Of equal or unordered floats the instruction returns one operand, so
// it is used both ways round: the union of the bits is then -0, or a NaN.
func (p *pairLoop) extreme(greatest bool) {
	if p.fma == nil {
		p.extremeInteger(greatest, p.x, p.y)
		return
	}
	least := pick(p, build.VMINPS, build.VMINPD)
	if greatest {
		build.VXORPS(p.signs, p.x, p.x)
		build.VXORPS(p.signs, p.y, p.y)
	}
	least(p.x, p.y, p.t)
	least(p.y, p.x, p.x)
	build.VORPS(p.t, p.x, p.x)
	if greatest {
		build.VXORPS(p.signs, p.x, p.x)
	}
}

// extremeInteger keeps the element of x or y whose key is the least or greatest.
func (p *pairLoop) extremeInteger(greatest bool, xKey, yKey reg.Register) {
	if greatest {
		xKey, yKey = yKey, xKey
	}
	pick(p, build.VPCMPGTD, build.VPCMPGTQ)(yKey, xKey, p.t)
	build.VPBLENDVB(p.t, p.y, p.x, p.x)
}

func (p *pairLoop) extremeMagnitude(greatest bool) {
	if p.fma != nil {
		build.VANDNPS(p.x, p.signs, p.x)
		build.VANDNPS(p.y, p.signs, p.y)
		p.extreme(greatest)
		return
	}
	for _, r := range []reg.Register{p.x, p.y} {
		pick(p, build.VPCMPGTD, build.VPCMPGTQ)(r, p.zeros, p.t)
		build.VPXOR(p.t, r, r)
		pick(p, build.VPSUBD, build.VPSUBQ)(p.t, r, r)
	}
	// Magnitudes are unsigned, and the comparison is not.
	build.VPXOR(p.signs, p.x, p.t)
	build.VPXOR(p.signs, p.y, p.u)
	p.extremeInteger(greatest, p.t, p.u)
}

// logical combines the masks of the zeros in x and y, and stores 1 where the result is set or, if
// it is negated, clear.
func (p *pairLoop) logical(combine func(a, b, result operand.Op), negate bool) {
	equal := pick(p, build.VPCMPEQD, build.VPCMPEQQ)
	equal(p.zeros, p.x, p.x)
	equal(p.zeros, p.y, p.y)
	combine(p.y, p.x, p.x)
	if negate {
		build.VPANDN(p.ones, p.x, p.x)
	} else {
		build.VPAND(p.ones, p.x, p.x)
	}
}
