package memory

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/go-pgas/pgas/slab"
)

// resident returns the bytes of memory that the kernel has put behind f.
func resident(t *testing.T, f *File) int {
	var stat unix.Stat_t
	require.NoError(t, unix.Fstat(int(f.OS().Fd()), &stat))
	return int(stat.Blocks) * 512
}

func TestOnlyWhatIsAskedForIsCommitted(t *testing.T) {
	f := newFile(t)
	a := slab.New(f, slab.Config{Keep: 2 * mib})
	p, err := a.Reserve(10 * mib)
	require.NoError(t, err)
	require.Zero(t, resident(t, f))
	require.NoError(t, a.Commit(p))
	require.Equal(t, 10*mib, resident(t, f))
	require.NoError(t, a.Free(p))
	require.Equal(t, 2*mib, resident(t, f))
	require.NoError(t, a.Trim())
	require.Zero(t, resident(t, f))
}

func TestWarmLoopTakesNoPageFaults(t *testing.T) {
	const size, rounds = 16 * mib, 10
	faults := func() int {
		var usage unix.Rusage
		require.NoError(t, unix.Getrusage(unix.RUSAGE_SELF, &usage))
		return int(usage.Minflt)
	}
	a := slab.New(newFile(t), slab.Config{Keep: size})
	useTemporary(t, a, size)
	before := faults()
	for range rounds {
		useTemporary(t, a, size)
	}
	// The Go runtime takes a few of its own; a cold round takes one for each page.
	require.Less(t, faults()-before, size/os.Getpagesize())
}

func TestCloseLeavesNothing(t *testing.T) {
	held := func() [2]int {
		maps, err := os.ReadFile("/proc/self/maps")
		require.NoError(t, err)
		descriptors, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return [2]int{strings.Count(string(maps), "memfd:pgas"), len(descriptors)}
	}
	before := held()
	f := newFile(t)
	for range 5 {
		committed(t, f, mib)
	}
	require.Greater(t, held()[0], before[0])
	require.Equal(t, before[1]+1, held()[1])
	require.NoError(t, f.Close())
	require.Equal(t, before, held())
}

func TestInterruptedCallsAreRepeated(t *testing.T) {
	results := []error{unix.EINTR, unix.EINTR, unix.ENOSPC}
	err := uninterrupted(func() error {
		next := results[0]
		results = results[1:]
		return os.NewSyscallError("fallocate", next)
	})
	require.ErrorIs(t, err, unix.ENOSPC)
}
