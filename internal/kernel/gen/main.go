// Command gen writes the AVX2 and AVX-512 kernels. Run it with go generate in the package above.
//
// Each family of loops shares one signature and one entry point, which jumps through a table.
// Go code thus picks a loop by number, without the func values that would make buffers escape.
package main

import (
	"flag"
	"fmt"
	"log"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	name := flag.String("family", "", "rows, add, pair, dot, transpose or gemm")
	flag.Parse()
	emit, ok := map[string]func(){
		"rows": emitRows, "add": emitAdd, "pair": emitPair, "dot": emitDot, "transpose": emitTranspose, "gemm": emitGemm,
	}[*name]
	if !ok {
		log.Fatalf("unknown family %q", *name)
	}
	build.ConstraintExpr("!race,!purego")
	emit()
	build.Generate()
}

// A family is a table of loops. The first parameter of its signature is the index.
type family struct {
	entry, signature string
	loops            []string
}

// loop starts the next function in the table.
func (f *family) loop(format string, args ...any) {
	name := fmt.Sprintf(format, args...) + "<>"
	f.loops = append(f.loops, name)
	build.TEXT(name, build.NOSPLIT, f.signature)
}

// finish emits the table and the entry point.
func (f *family) finish() {
	table := build.GLOBL(f.entry+"Table", build.RODATA|build.NOPTR)
	for i, name := range f.loops {
		build.DATA(8*i, address{name: name})
	}
	build.TEXT(f.entry, build.NOSPLIT, f.signature)
	build.Load(build.ParamIndex(0), reg.RAX)
	build.LEAQ(table, reg.RCX)
	build.MOVQ(operand.Mem{Base: reg.RCX, Index: reg.RAX, Scale: 8}, reg.RAX)
	build.Instruction(&ir.Instruction{Opcode: "JMP", Operands: []operand.Op{reg.RAX}, IsTerminal: true})
}

// address is a function's address as an eight-byte constant.
type address struct {
	operand.U64
	name string
}

func (a address) Asm() string { return "$·" + a.name + "(SB)" }

// param loads a word-sized parameter.
func param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// clone copies a register.
func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func indexed(base, index reg.Register, offset int) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: 1, Disp: offset}
}

func imm(n int) operand.Constant {
	if n >= -128 && n < 128 {
		return operand.I8(n)
	}
	return operand.I32(n)
}

func to(label string) operand.LabelRef { return operand.LabelRef(label) }

// hotLabel starts an inner loop on a fetch boundary.
func hotLabel(name string) {
	build.Instruction(&ir.Instruction{Opcode: "PCALIGN", Operands: []operand.Op{operand.I32(32)}})
	build.Label(name)
}

func leave() {
	build.VZEROUPPER()
	build.RET()
}

// strided addresses rows that lie a run-time stride apart, with one register for every three.
type strided struct {
	bases  []reg.Register
	stride reg.Register
}

// newStrided takes over base as the first of its registers.
func newStrided(base, stride reg.Register, rows int) strided {
	s := strided{[]reg.Register{base}, stride}
	for i := 3; i < rows; i += 3 {
		next := build.GP64()
		build.LEAQ(s.row(i-1, 0), next)
		build.ADDQ(stride, next)
		s.bases = append(s.bases, next)
	}
	return s
}

func (s strided) row(i, offset int) operand.Mem {
	m := at(s.bases[i/3], offset)
	if i%3 != 0 {
		m.Index, m.Scale = s.stride, uint8(i%3)
	}
	return m
}

func (s strided) advance(by operand.Op) {
	for _, base := range s.bases {
		build.ADDQ(by, base)
	}
}
