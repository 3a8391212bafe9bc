package npy

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/cpu"

	"github.com/go-pgas/pgas/internal/fault"
)

// file is one rank's handle on a .npy file.
type file struct {
	*os.File
	Header
}

// failure gives an error of the system its class. Only the class crosses to other ranks, so nothing
// else is wrapped, and errors.Is gives one answer on all of them.
func failure(err error) error {
	if err == nil || fault.CodeOf(err) != fault.Other {
		return err
	}
	return ErrFile.Errorf("%s", err.Error())
}

func unusable(path, format string, args ...any) error {
	return ErrFile.Errorf("%q: "+format, append([]any{path}, args...)...)
}

// openRegular refuses a device or a pipe, without waiting for its other end.
func openRegular(path string, flag int) (*os.File, fs.FileInfo, error) {
	f, err := os.OpenFile(path, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = unusable(path, "it is not a regular file")
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// openFile opens a file that is whole. Bytes after the array are allowed, as NumPy allows them.
func openFile(path string, flag int) (*file, error) {
	opened, info, err := openRegular(path, flag)
	if err != nil {
		return nil, err
	}
	f := &file{File: opened}
	if f.Header, err = readHeader(f.File); err != nil {
		err = unusable(path, "%s", err.Error())
	} else if size, _ := f.dataBytes(); info.Size() < int64(f.offset+size) {
		err = unusable(path, "it is truncated: %s of shape %v needs %d bytes, and it has %d", f.Type, f.Shape, f.offset+size, info.Size())
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Stat returns the header of a file that is whole (NDRA_Inquire). It is not collective.
func Stat(path string) (Header, error) {
	f, err := openFile(path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return Header{}, fault.In("npy.Stat", missing(path))
	} else if err != nil {
		return Header{}, fault.In("npy.Stat", failure(err))
	}
	return f.Header, fault.In("npy.Stat", failure(f.Close()))
}

func missing(path string) error { return unusable(path, "%w", fs.ErrNotExist) }

// shape returns the shape, in which a single value counts as a list of one.
func (h *Header) shape() []int {
	if len(h.Shape) == 0 {
		return []int{1}
	}
	return h.Shape
}

// move reads or writes elements, from the one with a number on. Writing may spoil data.
func (f *file) move(writing bool, data []byte, first int) (err error) {
	d, _ := f.dtype()
	at := int64(f.offset + first*d.kind.Size())
	if !writing {
		if _, err = f.ReadAt(data, at); err != nil {
			return unusable(f.Name(), "reading %d bytes at %d: %s", len(data), at, err.Error())
		}
	}
	if f.BigEndian != cpu.IsBigEndian {
		for word := range slices.Chunk(data, d.word) {
			slices.Reverse(word)
		}
	}
	if writing {
		_, err = f.WriteAt(data, at)
	}
	return err
}

// syncAndClose makes a file's or directory's changes durable.
func syncAndClose(f *os.File) error { return cmp.Or(f.Sync(), f.Close()) }

func syncDirectory(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	// Some file systems have no such call for directories.
	if err = syncAndClose(dir); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
