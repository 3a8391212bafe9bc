package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const cacheLine = 64

// A level is an instruction set. Every table lists its AVX2 loops first.
type level struct {
	name  string
	width int // bytes in a register
}

var (
	avx2   = level{"AVX2", 32}
	avx512 = level{"AVX512", 64}
	levels = []level{avx2, avx512}
)

// vec returns vector register i at the narrowest size that holds width bytes. Vector registers
// are numbered by hand, because avo would give AVX2 code the upper sixteen.
func vec(i, width int) reg.Register {
	spec := reg.S128
	switch width {
	case 32:
		spec = reg.S256
	case 64:
		spec = reg.S512
	}
	return reg.Vector.Lookup(reg.Index(i), spec)
}

// move loads or stores width bytes.
func move(width int, from, to operand.Op) {
	switch width {
	case 4:
		build.VMOVSS(from, to)
	case 8:
		build.VMOVSD(from, to)
	default:
		build.VMOVUPS(from, to)
	}
}

// broadcast repeats size bytes of memory across a register.
func (l level) broadcast(size int, from operand.Mem, i int) {
	switch r := vec(i, l.width); {
	case size == 4:
		build.VBROADCASTSS(from, r)
	case size == 8:
		build.VBROADCASTSD(from, r)
	case l == avx2:
		build.VBROADCASTF128(from, r)
	default:
		build.VBROADCASTF32X4(from, r)
	}
}

func zero(i int) {
	r := vec(i, 16)
	build.VXORPS(r, r, r)
}

type instruction func(...operand.Op)

// A kind is an element type, with the instructions for its real components.
type kind struct {
	name          string
	size, part    int // bytes in an element and in a component
	add, mul, fma instruction
}

var (
	int32Kind      = kind{"Int32", 4, 4, build.VPADDD, build.VPMULLD, nil}
	int64Kind      = kind{"Int64", 8, 8, build.VPADDQ, build.VPMULLQ, nil}
	float32Kind    = kind{"Float32", 4, 4, build.VADDPS, build.VMULPS, build.VFMADD231PS}
	float64Kind    = kind{"Float64", 8, 8, build.VADDPD, build.VMULPD, build.VFMADD231PD}
	complex64Kind  = kind{"Complex64", 8, 4, build.VADDPS, build.VMULPS, build.VFMADD231PS}
	complex128Kind = kind{"Complex128", 16, 8, build.VADDPD, build.VMULPD, build.VFMADD231PD}

	// numbers is in the order of the tables.
	numbers = []kind{int32Kind, int64Kind, float32Kind, float64Kind, complex64Kind, complex128Kind}
)

func (k kind) complex() bool { return k.size != k.part }

// swap exchanges the components of complex elements.
func (k kind) swap(from, to operand.Op) {
	if k.part == 4 {
		build.VPERMILPS(operand.U8(0xb1), from, to)
	} else {
		build.VPSHUFD(operand.U8(0x4e), from, to)
	}
}

// The arithmetic below may overwrite these two registers.
const scratch, scratch2 = 14, 15

// multiply sets register x to x*y, lane by lane.
func (l level) multiply(k kind, width, y, x int) {
	rx, ry := vec(x, width), vec(y, width)
	if l == avx512 || k.name != int64Kind.name {
		k.mul(ry, rx, rx)
		return
	}
	// AVX2 multiplies only 32-bit halves.
	cross, other := vec(scratch, width), vec(scratch2, width)
	build.VPSRLQ(operand.U8(32), rx, cross)
	build.VPSRLQ(operand.U8(32), ry, other)
	build.VPMULUDQ(ry, cross, cross)
	build.VPMULUDQ(rx, other, other)
	build.VPADDQ(other, cross, cross)
	build.VPSLLQ(operand.U8(32), cross, cross)
	build.VPMULUDQ(ry, rx, rx)
	build.VPADDQ(cross, rx, rx)
}

// loadFactor puts the element at p into register i. A complex one leaves its real part there,
// and (-imag, imag) pairs in register i+1.
func (l level) loadFactor(k kind, p reg.Register, i int) {
	l.broadcast(k.part, at(p, 0), i)
	if !k.complex() {
		return
	}
	l.broadcast(k.part, at(p, k.part), i+1)
	sign, low, signs := build.GP64(), vec(scratch, 16), vec(scratch, l.width)
	build.MOVQ(operand.U64(1<<(8*k.part-1)), sign)
	build.VMOVQ(sign, low)
	switch {
	case k.part == 4:
		build.VBROADCASTSD(low, signs)
	case l == avx2:
		build.VINSERTF128(operand.U8(1), low, signs, signs)
	default:
		build.VSHUFF64X2(operand.U8(0), signs, signs, signs)
	}
	build.VXORPS(signs, vec(i+1, l.width), vec(i+1, l.width))
}

// scale multiplies register x by a loaded factor, rounding every real product.
func (l level) scale(k kind, width, factor, x int) {
	if !k.complex() {
		l.multiply(k, width, factor, x)
		return
	}
	rx, swapped := vec(x, width), vec(scratch, width)
	k.swap(rx, swapped)
	k.mul(vec(factor, width), rx, rx)
	k.mul(vec(factor+1, width), swapped, swapped)
	k.add(swapped, rx, rx)
}
