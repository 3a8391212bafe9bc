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
		{"divide", numbers[2:], (*pairLoop).quotient},
		{"hypot", numbers[3:4], (*pairLoop).hypot},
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

func (p *pairLoop) quotient() {
	switch {
	case !p.complex():
		pick(p, build.VDIVPS, build.VDIVPD)(p.y, p.x, p.x)
	case p.part == 8:
		smith(p.x, p.y)
	default: // Go divides in double precision
		xLow, yLow, xHigh, yHigh := vec(0, 16), vec(1, 16), vec(2, 16), vec(3, 16)
		build.VEXTRACTF128(operand.U8(1), p.x, xHigh)
		build.VEXTRACTF128(operand.U8(1), p.y, yHigh)
		for _, half := range [][4]reg.Register{{xLow, yLow, p.x, p.y}, {xHigh, yHigh, p.t, p.u}} {
			build.VCVTPS2PD(half[0], half[2])
			build.VCVTPS2PD(half[1], half[3])
			smith(half[2], half[3])
			build.VCVTPD2PSY(half[2], half[0])
		}
		build.VINSERTF128(operand.U8(1), xHigh, p.x, p.x)
	}
}

// smith sets x to x/y for pairs of complex128, by the steps of Go's own division. It leaves out the
// last of those, which mends a quotient that is NaN.
func smith(x, y reg.Register) {
	const greaterOrEqual, oddLanes = 0x1d, 0b1010
	w := avx2.width
	signs, flat, swapped, scale, ratio, turned := vec(7, w), vec(8, w), vec(9, w), vec(10, w), vec(11, w), vec(12, w)
	build.VPCMPEQD(signs, signs, signs)
	build.VPSLLQ(operand.U8(63), signs, signs)
	complex128Kind.swap(y, swapped)
	build.VANDNPD(y, signs, flat)
	build.VANDNPD(swapped, signs, scale)
	build.VCMPPD(operand.U8(greaterOrEqual), scale, flat, flat)
	build.VMOVDDUP(flat, flat) // set where y's real part is the larger
	build.VBLENDVPD(flat, y, swapped, y)
	build.VMOVDDUP(y, scale)
	build.VUNPCKHPD(y, y, y)
	build.VDIVPD(scale, y, ratio)
	build.VMULPD(ratio, y, y)
	build.VADDPD(y, scale, scale)

	complex128Kind.swap(x, swapped)
	build.VXORPD(signs, swapped, turned)
	build.VBLENDPD(operand.U8(oddLanes), turned, swapped, turned) // x times -i
	build.VBLENDVPD(flat, turned, x, y)
	build.VBLENDVPD(flat, x, turned, x)
	build.VMULPD(ratio, y, y)
	build.VADDPD(y, x, x)
	build.VDIVPD(scale, x, x)
}

// hypot follows the steps of math.Hypot, and gives NaN for some of its special cases.
func (p *pairLoop) hypot() {
	build.VANDNPD(p.x, p.signs, p.x)
	build.VANDNPD(p.y, p.signs, p.y)
	build.VMINPD(p.x, p.y, p.t) // the two orders let a NaN on either side through
	build.VMAXPD(p.y, p.x, p.x)
	build.VDIVPD(p.x, p.t, p.t)
	build.VMULPD(p.t, p.t, p.t)
	build.VPCMPEQD(p.u, p.u, p.u)
	build.VPSLLQ(operand.U8(54), p.u, p.u)
	build.VPSRLQ(operand.U8(2), p.u, p.u) // 1.0
	build.VADDPD(p.u, p.t, p.t)
	build.VSQRTPD(p.t, p.t)
	build.VMULPD(p.t, p.x, p.x)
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
