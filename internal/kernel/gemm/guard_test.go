//go:build unix

package gemm

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/internal/kernel"
)

// The tiles mask their last vector, so operands may end just before an inaccessible page.
func TestNoAccessPastTheEnd(t *testing.T) {
	size := os.Getpagesize()
	mapped, err := unix.Mmap(-1, 0, 4*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(t, err)
	defer func() { require.NoError(t, unix.Munmap(mapped)) }()
	last := func(page, n int) []float32 {
		require.NoError(t, unix.Mprotect(mapped[(page+1)*size:][:size], unix.PROT_NONE))
		s := kernel.Cast[float32](mapped[:(page+1)*size])
		kernel.Fill(s[len(s)-n:], 1)
		return s[len(s)-n:]
	}
	atEveryLevel(t, func(t *testing.T) {
		const m, k = 7, 3
		for n := 1; n < 70; n++ {
			a, b, c := last(0, m*k), last(0, k*n), last(2, m*n)
			Gemm(NoTrans, NoTrans, m, n, k, 1, a, k, b, n, 1, c, n)
			require.Equal(t, slices.Repeat([]float32{k + 1}, m*n), c)
		}
	})
}
