package kernel

import "fmt"

// Number lists the element types of ARMCI and Global Arrays.
type Number interface {
	int32 | int64 | float32 | float64 | complex64 | complex128
}

// Element lists every type that windows and messages can move.
type Element interface {
	Number | int | int8 | int16 | uint | uint8 | uint16 | uint32 | uint64
}

// Kind names an element type at run time. Its values are part of the wire format.
type Kind uint8

// The kinds. Go's int and uint are the sized kinds of the same width.
const (
	Mixed Kind = iota // several kinds in one datatype: it can be copied, not combined
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Complex64
	Complex128
	kindCount
)

var kinds = [kindCount]struct {
	name string
	size int
}{
	{"mixed", 1},
	{"int8", 1}, {"int16", 2}, {"int32", 4}, {"int64", 8},
	{"uint8", 1}, {"uint16", 2}, {"uint32", 4}, {"uint64", 8},
	{"float32", 4}, {"float64", 8}, {"complex64", 8}, {"complex128", 16},
}

// Valid reports whether k is one of the kinds.
func (k Kind) Valid() bool { return k < kindCount }

// Size returns the bytes in one element.
func (k Kind) Size() int { return kinds[k].size }

func (k Kind) String() string {
	if !k.Valid() {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return kinds[k].name
}
