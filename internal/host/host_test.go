package host

import (
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestThisMachine(t *testing.T) {
	cpus := Affinity()
	require.Len(t, cpus, runtime.NumCPU())
	require.True(t, slices.IsSorted(cpus))

	cores, limited := CPUQuota()
	require.Equal(t, limited, cores > 0)

	available, err := AvailableMemory()
	require.NoError(t, err)
	require.Positive(t, available)
	require.LessOrEqual(t, available, TotalMemory())
}

func BenchmarkAvailableMemory(b *testing.B) {
	for b.Loop() {
		if _, err := AvailableMemory(); err != nil {
			b.Fatal(err)
		}
	}
}
