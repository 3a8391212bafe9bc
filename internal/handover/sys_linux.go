package handover

import (
	"crypto/rand"
	"os"

	"golang.org/x/sys/unix"
)

// newAddress returns an abstract address, which no crash can leave behind and which other network
// namespaces cannot reach.
func newAddress() (address string, remove func(), err error) {
	return "@pgas-" + rand.Text(), func() {}, nil
}

func peerUser(fd int) (int, error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(credentials.Uid), nil
}

func bootID() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id), err
}

func networkNamespace() (string, error) { return os.Readlink("/proc/self/ns/net") }
