package host

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Affinity returns every CPU: macOS does not bind processes.
func Affinity() []int { return firstCPUs() }

// CPUQuota reports no limit: macOS has no CPU quotas.
func CPUQuota() (cores float64, limited bool) { return 0, false }

// AvailableMemory returns the bytes that the kernel counts as available, the
// figure that memory_pressure(1) prints as a percentage.
func AvailableMemory() (int, error) {
	percent, err := unix.SysctlUint32("kern.memorystatus_level")
	if err != nil {
		return 0, fmt.Errorf("reading available memory: %w", err)
	}
	return TotalMemory() / 100 * int(percent), nil
}

// TotalMemory returns the machine's memory in bytes, or 0 if the system does
// not say.
func TotalMemory() int {
	size, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return 0
	}
	return int(size)
}
