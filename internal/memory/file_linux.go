package memory

import (
	"os"

	"golang.org/x/sys/unix"
)

func createAnonymous() (*os.File, error) {
	fd, err := unix.MemfdCreate("pgas", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), "memfd:pgas"), nil
}

// allocate puts memory behind the range of f that starts at offset and is mapped
// at view.
func allocate(f *os.File, offset int, view []byte) error {
	if err := unix.Fallocate(int(f.Fd()), 0, int64(offset), int64(len(view))); err != nil {
		return os.NewSyscallError("fallocate", err)
	}
	// One call is cheaper than a fault for each page. It is only a head start:
	// where it fails, as before Linux 5.14, the pages are faulted in on use.
	_ = unix.Madvise(view, unix.MADV_POPULATE_WRITE)
	return nil
}

func punchHole(f *os.File, offset, size int) error {
	const mode = unix.FALLOC_FL_PUNCH_HOLE | unix.FALLOC_FL_KEEP_SIZE
	return os.NewSyscallError("fallocate", unix.Fallocate(int(f.Fd()), mode, int64(offset), int64(size)))
}
