//go:build unix

package kernel

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Guard bytes catch stray writes only. Next to an inaccessible page, a stray read faults.
func TestNoReadOutsideTheSlices(t *testing.T) {
	size := os.Getpagesize()
	mapped, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(mapped)) }()
	page := mapped[size : 2*size]
	require.NoError(t, unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE))

	atEveryLevel(t, func(t *testing.T) {
		for n := range 700 {
			low, high := page[:n], page[size-n:]
			for _, u := range vectorUpdates() {
				if n%u.Kind.Size() == 0 {
					Combine(u, low, high)
					Combine(u, high, low)
				}
			}
			if n%4 == 0 {
				x, y := Cast[float32](low), Cast[float32](high)
				Add(y, Dot(x, y), x, 1, y)
			}
		}
		require.Equal(t, make([]byte, size), page)
	})
}
