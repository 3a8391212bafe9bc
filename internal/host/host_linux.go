package host

import "os"

func self() system { return system{os.DirFS("/")} }

// Affinity returns the CPUs this process may run on, in increasing order.
func Affinity() []int {
	if cpus, err := self().affinity(); err == nil {
		return cpus
	}
	return firstCPUs()
}

// CPUQuota returns the tightest limit on this process's CPU time, in cores,
// and whether there is one.
func CPUQuota() (cores float64, limited bool) { return self().cpuQuota() }

// AvailableMemory returns the bytes this process can still commit without
// swapping or being killed: the kernel's MemAvailable, capped by each enclosing
// cgroup's limit less the part of its use that cannot be reclaimed.
func AvailableMemory() (int, error) { return self().availableMemory() }

// TotalMemory returns the machine's memory in bytes, capped by each enclosing
// cgroup's limit, or 0 if the system does not say.
func TotalMemory() int { return self().totalMemory() }
