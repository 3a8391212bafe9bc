package memory

import (
	"errors"
	"fmt"
	"math"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/internal/host"
	"github.com/go-pgas/pgas/slab"
)

// commitStep bounds the work of one system call. A signal, such as the Go
// runtime's for preemption, makes some kernels undo the whole call, so one that
// outlasts the time between signals might never finish.
const commitStep = 2 << 20

// A File is a [slab.Backing] whose regions are consecutive ranges of one
// anonymous file. It is safe for concurrent use.
type File struct {
	file      *os.File
	maxRegion int

	// mu guards the fields below, and is read-locked to keep the file open and
	// mapped during a call.
	mu       sync.RWMutex
	end      int // where the next region starts
	mappings [][]byte
	closed   bool
}

// NewFile returns an empty File.
func NewFile() (*File, error) {
	file, err := createAnonymous()
	if err != nil {
		return nil, fmt.Errorf("creating the shared memory file: %w", err)
	}
	f := &File{file: file, maxRegion: math.MaxInt / 2}
	// A region takes address space in every peer for good, so refuse those that
	// could never be filled. Twice the memory leaves room for rounding up.
	if total := host.TotalMemory(); total > 0 {
		f.maxRegion = 2 * total
	}
	return f, nil
}

// OS returns the file, to be handed to peers. It still belongs to f, and
// [File.Close] closes it.
func (f *File) OS() *os.File { return f.file }

// Register extends the file by a region, starting on a page boundary, and maps
// it. The first region has Offset 0. No memory is committed.
func (f *File) Register(size int) (slab.Region, error) {
	if err := checkRegionSize(size, f.maxRegion); err != nil {
		return slab.Region{}, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return slab.Region{}, ErrClosed
	}
	page := os.Getpagesize()
	end := f.end + (size+page-1)/page*page
	if err := f.file.Truncate(int64(end)); err != nil {
		return slab.Region{}, fmt.Errorf("growing shared memory to %d bytes: %w", end, err)
	}
	bytes, err := Map(f.file, f.end, size)
	if err != nil {
		return slab.Region{}, err
	}
	region := slab.Region{Offset: f.end, Bytes: bytes}
	f.end = end
	f.mappings = append(f.mappings, bytes)
	return region, nil
}

// Commit puts memory behind a range of r that is not yet in use, so that a
// shortage is an error now and not a SIGBUS later. A kernel that overcommits may
// answer a shortage by killing a process instead, so check large requests
// against [host.AvailableMemory] first.
func (f *File) Commit(r slab.Region, offset, size int) error {
	return f.onRange("committing", r, offset, size, func() error {
		for at, end := offset, offset+size; at < end; at += commitStep {
			step := r.Bytes[at:min(at+commitStep, end)]
			if err := uninterrupted(func() error { return allocate(f.file, r.Offset+at, step) }); err != nil {
				return err
			}
		}
		return nil
	})
}

// Release gives whole pages of r back to the system. They then read as zero, in
// the peers' mappings too.
func (f *File) Release(r slab.Region, offset, size int) error {
	return f.onRange("releasing", r, offset, size, func() error {
		return uninterrupted(func() error { return punchHole(f.file, r.Offset+offset, size) })
	})
}

// onRange checks a range of r and runs act while the file is sure to stay open.
func (f *File) onRange(doing string, r slab.Region, offset, size int, act func() error) error {
	if err := checkRange(offset, size, len(r.Bytes)); err != nil {
		return err
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.closed {
		return ErrClosed
	}
	if err := act(); err != nil {
		return fmt.Errorf("%s %d bytes of shared memory: %w", doing, size, err)
	}
	return nil
}

// Close unmaps every region and closes the file. Peers' mappings stay valid, and
// the memory goes back to the system with the last of them. Closing twice is
// harmless.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil
	}
	errs := []error{f.file.Close()}
	for _, mapping := range f.mappings {
		errs = append(errs, Unmap(mapping))
	}
	f.closed, f.mappings = true, nil
	return errors.Join(errs...)
}

func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
