package npy

import (
	"slices"
	"sync"

	"github.com/go-pgas/pgas/armci"
	"github.com/go-pgas/pgas/ga"
	"github.com/go-pgas/pgas/internal/fault"
	"github.com/go-pgas/pgas/internal/job"
	"github.com/go-pgas/pgas/internal/kernel"
	"github.com/go-pgas/pgas/strided"
)

// contents is what goes to a file or comes from it.
type contents interface {
	header() Header
	// move does the caller's share of the writing or reading. The contents lie in the file from the
	// index corner on, or fill it if that is nil.
	move(rt *armci.Runtime, writing bool, f *file, corner []int) error
}

// fits returns an error unless contents can be moved to and from a file.
func fits(c contents, f *file, corner []int) error {
	h := c.header()
	have, want := f.shape(), h.shape()
	switch {
	case f.Type != h.Type:
		return fault.Type.Errorf("%q holds %.60q, not %s", f.Name(), f.Type, h.Type)
	case corner == nil && !slices.Equal(have, want):
		return fault.Argument.Errorf("%q has shape %v, not %v", f.Name(), f.Shape, h.Shape)
	case corner != nil && (len(have) != len(want) || len(corner) != len(want)):
		return fault.Argument.Errorf("%q has shape %v, and the section has shape %v at %v", f.Name(), have, want, corner)
	}
	for axis, lo := range corner {
		if lo < 0 || lo > have[axis]-want[axis] {
			return fault.Range.Errorf("%q has shape %v, with no room for shape %v at %v", f.Name(), have, want, corner)
		}
	}
	return nil
}

// A rank moves a slab at a time. The least size keeps a small array from becoming many tiny writes.
const (
	leastSlabBytes = 4 << 10
	mostSlabBytes  = 4 << 20
)

// slabRooms keeps buffers, since a new one costs more than reading it full from the page cache.
var slabRooms = sync.Pool{New: func() any { return new([mostSlabBytes]byte) }}

// distributed is an array or a patch. Ranks share it out in the order of the file, not by who owns
// what, so that the file sees long runs whatever the layout is.
type distributed[T ga.Number] struct{ *ga.Array[T] }

func (a distributed[T]) header() Header { return headerFor[T](a.Shape()) }

func (a distributed[T]) move(rt *armci.Runtime, writing bool, f *file, corner []int) error {
	n := a.Bounds().Len()
	if n == 0 || writing && a.Replica() {
		return nil
	}
	team, size := (*job.Group)(rt.Comm()).Team(a.Mirrored()), kernel.SizeOf[T]()
	s := cutIntoSlabs(a.Shape(), f.FortranOrder, min(max(n/team.Size, leastSlabBytes/size), mostSlabBytes/size))
	room := slabRooms.Get().(*[mostSlabBytes]byte)
	defer slabRooms.Put(room)
	for number, end := team.Share(s.count); number < end; number++ {
		box := s.box(number)
		buf := kernel.Cast[T](room[:])[:box.Len()]
		block := strided.Block[T]{Data: buf, Shape: box.Shape(), Strides: s.packed(box.Shape())}
		if writing {
			if err := a.GetBlock(box, block); err != nil {
				return err
			}
		}
		for run := range s.runs(box, f.shape(), corner) {
			if err := f.move(writing, kernel.Bytes(buf[run.inSlab:][:run.length]), run.inFile); err != nil {
				return err
			}
		}
		if !writing {
			if err := a.PutBlock(box, block); err != nil {
				return err
			}
		}
	}
	return nil
}

// replicated is values that every rank has. Rank 0 writes its own, and all read.
type replicated struct {
	Header
	bytes []byte
}

func (v replicated) header() Header { return v.Header }

func (v replicated) move(rt *armci.Runtime, writing bool, f *file, _ []int) error {
	if writing && rt.Rank() != 0 {
		return nil
	}
	return f.move(writing, v.bytes, 0) // new files have this machine's byte order, so nothing is spoilt
}

// zeros is the contents of a file that is yet to be written.
type zeros struct{ Header }

func (z zeros) header() Header { return z.Header }

func (z zeros) move(rt *armci.Runtime, _ bool, f *file, _ []int) error {
	size, err := z.dataBytes()
	if err != nil || rt.Rank() != 0 {
		return err
	}
	return f.Truncate(int64(f.offset + size))
}
