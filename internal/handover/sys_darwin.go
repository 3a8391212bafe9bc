package handover

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// newAddress returns a path in a private directory. That is under /tmp because $TMPDIR may be
// longer than a socket's address can be.
func newAddress() (address string, remove func(), err error) {
	dir, err := os.MkdirTemp("/tmp", "pgas-")
	if err != nil {
		return "", nil, err
	}
	return filepath.Join(dir, "socket"), func() { _ = os.RemoveAll(dir) }, nil
}

func peerUser(fd int) (int, error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Uid), nil
}

func bootID() (string, error) { return unix.Sysctl("kern.bootsessionuuid") }

// networkNamespace has one answer, as macOS has no namespaces.
func networkNamespace() (string, error) { return "", nil }
