package memory

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Map maps one region of a peer's [File] for reading and writing, given the
// region's offset and size. The mapping is valid until [Unmap], even if f is
// closed. A range past the end of f is an error, since using it would be a SIGBUS.
func Map(f *os.File, offset, size int) ([]byte, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, fmt.Errorf("mapping shared memory: %w", err)
	}
	if err := checkRange(offset, size, int(info.Size())); err != nil {
		return nil, fmt.Errorf("mapping shared memory: %w", err)
	}
	mapping, err := unix.Mmap(int(f.Fd()), int64(offset), size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	runtime.KeepAlive(f)
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of shared memory at offset %d: %w", size, offset, err)
	}
	return mapping, nil
}

// Unmap undoes [Map]. It takes the very slice that Map returned, once; nil is
// harmless.
func Unmap(mapping []byte) error {
	if mapping == nil {
		return nil
	}
	if err := unix.Munmap(mapping); err != nil {
		return fmt.Errorf("unmapping %d bytes of shared memory: %w", len(mapping), err)
	}
	return nil
}
