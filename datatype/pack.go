package datatype

import (
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Bytes views a slice as its bytes, in the machine's order.
func Bytes[T Element](data []T) []byte { return kernel.Bytes(data) }

// Packer copies between the bytes that a type picks from a slice and their packed form, in pieces
// of any size (MPI_Pack, MPI_Unpack).
type Packer struct {
	data   []byte
	layout Type
	at     plan.Cursor
}

// NewPacker returns a packer at the start of a type laid over data.
func NewPacker[T Element](t Type, data []T) (*Packer, error) {
	p := &Packer{data: kernel.Bytes(data), layout: t}
	if err := p.layout.plan().Suits(kernel.KindOf[T](), len(p.data)); err != nil {
		return nil, fault.In("datatype.NewPacker", err)
	}
	p.at = p.layout.plan().Walk(0)
	return p, nil
}

// Left returns how many bytes have yet to be packed or unpacked.
func (p *Packer) Left() int { return p.at.Left() }

// Pack fills packed with the next bytes, as far as they last, and returns how many.
func (p *Packer) Pack(packed []byte) int {
	n := min(len(packed), p.Left())
	p.at.Pack(packed[:n], p.data)
	return n
}

// Unpack stores packed in the next bytes, as far as they last, and returns how many.
func (p *Packer) Unpack(packed []byte) int {
	n := min(len(packed), p.Left())
	p.at.Unpack(p.data, packed[:n])
	return n
}
