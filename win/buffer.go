package win

import (
	"github.com/go-pgas/pgas/comm"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/slab"
)

// Buffer is local memory that the other ranks of a host can map. A window that is created over any
// part of it, or has that attached, is as fast as an allocated one.
type Buffer[T Element] struct {
	rank  *job.Rank // nil once it is freed
	piece slab.Piece
}

// Alloc returns a buffer of n zeroed elements (MPI_Alloc_mem). It is not collective.
func Alloc[T Element](c *comm.Comm, n int) (*Buffer[T], error) {
	b := &Buffer[T]{rank: (*job.Group)(c).Owner()}
	size, err := bytesIn[T](n)
	if err == nil {
		b.piece, err = b.rank.Alloc(size)
	}
	if err != nil {
		return nil, fault.In("win.Alloc", err)
	}
	return b, nil
}

// Data returns the elements, or nil once they are freed. The slice must not be used after the
// buffer is freed or the job ends.
func (b *Buffer[T]) Data() []T { return kernel.Cast[T](b.piece.Bytes) }

// Free releases the buffer (MPI_Free_mem). It fails while a window uses the memory.
func (b *Buffer[T]) Free() error {
	if b.rank == nil {
		return fault.In("win.Buffer.Free", fault.Freed)
	}
	if err := b.rank.Release(b.piece); err != nil {
		return fault.In("win.Buffer.Free", err)
	}
	*b = Buffer[T]{}
	return nil
}
