package kernel

import "fmt"

// Op says how an incoming element combines with the one in place. Its values are part of the
// wire format.
type Op uint8

// The operations.
const (
	Sum       Op = iota
	ScaledSum    // dst += scale*src
	Prod
	Min
	Max
	AbsMin // the smaller magnitude
	AbsMax // the larger magnitude
	LogicalAnd
	LogicalOr
	LogicalXor
	BitAnd
	BitOr
	BitXor
	Replace
	NoOp
	opCount
)

var opNames = [opCount]string{
	"Sum", "ScaledSum", "Prod", "Min", "Max", "AbsMin", "AbsMax",
	"LogicalAnd", "LogicalOr", "LogicalXor", "BitAnd", "BitOr", "BitXor", "Replace", "NoOp",
}

func (op Op) String() string {
	if op >= opCount {
		return fmt.Sprintf("Op(%d)", uint8(op))
	}
	return opNames[op]
}

// Supports reports whether op is defined on elements of kind k.
func (op Op) Supports(k Kind) bool {
	switch {
	case k == Mixed || !k.Valid() || op >= opCount:
		return false
	case op >= Min && op <= AbsMax:
		return k <= Float64
	case op >= LogicalAnd && op <= BitXor:
		return k <= Uint64
	}
	return true
}

// Scalar holds one element of any kind, as it lies in memory. It is two words so that it
// travels in registers.
type Scalar struct{ First, Second uint64 }

// Update is an operation bound to an element kind.
type Update struct {
	Op    Op
	Kind  Kind
	Scale Scalar // for ScaledSum
}

// Rows describes Count runs of Bytes bytes in two buffers. Run i starts at Dst+i*DstStride in
// one and at Src+i*SrcStride in the other. Strides may be zero or negative.
type Rows struct {
	Dst, DstStride int
	Src, SrcStride int
	Bytes, Count   int
}
