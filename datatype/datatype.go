// Package datatype describes non-contiguous data, as MPI's derived datatypes do.
//
// A [Type] lists bytes in the order in which they are transferred. It is compiled as it is built,
// to counted loops around one run or a list of runs, so nesting costs nothing when it is used.
//
// A Type is an immutable value. There is nothing to commit or free, and assignment duplicates it
// (MPI_Type_dup). A constructor that is given nonsense returns a Type that remembers it, so that
// calls nest; the error comes from [Type.Err], or from the operation that uses the type.
package datatype

import (
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/internal/plan"
)

// Element is any of Go's integer, floating and complex types.
type Element = kernel.Element

// Type is a layout of elements in memory (MPI_Datatype).
type Type plan.Plan

func (t *Type) plan() *plan.Plan { return (*plan.Plan)(t) }

// Of returns the type of one element (MPI_DOUBLE and its kin).
func Of[T Element]() Type { return Type(plan.Contiguous(kernel.KindOf[T](), kernel.SizeOf[T]())) }

// Err reports why the type, or one that it is made of, could not be built.
func (t Type) Err() error { return t.plan().Err() }

// Size returns how many bytes the type transfers (MPI_Type_size).
func (t Type) Size() int { return t.plan().Size() }

// Extent returns, in bytes, the type's lower bound and the distance between its repeats
// (MPI_Type_get_extent). No padding for alignment is ever added: use [Resized] for that.
func (t Type) Extent() (lower, extent int) { return t.plan().Extent() }

// Bounds returns the half-open range of bytes that the type touches (MPI_Type_get_true_extent).
func (t Type) Bounds() (low, high int) {
	if t.Size() == 0 {
		return 0, 0
	}
	return t.plan().Bounds()
}

// extents returns the bytes in n extents of t, or a number that every plan refuses.
func (t *Type) extents(n int) int {
	_, extent := t.plan().Extent()
	return plan.Scale(n, extent)
}

// Contiguous returns count repeats of a type (MPI_Type_contiguous).
func Contiguous(count int, of Type) Type { return Type(of.plan().Repeat(count, of.extents(1))) }

// Vector returns count blocks of length repeats each, whose starts are stride extents apart
// (MPI_Type_vector).
func Vector(count, length, stride int, of Type) Type {
	return ByteVector(count, length, of.extents(stride), of)
}

// ByteVector is [Vector] with the stride in bytes (MPI_Type_create_hvector).
func ByteVector(count, length, stride int, of Type) Type {
	block := Contiguous(length, of)
	return Type(block.plan().Repeat(count, stride))
}

// Indexed returns blocks of lengths[i] repeats, each at displacements[i] extents
// (MPI_Type_indexed). If there is one length, all blocks have it (MPI_Type_create_indexed_block).
func Indexed(lengths, displacements []int, of Type) Type {
	return indexed(lengths, displacements, of, of.extents)
}

// ByteIndexed is [Indexed] with the displacements in bytes (MPI_Type_create_hindexed and
// MPI_Type_create_hindexed_block).
func ByteIndexed(lengths, displacements []int, of Type) Type {
	return indexed(lengths, displacements, of, func(n int) int { return n })
}

func indexed(lengths, displacements []int, of Type, toBytes func(int) int) Type {
	switch {
	case of.Err() != nil:
		return of
	case len(lengths) != 1 && len(lengths) != len(displacements):
		return Type(plan.Defective(plan.UnequalLists, len(lengths)))
	}
	return Type(plan.Join(of.plan().Kind(), len(displacements), func(i int) plan.Plan {
		block := Contiguous(lengths[min(i, len(lengths)-1)], of)
		return block.plan().Shift(toBytes(displacements[i]))
	}))
}

// Subarray returns the half-open box from lo to hi of a row-major array of a shape
// (MPI_Type_create_subarray). Its extent is that of the whole array.
func Subarray(shape, lo, hi []int, of Type) Type {
	if len(lo) != len(shape) || len(hi) != len(shape) {
		return Type(plan.Defective(plan.UnequalLists, len(shape)))
	}
	for axis := len(shape) - 1; axis >= 0; axis-- {
		if lo[axis] < 0 || lo[axis] > hi[axis] || hi[axis] > shape[axis] {
			return Type(plan.Defective(plan.OutsideArray, hi[axis]))
		}
		part := Contiguous(hi[axis]-lo[axis], of)
		of = Resized(Type(part.plan().Shift(of.extents(lo[axis]))), 0, of.extents(shape[axis]))
	}
	return of
}

// Field is one member of a [Struct]: Count repeats of Type, at Offset bytes.
type Field struct {
	Offset, Count int
	Type          Type
}

// Struct returns its fields, one after another (MPI_Type_create_struct). If their elements are of
// several kinds, it can be put and got through a window of bytes, but not accumulated. If any
// field is made of a [Resized] or [Subarray] type, only such fields count for its extent.
func Struct(fields ...Field) Type {
	kind, seen := kernel.Uint8, false
	for i := range fields {
		if p := fields[i].Type.plan(); fields[i].Count > 0 && p.Size() > 0 {
			if seen && p.Kind() != kind {
				kind = kernel.Mixed
				break
			}
			kind, seen = p.Kind(), true
		}
	}
	return Type(plan.Join(kind, len(fields), func(i int) plan.Plan {
		block := Contiguous(fields[i].Count, fields[i].Type)
		return block.plan().Shift(fields[i].Offset)
	}))
}

// Resized returns a type with another lower bound and extent, in bytes (MPI_Type_create_resized).
// These are sticky, as MPI's markers are: in any type that is made of it, they alone give the extent.
func Resized(of Type, lower, extent int) Type { return Type(of.plan().Resize(lower, extent)) }
