package memory

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func createAnonymous() (*os.File, error) {
	f, err := os.CreateTemp("", "pgas-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// allocate puts storage behind the range of f that starts at offset and is
// mapped at view. It writes zeros, because F_PREALLOCATE cannot fill a hole.
func allocate(f *os.File, offset int, view []byte) error {
	_, err := f.WriteAt(make([]byte, len(view)), int64(offset))
	return err
}

func punchHole(f *os.File, offset, size int) error {
	// F_PUNCHHOLE takes an fpunchhole_t, which is laid out as the start of an
	// fstore_t: two 32-bit words, the offset and the length.
	hole := unix.Fstore_t{Offset: int64(offset), Length: int64(size)}
	return os.NewSyscallError("fcntl", unix.FcntlFstore(f.Fd(), unix.F_PUNCHHOLE, &hole))
}
